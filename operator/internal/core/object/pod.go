package object

import (
	"maps"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
)

// PodTemplate returns the metadata and the spec of the pods that an object runs, or nil if it runs none.
func (m Manifest) PodTemplate() field.Tree {
	tree := m.Tree()
	if m.Is("Pod") {
		return tree
	}
	for _, path := range [][]string{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
		if template := field.At[field.Tree](tree, path...); field.At[[]any](template, "spec", "containers") != nil {
			return template
		}
	}
	return nil
}

// ConfigReference is where a pod names a ConfigMap or a Secret: under Key, in Holder.
type ConfigReference struct {
	Kind   string
	Holder field.Tree
	Key    string
}

// In returns the object that the reference names, for a pod in a namespace.
func (r ConfigReference) In(namespace string) ID {
	return Core(r.Kind, namespace, field.At[string](r.Holder, r.Key))
}

// configKinds has the kind that each field of a pod refers to.
var configKinds = map[string]string{
	"configMap": "ConfigMap", "configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap",
	"secret": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret", "imagePullSecrets": "Secret", "nodePublishSecretRef": "Secret",
}

// ConfigReferences lists those of a pod or a ServiceAccount.
// It walks the tree, and not a typed pod, so that fields which are newer than this program are found too.
func ConfigReferences(tree field.Tree) (found []ConfigReference) {
	var walk func(node any, parent string)
	walk = func(node any, parent string) {
		for _, item := range field.At[[]any](node) {
			walk(item, parent)
		}
		holder := field.At[field.Tree](node)
		for _, key := range slices.Sorted(maps.Keys(holder)) {
			namesObject := key == "name" || key == "secretName"
			if namesObject && configKinds[parent] != "" {
				found = append(found, ConfigReference{Kind: configKinds[parent], Holder: holder, Key: key})
			}
			walk(holder[key], key)
		}
	}
	walk(tree, "")
	return found
}
