package trial

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// makeRoom takes out of a pod's spec whatever would keep one more pod from running beside the live ones. If that cannot be done,
// it says why.
func (c Change) makeRoom(spec field.Tree) (whyNot string) {
	delete(spec, "topologySpreadConstraints")
	delete(field.At[field.Tree](spec, "affinity"), "podAntiAffinity")
	class, found := c.find(object.Named("scheduling.k8s.io/v1", "PriorityClass", "", field.At[string](spec, "priorityClassName")))
	if found && class.Live == nil {
		delete(spec, "priorityClassName") // The revision has yet to create it.
	}
	hostNetwork := field.At[bool](spec, "hostNetwork")
	for _, container := range slices.Concat(field.At[[]any](spec, "initContainers"), field.At[[]any](spec, "containers")) {
		for _, port := range field.At[[]any](container, "ports") {
			if hostNetwork && c.Workload.IsDaemonSet() {
				return "its pod needs ports of the host's network, which the live pods hold on every node"
			}
			if !hostNetwork {
				delete(field.At[field.Tree](port), "hostPort") // This also keeps the node's traffic from the pod.
			}
		}
	}
	return ""
}
