package canary

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
)

// Candidates lists the healthy nodes that have one of a DaemonSet's pods and match a selector, best first. A node that has been the
// canary already comes first, then workers whose pod is ready.
func Candidates(nodes []*cluster.Node, pods []*health.Pod, selector labels.Set, earlier string) (names []string) {
	ready := map[string]bool{}
	for _, pod := range pods {
		if !pod.Deleting {
			ready[pod.Node] = pod.Ready
		}
	}
	matches := labels.SelectorFromValidatedSet(selector).Matches
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *cluster.Node) bool {
		_, hasPod := ready[n.Name]
		return !hasPod || !n.Healthy() || !matches(n.Labels)
	})
	rank := func(n *cluster.Node) int {
		const again, worker, controlPlane, ailing = 0, 1, 2, 3
		switch {
		case n.Name == earlier:
			return again
		case !ready[n.Name]:
			return ailing
		case n.Labels.Has("node-role.kubernetes.io/control-plane"):
			return controlPlane
		}
		return worker
	}
	slices.SortStableFunc(nodes, func(a, b *cluster.Node) int { return rank(a) - rank(b) })
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

// Fitness is how well a node serves as a canary, by the pods that are on it.
type Fitness int

const (
	// Full is the worst, since it has no room for a probe pod.
	Full Fitness = iota
	// HasOperator is next: harm to that node could keep the operator from undoing it.
	HasOperator
	// Empty has no other pod that could show harm, and Sparse too few to tell harm from a crash.
	Empty
	Sparse
	// Fit is as good as any.
	Fit
)

// Weigh returns a node's fitness, and the UIDs of its ready pods that are not the DaemonSet's.
func Weigh(node *cluster.Node, onNode []*cluster.Neighbour, own []*health.Pod) (fitness Fitness, neighbours []string) {
	for _, pod := range onNode {
		isOwn := slices.ContainsFunc(own, func(p *health.Pod) bool { return p.UID == pod.UID })
		if pod.Ready && !isOwn {
			neighbours = append(neighbours, pod.UID)
		}
	}
	switch {
	case node.MostPods > 0 && len(onNode) >= node.MostPods:
		return Full, neighbours
	case slices.ContainsFunc(onNode, func(pod *cluster.Neighbour) bool { return pod.IsOperator }):
		return HasOperator, neighbours
	case len(neighbours) == 0:
		return Empty, neighbours
	case len(neighbours) < cluster.EnoughPods:
		return Sparse, neighbours
	}
	return Fit, neighbours
}
