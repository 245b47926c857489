package check

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Leads answers a lease check. live is nil if there is no such Lease, as when the program holds no election.
// A holder's identity starts with its host's name, which is the pod's unless that is on the node's network.
func Leads(id object.ID, live *object.Live, pods []*health.Pod) Answer {
	if !slices.ContainsFunc(pods, func(pod *health.Pod) bool { return !pod.Deleting }) {
		return Answer{Outcome: CannotAsk, Detail: "the addon has no pods"}
	}
	if live == nil {
		return Answer{Outcome: Silent, Detail: fmt.Sprintf("there is no %s", id)}
	}
	var lease coordinationv1.Lease
	_ = json.Unmarshal(live.JSON, &lease) // The server has validated it.
	holder, renewed := lease.Spec.HolderIdentity, lease.Spec.RenewTime
	leads := func(pod *health.Pod) bool {
		mayBeHolder := pod.HostNetwork || strings.HasPrefix(*holder, pod.Name)
		return mayBeHolder && pod.Ready && renewed.After(pod.Started)
	}
	if holder != nil && *holder != "" && renewed != nil && slices.ContainsFunc(pods, leads) {
		return Answer{Outcome: Right}
	}
	return Answer{Outcome: Wrong, Detail: fmt.Sprintf("none of the addon's ready pods holds %s", id)}
}
