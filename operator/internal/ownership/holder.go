package ownership

import (
	"fmt"

	"ballast.sh/ballast/operator/internal/field"
)

// marks are what GitOps tools put on the objects that they manage, and would put back after an adoption.
var marks = []struct{ place, key, holder string }{
	{"labels", "helm.toolkit.fluxcd.io/name", "Flux HelmRelease"},
	{"labels", "kustomize.toolkit.fluxcd.io/name", "Flux Kustomization"},
	{"annotations", "argocd.argoproj.io/tracking-id", "Argo CD application"},
	{"labels", "argocd.argoproj.io/instance", "Argo CD application"},
}

// Holder names the GitOps tool that manages an object, and the mark that says so.
func Holder(tree field.Tree) (holder, mark string) {
	for _, m := range marks {
		if name := field.At[string](tree, "metadata", m.place, m.key); name != "" {
			return fmt.Sprintf("%s %s", m.holder, name), m.key
		}
	}
	return "", ""
}
