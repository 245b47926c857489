package capture

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// marks are the prefixes of labels and annotations by which a tool knows its objects.
var marks = []string{
	"addonmanager.kubernetes.io/", "app.kubernetes.io/managed-by", "argocd.argoproj.io/", "ballast.sh/",
	"deployment.kubernetes.io/", "helm.toolkit.fluxcd.io/", corev1.LastAppliedConfigAnnotation,
	"kustomize.toolkit.fluxcd.io/", "meta.helm.sh/", "objectset.rio.cattle.io/",
}

// shared are the maps in which controllers and people keep keys of their own.
var shared = [][]string{
	{"metadata", "labels"}, {"metadata", "annotations"}, {"data"}, {"binaryData"},
	{"spec", "template", "metadata", "annotations"},
}

// claimed returns the part of a live object that an Addon should go on setting. A key that only
// some other manager holds outlives the adoption anyway, and to copy it would start a fight.
func (e Env) claimed(live field.Tree) field.Tree {
	tree := runtime.DeepCopyJSON(live)
	owners := field.OwnersOf(live)
	installed := owners.Fields(field.Owner.Ours).Union(owners.Fields(ownership.Installed(live, e.Migration)))
	owned := owners.All()
	foreign := func(names ...string) bool {
		path := field.Named(names...)
		return owned.Has(path) && !installed.Has(path)
	}
	for _, names := range shared {
		maps.DeleteFunc(field.At[field.Tree](tree, names...), func(key string, _ any) bool {
			isMark := names[0] == "metadata" && hasPrefix(key, marks)
			return foreign(append(slices.Clone(names), key)...) || isMark
		})
	}
	if foreign("spec", "caBundle") {
		field.Remove(tree, field.Named("spec", "caBundle"))
	}
	return tree
}

func hasPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
