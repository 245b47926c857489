// Package names holds the names and limits that the operator and addonctl must agree on.
package names

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// Namespace is where the operator runs, unless it is told otherwise.
	Namespace = "ballast-system"
	// Operator names the operator's Deployment, the other objects of its chart, and the chart itself.
	Operator = "ballast"
	// Label, with the value Operator, marks those objects and the operator's pods.
	Label = "app.kubernetes.io/name"
	// Pods selects the operator's pods.
	Pods = Label + "=" + Operator
	// Lease is held by the leader, as PODNAME_RANDOM.
	Lease = "ballast"
)

// The Secret, in the operator's namespace, that lets its readers read history.
const (
	HistorySecret = "ballast-history"
	// TokenKey holds the bearer token.
	TokenKey = "token"
	// AddressKey holds the host and port of the leader's history listener.
	AddressKey = "address"
	// HistoryAddress is that listener's default.
	HistoryAddress = "127.0.0.1:19471"
)

// The marks on a notifier's Secret, in the operator's namespace.
const (
	// NotifierLabel is "true" on each.
	NotifierLabel = "ballast.sh/notifier"
	// TestAnnotation holds any new token, and asks for a test message. TestResultAnnotation then holds the token, a space,
	// and "delivered" or why not.
	TestAnnotation, TestResultAnnotation = "ballast.sh/test", "ballast.sh/test-result"
	Delivered                            = "delivered"
)

// ProbeLabel marks the Service and the pod of a probe, and ProbeCommand is the operator's hidden subcommand that runs in that pod.
const (
	ProbeLabel   = "ballast.sh/probe"
	ProbeCommand = "probe"
)

// LegacyLabel lets the old operator's Addons drive an Addon on which it is "true".
const LegacyLabel = "ballast.sh/legacy"

// RolloutAnnotation says how an Addon stood before addonctl rollout changed it.
const RolloutAnnotation = "ballast.sh/rollout"

// RolloutManager is the field manager of addonctl rollout.
const RolloutManager = "addonctl-rollout"

// RenderSuffix ends a request to retry that asks for a fresh render.
const RenderSuffix = "/render"

// NowSuffix asks for the next revision to start in spite of windows and a freeze. It comes before RenderSuffix.
const NowSuffix = "/now"

// LongestRelease is Helm's limit for a release's name, which charts rely on when they make names of their own.
const LongestRelease = 53

// Temporary names an object that stands in for another for one run, as in coredns-trial-5f3a9c1e. It is short enough for a Job.
func Temporary(name, purpose, run string) string {
	const longestPrefix = 40
	sum := sha256.Sum256([]byte(name + " " + run))
	return fmt.Sprintf("%s-%s-%x", strings.TrimRight(name[:min(len(name), longestPrefix)], ".-"), purpose, sum[:4])
}
