package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Kustomize gives Secrets and ConfigMaps a prefix, a suffix or a hash, and renames a Deployment's references to match. This file does
// that for an Addon. Kustomize's own nameReference cannot: it ignores a reference's kind, and knows nothing of spec.namespace.

// recordNames is a transformer that keeps the names that an object has had. Kustomize removes its own list of them from the result.
const recordNames = `apiVersion: builtin
kind: PatchTransformer
metadata: {name: ballast-record-names}
target: {kind: Secret|ConfigMap|Addon}
patch: |
  - op: copy
    from: /metadata/annotations/internal.config.kubernetes.io~1previousNames
    path: /metadata/annotations/ballast.sh~1earlier-names
`

// built is an object that Kustomize has made.
type built struct {
	tree field.Tree
	// earlierNames start with the one in its file or generator. The last is its name before any hash.
	earlierNames []string
}

func (b built) kind() string      { return field.At[string](b.tree, "kind") }
func (b built) name() string      { return field.At[string](b.tree, "metadata", "name") }
func (b built) namespace() string { return field.At[string](b.tree, "metadata", "namespace") }

// takeEarlierNames removes the annotation that recordNames has added, and returns the names in it.
func takeEarlierNames(tree field.Tree) []string {
	const key = "ballast.sh/earlier-names"
	annotations := field.At[field.Tree](tree, "metadata", "annotations")
	names, found := annotations[key].(string)
	if !found {
		return nil
	}
	delete(annotations, key)
	if len(annotations) == 0 {
		unstructured.RemoveNestedField(tree, "metadata", "annotations")
	}
	return strings.Split(names, ",")
}

// followRenames points an Addon's references at the names that Kustomize has given their objects. It leaves other kinds alone.
func followRenames(addon built, all []built) error {
	if addon.kind() != "Addon" || addon.tree["apiVersion"] != v1.GroupVersion.String() {
		return nil
	}
	chart := field.At[field.Tree](addon.tree, "spec", "chart")
	references := []any{chart["from"], chart["secretRef"], field.At[field.Tree](chart, "verify", "secretRef")}
	for _, item := range append(references, field.At[[]any](addon.tree, "spec", "valuesFrom")...) {
		if reference := field.At[field.Tree](item); reference != nil {
			if err := followRename(addon, reference, all); err != nil {
				return fmt.Errorf("Addon %s: %w", addon.name(), err)
			}
		}
	}
	return nil
}

func followRename(addon built, reference field.Tree, all []built) error {
	kind := cmp.Or(field.At[string](reference, "kind"), "Secret")
	name := field.At[string](reference, "name")
	given := field.At[string](reference, "namespace")
	namespace := cmp.Or(given, field.At[string](addon.tree, "spec", "namespace"), metav1.NamespaceSystem)

	named := where(all, func(b built) bool {
		hasName := b.name() == name || slices.Contains(b.earlierNames, name)
		return b.kind() == kind && hasName
	})
	candidates := where(named, func(b built) bool { return b.namespace() == "" || b.namespace() == namespace })
	if len(candidates) == 0 && given == "" {
		// A kustomization's namespace lands on both the Addon and the source, as it would on a Deployment and its source.
		candidates = where(named, func(b built) bool { return b.name() != name && b.namespace() == addon.namespace() })
	}
	if len(candidates) > 1 {
		alike := where(candidates, func(b built) bool { return b.isRenamedLike(addon, name) })
		if len(alike) != 1 {
			return fmt.Errorf("its %s %s could be %s or %s; give them different names or namespaces",
				kind, name, candidates[0].name(), candidates[1].name())
		}
		candidates = alike
	}
	for _, source := range candidates {
		reference["name"] = source.name()
		if source.namespace() != "" && source.namespace() != namespace {
			reference["namespace"] = source.namespace()
		}
	}
	return nil
}

// isRenamedLike reports whether an object has got the same prefix and suffix as an Addon. That tells apart two copies of one base.
func (b built) isRenamedLike(addon built, name string) bool {
	if len(addon.earlierNames) == 0 {
		return false
	}
	prefix, suffix, _ := strings.Cut(addon.name(), addon.earlierNames[0])
	return len(b.earlierNames) > 0 && b.earlierNames[len(b.earlierNames)-1] == prefix+name+suffix
}

func where(all []built, keep func(built) bool) []built {
	return slices.DeleteFunc(slices.Clone(all), func(b built) bool { return !keep(b) })
}
