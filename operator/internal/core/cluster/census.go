package cluster

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// Census says what was well before a revision. Revisions store it, so it names the exceptions where those are fewer.
type Census struct {
	// A node was Ready unless it is among UnreadyNodes, or was created after NewestNode, by the API server's clock.
	UnreadyNodes []string  `json:"unreadyNodes,omitempty"`
	NewestNode   time.Time `json:"newestNode,omitzero"`
	// AvailableAPIs names APIServices, and UnavailableAddons Addons.
	AvailableAPIs     []string `json:"availableAPIs,omitempty"`
	UnavailableAddons []string `json:"unavailableAddons,omitempty"`
}

// APIService is what is kept of one that a Service stands behind.
type APIService struct {
	Name      string
	Available bool
}

// TakeCensus sums up the cluster as it is.
func TakeCensus(nodes []*Node, apis []*APIService, addons []*v1.Addon) (c Census) {
	for _, node := range nodes {
		if !node.Ready {
			c.UnreadyNodes = append(c.UnreadyNodes, node.Name)
		}
		if node.Created.After(c.NewestNode) {
			c.NewestNode = node.Created
		}
	}
	for _, api := range apis {
		if api.Available {
			c.AvailableAPIs = append(c.AvailableAPIs, api.Name)
		}
	}
	for _, addon := range addons {
		if !meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionAvailable) {
			c.UnavailableAddons = append(c.UnavailableAddons, addon.Name)
		}
	}
	slices.Sort(c.UnavailableAddons)
	return c
}

// LostNodes names the nodes that were Ready, no longer are, and are not on their way out.
func (c Census) LostNodes(nodes []*Node) (lost []string) {
	for _, node := range nodes {
		wasReady := !node.Created.After(c.NewestNode) && !slices.Contains(c.UnreadyNodes, node.Name)
		if wasReady && !node.Ready && !node.Leaving {
			lost = append(lost, node.Name)
		}
	}
	return lost
}

// CheckNodes wants the canary node to stay Ready. Of the others, one in twenty may be lost, and always one.
func (c Census) CheckNodes(nodes []*Node, canaryNode string) check.Answer {
	lost := c.LostNodes(nodes)
	// The canary node may have joined since the census.
	if node := Find(nodes, canaryNode); node != nil && !node.Ready && !node.Leaving {
		return check.Answer{Outcome: check.Wrong, Detail: fmt.Sprintf("node %s is no longer Ready", canaryNode), OnCanaryNode: true}
	}
	if len(lost) > max(1, len(nodes)/20) {
		return wrong("these nodes are no longer Ready", lost)
	}
	return check.Answer{Outcome: check.Right}
}

// EnoughPods is how many must fail together on one node before chance is an unlikely cause.
const EnoughPods = 3

// CheckPods wants the pods that were ready on the canary node to stay so. A few may crash for reasons of their own: it takes all of them,
// or else a quarter and at least two.
func CheckPods(node string, wereReady []string, pods []*Neighbour) check.Answer {
	var remaining int
	var lost []string
	for _, pod := range pods {
		if !slices.Contains(wereReady, pod.UID) {
			continue
		}
		remaining++
		if !pod.Ready {
			lost = append(lost, pod.Name)
		}
	}
	switch {
	case remaining == 0:
		return check.Answer{Outcome: check.CannotAsk, Detail: "no canary node has other pods that were ready"}
	case len(lost) < min(remaining, max(2, remaining/4)):
		return check.Answer{Outcome: check.Right}
	}
	answer := wrong("these pods on node "+node+" are no longer ready", lost)
	// Two may be crashing at once by chance. So the new pod is blamed soon only for more, or for all.
	answer.OnCanaryNode = len(lost) >= min(remaining, EnoughPods)
	return answer
}

// CheckAPIs wants the APIServices that were available to stay so.
func (c Census) CheckAPIs(apis []*APIService) check.Answer {
	var lost []string
	for _, api := range apis {
		if !api.Available && slices.Contains(c.AvailableAPIs, api.Name) {
			lost = append(lost, api.Name)
		}
	}
	return wrong("these APIServices are no longer available", lost)
}

// CheckAddons wants the Addons that were Available to stay so. One that is being changed has a suspect of its own.
func (c Census) CheckAddons(addons []*v1.Addon) check.Answer {
	var lost []string
	for _, addon := range addons {
		available := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionAvailable)
		if available == nil || slices.Contains(c.UnavailableAddons, addon.Name) || isChanging(addon) {
			continue
		}
		if (progress.Availability{Reason: available.Reason}).Lost() {
			lost = append(lost, fmt.Sprintf("%s (%s)", addon.Name, available.Message))
		}
	}
	slices.Sort(lost)
	return wrong("these Addons are no longer Available", lost)
}

// isChanging does not count a change that has yet to start, since that may be waiting for this very upgrade.
func isChanging(addon *v1.Addon) bool {
	atRest := progress.Phase(addon.Status.Phase) == progress.Complete || addon.Status.Failure != nil
	return !atRest || addon.DeletionTimestamp != nil || addon.Suspended()
}

// wrong is the right answer if nothing is lost.
func wrong(what string, lost []string) check.Answer {
	if lost == nil {
		return check.Answer{Outcome: check.Right}
	}
	return check.Answer{Outcome: check.Wrong, Detail: what + ": " + problem.List(lost, ", ")}
}
