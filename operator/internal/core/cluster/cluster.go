// Package cluster has the cluster's own checks, which tell whether a critical upgrade harms more than its own pods. Each compares the
// cluster with how it was before. This package says what each looks at, and how long a failure must last.
package cluster

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
)

// The names of the checks.
const (
	Nodes     = "cluster-nodes"
	Pods      = "cluster-pods"
	Admission = "cluster-admission"
	Network   = "cluster-network"
	DNS       = "cluster-dns"
	APIs      = "cluster-apis"
	Addons    = "cluster-addons"
)

// Soak is that of a critical upgrade which has no other.
const Soak = 20 * time.Second

// Probe returns one of the checks. It is optional: it can fail a revision only if it passed before.
func Probe(name string) check.Probe {
	return check.Probe{Check: v1.Check{Name: name, Optional: true}, Target: v1.TargetCluster}
}

// Probes lists the checks that a spec does not skip, causes before their effects. Only an upgrade with a canary has the check of pods.
func Probes(spec *v1.AddonSpec, hasCanary bool) (probes []check.Probe) {
	if check.Skips(spec, v1.ClusterChecks) {
		return nil
	}
	for _, name := range []string{Nodes, Pods, Admission, Network, DNS, APIs, Addons} {
		applies := hasCanary || name != Pods
		if applies && !check.Skips(spec, name) {
			probes = append(probes, Probe(name))
		}
	}
	return probes
}

// NeedsProbePod reports whether a check is made from inside a pod.
func NeedsProbePod(name string) bool { return slices.Contains([]string{Network, DNS}, name) }

// How long a failure must last. Clusters lose nodes and pods all day, and a false alarm rolls back a network agent.
const (
	// Briefly is for what the revision is very likely to have caused, and for what breaks every workload.
	Briefly = 15 * time.Second
	// forNetwork outlasts a node that is short of addresses for a moment.
	forNetwork = 30 * time.Second
	usually    = time.Minute
	// forFewPods lets pods that have crashed for reasons of their own come back. The canary does not pass meanwhile.
	forFewPods = 2 * time.Minute
	// afterNodeLoss outlasts the five minutes for which pods stay on a dead node.
	afterNodeLoss = 7 * time.Minute
)

// Patience is how long a check must go on giving a wrong answer before it fails. canaryIsReady is set once the new pod on the canary node
// has been ready. Until then, that node may only be missing its old pod.
func Patience(name string, a check.Answer, canaryIsReady bool) time.Duration {
	blamesCanary := a.OnCanaryNode && canaryIsReady
	switch {
	case blamesCanary && NeedsProbePod(name):
		return forNetwork // DNS fails along with the network, and must not be named in its place.
	case blamesCanary, name == Admission, name == DNS:
		return Briefly
	case name == Pods && !a.OnCanaryNode:
		return forFewPods
	case a.AfterNodeLoss:
		return afterNodeLoss
	}
	return usually
}
