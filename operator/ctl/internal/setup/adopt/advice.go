package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/revision/adoption"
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
	ownership.ArgoCD: "Ballast does not adopt objects that Argo CD tracks. Run `argocd app delete APP --cascade=false`, then remove the " +
		"argocd.argoproj.io annotation or label from the objects.",
	ownership.AddonManager: "If it runs here, it puts back objects labelled addonmanager.kubernetes.io/mode. Adopt them, then take " +
		"their manifest out of its folder. In the other order it deletes them.",
	ownership.OldOperator: "If it runs here, use `addonctl migrate` instead. Deleting one of its Addons while it runs deletes the addon.",
}

// refuse says what the Addon would break, if anything.
func (a *adopter) refuse(result capture.Result, chart v1.Chart) error {
	if len(result.Refusals) == 0 {
		return nil
	}
	a.notes.Linef("Chart %s cannot carry over all that runs:", result.Chart)
	for _, refusal := range result.Refusals {
		a.notes.Hanging(2, output.Plain, refusal)
	}
	if !chart.IsBuiltin() {
		return exit.No.Errorf("%s cannot be adopted as it is", a.Name)
	}
	return exit.No.Errorf("%s cannot be adopted with the built-in chart; use the chart that installed it, "+
		"which for a Helm release takes --repository", a.Name)
}

func (a *adopter) advise(ctx context.Context, result capture.Result, spec v1.AddonSpec) {
	p := a.notes
	printAdoptionChanges(p, result)
	if len(result.Patches) > 0 && spec.Chart.IsBuiltin() {
		p.Linef("The patches keep settings for which the chart has no value. Remove a patch to get the chart's default.")
	}
	if result.Chart == "cluster-autoscaler" && spec.Chart.IsBuiltin() {
		p.Linef("Remove image.tag to have the image follow the cluster's version.")
	}
	for _, dependency := range spec.DependsOn {
		if _, err := a.cluster.Addons.Get(ctx, dependency.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) && !a.All {
			p.Warnf("the Addon stalls until there is an Addon %s. Adopt that too, or remove it from dependsOn.", dependency.Name)
		}
	}
	installers := result.Installers()
	if slices.Contains(installers, ownership.Flux) {
		// Flux is what ran Helm.
		installers = slices.DeleteFunc(installers, func(i ownership.Installer) bool { return i == ownership.Flux || i == ownership.Helm })
		a.adviseOnFlux(ctx, result)
	}
	for _, installer := range installers {
		a.printHandover(string(installer), handoverAdvice[installer])
	}
	for _, holder := range result.Holders() {
		if holder != a.Name {
			p.Warnf("these objects carry the label of Addon %s. While that Addon exists, no other Addon can adopt them.", holder)
		}
	}
}

func (a *adopter) printHandover(installer, advice string) {
	a.notes.Linef("\nTo stop %s from managing these objects:", a.notes.Paint(output.Bold, installer))
	a.notes.Paragraph(2, output.Plain, advice)
}

// adviseOnFlux says how to stop each HelmRelease and Kustomization that the objects name.
func (a *adopter) adviseOnFlux(ctx context.Context, result capture.Result) {
	for _, holder := range result.FluxHolders() {
		if exists, err := adoption.Exists(ctx, a.client, holder); err == nil && !exists {
			a.notes.Linef("%s is not in this cluster. If Flux runs in another, first suspend and then delete it there.", holder)
			continue
		}
		advice := fmt.Sprintf("Run `flux suspend %s %s -n %s`, and only then remove it from Git. "+
			"If it is deleted while it is not suspended, Flux deletes the objects. The Addon waits until it is gone.",
			strings.ToLower(holder.Kind), holder.Name, holder.Namespace)
		if holder.Kind == "Kustomization" {
			advice += " If it also holds other things, keep it: annotate these objects with kustomize.toolkit.fluxcd.io/prune=disabled, " +
				"remove their manifests from Git, and then remove their label kustomize.toolkit.fluxcd.io/name."
		} else if dependents := a.flux.Dependents(holder.Namespace, holder.Name); dependents != nil && !a.All {
			named := strings.Join(dependents, " and ")
			advice += fmt.Sprintf(" Flux then stops upgrading %s, until that is adopted too or loses its dependsOn.", named)
		}
		a.printHandover(holder.String(), advice)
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
