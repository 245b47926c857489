package watch

import (
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspect"
	"ballast.sh/ballast/operator/internal/legacy"
)

// Step is a piece of advice.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// howToYield says how each well-known tool is made to leave a field alone.
var howToYield = map[string]string{
	field.Manager:          "To make Ballast leave the field, add its path to the Addon's spec.ignore.",
	"argocd-controller":    "To make Argo CD leave the field, list it in the Application's ignoreDifferences, and set RespectIgnoreDifferences=true.",
	"helm-controller":      "To make Flux leave the field, list it in the HelmRelease's spec.driftDetection.ignore.",
	"kustomize-controller": "To make Flux leave the field, remove it from the manifest in the Kustomization's source.",
}

// advise lists the next steps, the cure first.
func advise(f Fight) []Step {
	steps := []Step{{Text: cure(f)}}
	for _, w := range f.Writers {
		if how := howToYield[w.Manager]; how != "" {
			steps = append(steps, Step{Text: how})
		}
		if len(w.Workloads) == 0 {
			continue
		}
		likeliest := w.Workloads[0]
		if likeliest.Workload.Name == legacy.OperatorName {
			steps = append(steps, Step{Text: "Do not delete the Addons, the CRD or the namespace of " + legacy.OperatorName +
				": while it runs, that deletes cluster DNS. `addonctl migrate` replaces it safely."})
		}
		if !f.RightsChecked && !likeliest.Autoscaler {
			text := fmt.Sprintf("RBAC could not be read, so the rights of %s are not known. An administrator can check them:", likeliest.Workload)
			steps = append(steps, Step{Text: text, Command: canI(f, likeliest)})
		}
	}
	if f.UnreadKinds != nil {
		kinds := strings.Join(f.UnreadKinds, ", ")
		steps = append(steps, Step{Text: "To find more workloads, run this as someone who may list these in all namespaces: " + kinds + "."})
	}
	return append(steps, Step{Text: "For proof of who wrote, look up the object in the API server's audit log."})
}

func cure(f Fight) string {
	var autoscalers, others []string
	for _, w := range f.Writers {
		if slices.ContainsFunc(w.Workloads, func(s suspect.Suspect) bool { return s.Autoscaler }) {
			autoscalers = append(autoscalers, w.Manager)
		} else {
			others = append(others, w.Manager)
		}
	}
	switch {
	case autoscalers == nil, f.Path != field.Format(object.Replicas):
		return "Choose the writer that should own the field. Take it out of the other's manifest or settings, or stop the other."
	case others == nil:
		return "Two autoscalers target one workload. Turn one of them off."
	}
	return fmt.Sprintf("Leave the count to the autoscaler: make %s stop sending %s, or stop it. If it replaces the whole object, "+
		"it must send the live count, since a missing one becomes 1.", strings.Join(others, " and "), f.Path)
}

// canI leaves out the object's name, which for some kinds can hold anything that a shell obeys.
func canI(f Fight, s suspect.Suspect) string {
	command := "kubectl auth can-i update " + strings.TrimSuffix(f.resource+"."+f.Object.Group, ".")
	if f.Object.Namespace != "" {
		command += " -n " + f.Object.Namespace
	}
	return fmt.Sprintf("%s --as system:serviceaccount:%s:%s", command, s.Workload.Namespace, s.ServiceAccount)
}
