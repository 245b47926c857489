package adopt

import (
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// handoverAdvice says how to stop each installer from writing, or deleting, what Ballast adopts.
var handoverAdvice = map[ownership.Installer]string{
	ownership.Kubeadm: "`kubeadm upgrade` overwrites CoreDNS unless its DNS addon is disabled. Run `kubectl -n kube-system edit " +
		"configmap kubeadm-config`, and set dns.disabled to true in the ClusterConfiguration. " +
		"Before 1.31 kubeadm has no such setting, and Ballast repairs what an upgrade overwrites.",
	ownership.EKS: "If this is a managed add-on, remove it first with `aws eks delete-addon --cluster-name CLUSTER --addon-name ADDON " +
		"--preserve`. Without --preserve, that deletes it.",
	ownership.K3s: "It applies its manifests again at each start. Put an empty NAME.yaml.skip beside the manifest on every server. " +
		"Do not use --disable, which deletes the objects.",
	ownership.Helm: "Stop any pipeline that runs `helm upgrade`. Do not run `helm uninstall`, which deletes the objects: " +
		"Ballast removes the release's record once the addon is healthy.",
	ownership.Flux: "Ballast does not adopt objects with Flux's labels. Suspend the HelmRelease or Kustomization, delete it while it is " +
		"suspended, then remove the toolkit.fluxcd.io labels from the objects.",
	ownership.ArgoCD: "Ballast does not adopt objects that Argo CD tracks. Run `argocd app delete APP --cascade=false`, then remove the " +
		"argocd.argoproj.io annotation or label from the objects.",
	ownership.AddonManager: "If it runs here, it puts back objects labelled addonmanager.kubernetes.io/mode. Adopt them, then take " +
		"their manifest out of its folder. In the other order it deletes them.",
	ownership.OldOperator: "If it runs here, use `addonctl migrate` instead. Deleting one of its Addons while it runs deletes the addon.",
}

// refuse says what the Addon would break, if anything.
func (a *adopter) refuse(result capture.Result) error {
	if len(result.Refusals) == 0 {
		return nil
	}
	a.notes.Linef("Chart %s cannot carry over all that runs:", result.Chart)
	for _, refusal := range result.Refusals {
		a.notes.Hanging(2, output.Plain, refusal)
	}
	if a.Repository != "" {
		return exit.No.Errorf("%s cannot be adopted as it is", a.Name)
	}
	return exit.No.Errorf("%s cannot be adopted with the built-in chart; use the chart that installed it, "+
		"which for a Helm release takes --repository", a.Name)
}

func (a *adopter) advise(result capture.Result) {
	p := a.notes
	printAdoptionChanges(p, result)
	if len(result.Patches) > 0 {
		p.Linef("The patches keep settings for which the chart has no value. Remove a patch to get the chart's default.")
	}
	if result.Chart == "cluster-autoscaler" && a.Repository == "" {
		p.Linef("Remove image.tag to have the image follow the cluster's version.")
	}
	for _, installer := range result.Installers() {
		p.Linef("\nTo stop %s from managing these objects:", p.Paint(output.Bold, string(installer)))
		p.Paragraph(2, output.Plain, handoverAdvice[installer])
	}
	for _, holder := range result.Holders() {
		if holder != a.Name {
			p.Warnf("these objects carry the label of Addon %s. While that Addon exists, no other Addon can adopt them.", holder)
		}
	}
}

func printAdoptionChanges(p *output.Printer, result capture.Result) {
	switch {
	case len(result.Changes) > 0:
		p.Linef("Adopting would make these changes:")
	case !result.Unrendered:
		p.Linef("Adopting changes nothing but who manages the objects.")
		return
	}
	for _, change := range result.Changes {
		line := string(change.Action) + " " + change.Object.String()
		if len(change.Paths) > 0 {
			line += ": " + strings.Join(change.Paths, ", ")
		}
		if change.Restarts {
			line += " (restarts its pods)"
		}
		if slices.Contains(change.Paths, ".spec.replicas") {
			line += " (the count stays if an autoscaler owns it)"
		}
		p.Hanging(2, output.Plain, line)
	}
	switch {
	case result.Unrendered:
		p.Linef("Without the chart it is not known whether pods would restart. `addonctl diff` on the Addon will tell.")
	case !result.KeepsPods():
	case slices.ContainsFunc(result.Changes, func(c capture.Change) bool { return c.Action == capture.RunHook }):
		p.Linef("No pod would restart, unless a hook restarts it.")
	default:
		p.Linef("No pod would restart.")
	}
}
