package capture

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

var podTemplate = field.Named("spec", "template")

// filledIn are the fields of a pod that the server fills in, beside those in serverDefaults.
var filledIn = []string{"divisor", "expirationSeconds", "imagePullPolicy", "protocol", "volumeMode"}

// templateChanges compares a workload's pod template more strictly than other fields are, since any change to it restarts the pods.
// A default that the chart spells out counts, and so does a false or a 0, and a field that the former installer set and the chart lacks.
func (e Env) templateChanges(p pair) []field.Path {
	if !p.id().IsWorkload() {
		return nil
	}
	rendered, live := asStored(p.rendered), asStored(p.live)
	owned := field.Extract(p.live, field.OwnersOf(p.live).Fields(ownership.Installed(p.live, e.Migration)))
	installed := field.At[field.Tree](withoutDefaults("", owned), "spec", "template")
	field.RemoveWhere(installed, func(route field.Route, _ any) bool { return slices.Contains(filledIn, route[len(route)-1]) })
	return slices.Concat(differences(podTemplate, rendered, live), differences(podTemplate, spelled(installed), rendered))
}

// asStored returns a workload's pod template as the server would store it, but for defaults: without the zeroes that mean nothing.
func asStored(workload field.Tree) any {
	tree := field.At[field.Tree](workload, "spec", "template")
	var typed corev1.PodTemplateSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(tree, &typed) == nil {
		tree, _ = field.Decode(field.JSON(typed)) // It has just been encoded.
	}
	return spelled(tree)
}

// spelled returns a copy in which booleans and numbers are text, so that false and 0 differ from a field that is absent.
func spelled(node any) any {
	switch node := node.(type) {
	case field.Tree:
		tree := field.Tree{}
		for key, inner := range node {
			tree[key] = spelled(inner)
		}
		return tree
	case []any:
		items := make([]any, len(node))
		for i, inner := range node {
			items[i] = spelled(inner)
		}
		return items
	case bool, int64:
		return fmt.Sprint(node)
	}
	return node
}
