package progress

import (
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// CanaryStarted says that a node is about to get a DaemonSet's new pod.
type CanaryStarted struct {
	Canary v1.CanaryStatus `json:"canary"`
	// Neighbours are the UIDs of the other pods that are ready on that node.
	Neighbours []string `json:"neighbours,omitempty"`
}

func (e CanaryStarted) apply(s State) State {
	s.Neighbours = e.Neighbours
	return s.Apply(CanaryChanged(e.Canary))
}

// CanaryChanged says that a canary has its pod or its verdict, or has lost its pod.
type CanaryChanged v1.CanaryStatus

func (e CanaryChanged) apply(s State) State {
	others := slices.DeleteFunc(slices.Clone(s.Canaries), func(c v1.CanaryStatus) bool { return c.Object == e.Object })
	s.Canaries = append(others, v1.CanaryStatus(e))
	return s
}

// CanaryNode returns the node that was last given a new pod ahead of the others, if any was.
func (s State) CanaryNode() string {
	for _, canary := range slices.Backward(s.Canaries) {
		if canary.Node != "" {
			return canary.Node
		}
	}
	return ""
}
