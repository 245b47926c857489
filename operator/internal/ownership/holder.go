package ownership

import (
	"fmt"

	"ballast.sh/ballast/operator/internal/field"
)

// The GitOps tools whose objects Ballast refuses.
const (
	Flux   = "Flux"
	ArgoCD = "Argo CD"
)

// marks are what those tools put on the objects that they manage, and would put back after an adoption.
var marks = []struct{ place, key, tool, kind string }{
	{"labels", "helm.toolkit.fluxcd.io/name", Flux, "HelmRelease"},
	{"labels", "kustomize.toolkit.fluxcd.io/name", Flux, "Kustomization"},
	{"annotations", "argocd.argoproj.io/tracking-id", ArgoCD, "application"},
	{"labels", "argocd.argoproj.io/instance", ArgoCD, "application"},
}

// MarksOf lists the labels and annotations that show a tool to manage an object.
func MarksOf(tool string) (keys []string) {
	for _, m := range marks {
		if m.tool == tool {
			keys = append(keys, m.key)
		}
	}
	return keys
}

// Holder names the GitOps tool that manages an object, and the mark that says so.
func Holder(tree field.Tree) (holder, mark string) {
	for _, m := range marks {
		if name := field.At[string](tree, "metadata", m.place, m.key); name != "" {
			return fmt.Sprintf("%s %s %s", m.tool, m.kind, name), m.key
		}
	}
	return "", ""
}
