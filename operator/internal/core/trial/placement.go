package trial

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// makeRoom takes out of a pod's spec whatever would keep one more pod from running beside the live ones.
func (c Change) makeRoom(spec field.Tree) {
	delete(spec, "topologySpreadConstraints")
	delete(field.At[field.Tree](spec, "affinity"), "podAntiAffinity")
	class, found := c.find(object.Named("scheduling.k8s.io/v1", "PriorityClass", "", field.At[string](spec, "priorityClassName")))
	if found && class.Live == nil {
		delete(spec, "priorityClassName") // The revision has yet to create it.
	}
	for _, container := range slices.Concat(field.At[[]any](spec, "initContainers"), field.At[[]any](spec, "containers")) {
		for _, port := range field.At[[]any](container, "ports") {
			delete(field.At[field.Tree](port), "hostPort") // This also keeps the node's traffic from the pod.
		}
	}
}
