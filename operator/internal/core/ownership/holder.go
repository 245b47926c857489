package ownership

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// The labels by which helm-controller names the HelmRelease that an object came from.
const (
	HelmReleaseName      = "helm.toolkit.fluxcd.io/name"
	HelmReleaseNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// mark is what a GitOps tool puts on the objects that it manages, and would put back after an adoption.
type mark struct {
	place, key string
	tool       Installer
	kind       string
	// apiVersion and namespaceKey are set if the mark names an object that can be looked up.
	apiVersion, namespaceKey string
}

var marks = []mark{
	{"labels", HelmReleaseName, Flux, "HelmRelease", "helm.toolkit.fluxcd.io/v2", HelmReleaseNamespace},
	{"labels", "kustomize.toolkit.fluxcd.io/name", Flux, "Kustomization", "kustomize.toolkit.fluxcd.io/v1", "kustomize.toolkit.fluxcd.io/namespace"},
	{"annotations", "argocd.argoproj.io/tracking-id", ArgoCD, "application", "", ""},
	{"labels", "argocd.argoproj.io/instance", ArgoCD, "application", "", ""},
}

func marksOf(tool Installer) (keys []string) {
	for _, m := range marks {
		if m.tool == tool {
			keys = append(keys, m.key)
		}
	}
	return keys
}

// marksOn returns the marks that an object has. One that Ballast applied is the chart's own, and does not count.
func marksOn(tree field.Tree) (found []mark) {
	for _, m := range marks {
		path := field.Named("metadata", m.place, m.key)
		if m.holder(tree).Name != "" && !field.OwnersOf(tree).Fields(field.Owner.Ours).Has(path) {
			found = append(found, m)
		}
	}
	return found
}

// holder is what the mark on an object names. It has a namespace only if it can be looked up.
func (m mark) holder(tree field.Tree) object.ID {
	values := field.At[field.Tree](tree, "metadata", m.place)
	return object.Named(m.apiVersion, m.kind, field.At[string](values, m.namespaceKey), field.At[string](values, m.key))
}

// FluxHolders lists the HelmRelease and the Kustomization that an object's labels name. Flux leaves the labels when it lets go.
func FluxHolders(tree field.Tree) (holders []object.ID) {
	for _, m := range marksOn(tree) {
		if holder := m.holder(tree); holder.Namespace != "" {
			holders = append(holders, holder)
		}
	}
	return holders
}

// Held refuses an object that a GitOps tool manages, and is nil for any other. The holders that are known to be gone hold nothing.
func Held(live *object.Live, gone ...v1.ObjectRef) *problem.Problem {
	tree := live.Tree()
	for _, m := range marksOn(tree) {
		holder := m.holder(tree)
		if slices.Contains(gone, holder.ObjectRef) {
			continue
		}
		remedy := fmt.Sprintf("stop that from managing it, then remove %s from the object", m.key)
		if m.key == HelmReleaseName && holder.Namespace != "" {
			remedy = "suspend that, delete it while it is suspended, and set spec.adopt"
		}
		return problem.Held(problem.Hold{Object: live.ObjectRef, Why: fmt.Sprintf("is managed by %s %s: %s", m.tool, holder, remedy)})
	}
	return nil
}
