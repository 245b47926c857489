package node

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Fate is what a pod's containers pretend to do.
type Fate int

const (
	// ByImage gives each container its own fate: Break if its image's name contains "broken", FailToPull if
	// that contains "missing", and otherwise Work.
	ByImage Fate = iota
	// Work makes the containers ready, or has them succeed if the pod runs to completion, as a Job's does.
	// One with a readiness gate is taken for a server, whatever its restart policy.
	Work
	// Break has them exit with code 1. The pod is left in CrashLoopBackOff, or Failed if it runs to completion.
	Break
	// Hold keeps them running, neither ready nor finished.
	Hold
	// FailToPull leaves them in ImagePullBackOff.
	FailToPull
	// StayUnscheduled finds no node for the pod. A pod that has one already is held.
	StayUnscheduled
	// KeepCrashing is Break some time later, when a server has restarted three times.
	KeepCrashing
	// GetNoNetwork leaves the pod Pending, with a FailedCreatePodSandBox Event.
	GetNoNetwork
	// ResolveNoName holds a container named dns, as Ballast's probe pod has. The others work.
	ResolveNoName
	// ReachNoService holds the probe pod's containers, network and dns. The others work.
	ReachNoService
)

// Rule decides a pod's fate. It is called again whenever the pod changes, from several goroutines.
// It does not apply to init containers, which go by their images.
type Rule func(*corev1.Pod) Fate

func (f Fate) of(container corev1.Container) Fate {
	switch {
	case f == ResolveNoName && container.Name == "dns":
		return Hold
	case f == ReachNoService && slices.Contains([]string{"network", "dns"}, container.Name):
		return Hold
	case f == ResolveNoName, f == ReachNoService:
		return Work
	case f != ByImage:
		return f
	case strings.Contains(container.Image, "broken"):
		return Break
	case strings.Contains(container.Image, "missing"):
		return FailToPull
	}
	return Work
}
