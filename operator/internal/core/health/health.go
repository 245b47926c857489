// Package health judges whether a live object does its job: kstatus, with corrections.
package health

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"ballast.sh/ballast/operator/internal/core/field"
)

// Result is one object's health.
type Result struct {
	// Problem follows the object's name in a message, as in "is not ready". It has no counts or times, and is empty for a healthy
	// object.
	Problem string
	// Cause is what the object's own status says about that. It can be any text, a secret too.
	Cause string
	// Failed is set when waiting will not help.
	Failed bool
	// FailedRule is set if the "failed" expression in the Addon's healthCheckExprs is true.
	FailedRule bool
	// Down is set for a workload that wants pods and has none ready.
	Down bool
	// Paused is set for a Deployment whose rollout someone has paused.
	Paused   bool
	Progress Progress
	// Ready counts a workload's ready pods, Desired those that it wants, and Promised those that its strategy keeps ready during a rollout.
	Ready, Desired, Promised int64
}

// Progress measures a rollout in two ways. Done grows as it advances, also while a workload is scaled up. Left shrinks, also while it
// is scaled down or loses nodes.
type Progress struct{ Done, Left int64 }

// Healthy reports whether there is no problem.
func (v Result) Healthy() bool { return v.Problem == "" }

// Of judges an object at the generation that it has now.
func Of(group, kind string, tree field.Tree) Result {
	result := judge(group, kind, tree)
	if !result.Healthy() {
		result.Cause = ownCause(tree)
	}
	return result
}

func judge(group, kind string, tree field.Tree) Result {
	if field.At[string](tree, "metadata", "deletionTimestamp") != "" {
		return Result{Problem: "is being deleted"}
	}
	switch group + "/" + kind {
	case "batch/Job":
		return job(tree)
	case "/Pod":
		return pod(tree)
	case "apiregistration.k8s.io/APIService":
		return unless(Condition(tree, "Available"), "is not available")
	case "apiextensions.k8s.io/CustomResourceDefinition":
		return unless(Condition(tree, "Established"), "is not established")
	case "/PersistentVolumeClaim":
		return unless(field.At[string](tree, "status", "phase") == "Bound", "is not bound")
	case "apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet":
		return workload(standard(tree), field.At[int64](tree, "spec", "replicas"), tree, "readyReplicas", "updatedReplicas")
	case "/ReplicationController":
		return replicationController(tree)
	case "apps/DaemonSet":
		return workload(standard(tree), count(tree, "desiredNumberScheduled"), tree, "numberReady", "updatedNumberScheduled")
	}
	if result := standard(tree); !result.Healthy() {
		return result
	}
	return reported(tree)
}

// reported covers the two common ways for a custom resource to say that it does not work, which kstatus does not read.
func reported(tree field.Tree) Result {
	if phase := field.At[string](tree, "status", "phase"); strings.EqualFold(phase, "Failed") || strings.EqualFold(phase, "Error") {
		return Result{Problem: "is in phase " + phase}
	}
	return unless(conditionStatus(tree, "Available") != "False", "is not available")
}

// Condition reports whether a status condition is True.
func Condition(tree field.Tree, name string) bool { return conditionStatus(tree, name) == "True" }

func conditionStatus(tree field.Tree, name string) string {
	for _, condition := range field.At[[]any](tree, "status", "conditions") {
		if field.At[string](condition, "type") == name {
			return field.At[string](condition, "status")
		}
	}
	return ""
}

func count(tree field.Tree, name string) int64 { return field.At[int64](tree, "status", name) }

func observed(tree field.Tree) bool {
	return count(tree, "observedGeneration") >= field.At[int64](tree, "metadata", "generation")
}

func unless(healthy bool, problem string) Result {
	if healthy {
		return Result{}
	}
	return Result{Problem: problem}
}

// standard asks kstatus. Its messages hold counts, and may hold anything, so they are not passed on.
func standard(tree field.Tree) Result {
	computed, err := status.Compute(&unstructured.Unstructured{Object: tree})
	if err != nil {
		return Result{} // a status of another shape says nothing against the object
	}
	if computed.Status == status.FailedStatus {
		return Result{Problem: "has failed", Failed: true}
	}
	return unless(computed.Status == status.CurrentStatus, "is not ready")
}

func workload(result Result, wanted int64, tree field.Tree, ready, updated string) Result {
	if onDelete(tree) {
		result = unless(observed(tree) && count(tree, ready) >= wanted, "is not ready")
	}
	result.Ready = count(tree, ready)
	result.Desired = wanted
	result.Promised = promised(tree, wanted)
	if result.Healthy() {
		return result
	}
	result.Problem = "has pods that are not updated and ready"
	result.Failed = false
	result.Down = wanted > 0 && result.Ready == 0
	result.Paused = field.At[bool](tree, "spec", "paused")
	if result.Paused {
		result.Problem = "is paused, and " + result.Problem
	}
	if observed(tree) {
		result.Progress.Done = count(tree, ready) + count(tree, updated)
	}
	result.Progress.Left = 2*wanted - result.Progress.Done
	return result
}

// onDelete reports whether a workload's pods get a new template only when someone deletes them. Ballast does not wait for that.
func onDelete(tree field.Tree) bool {
	return field.At[string](tree, "spec", "updateStrategy", "type") == "OnDelete"
}

// promised reads a workload's strategy, which the server has defaulted. A StatefulSet replaces one pod at a time.
func promised(tree field.Tree, wanted int64) int64 {
	strategy := field.At[field.Tree](tree, "spec", "updateStrategy")
	roundUp := strategy != nil
	if !roundUp {
		strategy = field.At[field.Tree](tree, "spec", "strategy")
	}
	limit := intstr.FromInt32(1)
	switch value := field.At[any](strategy, "rollingUpdate", "maxUnavailable").(type) {
	case string:
		limit = intstr.FromString(value)
	case int64:
		limit = intstr.FromInt(int(value))
	}
	if field.At[string](strategy, "type") == "Recreate" {
		return 0
	}
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(&limit, int(wanted), roundUp) // The server has validated it.
	surge := field.At[any](strategy, "rollingUpdate", "maxSurge")
	noSurge := surge == int64(0) || surge == "0%"
	if unavailable == 0 && noSurge {
		unavailable = 1 // As the Deployment controller does, or the rollout could not start.
	}
	return max(0, wanted-int64(unavailable))
}

func replicationController(tree field.Tree) Result {
	wanted := field.At[int64](tree, "spec", "replicas")
	result := unless(observed(tree) && count(tree, "readyReplicas") >= wanted, "is not ready")
	return workload(result, wanted, tree, "readyReplicas", "replicas")
}

func job(tree field.Tree) Result {
	switch {
	case Condition(tree, "Failed"):
		return Result{Problem: "has failed", Failed: true}
	case Condition(tree, "Complete"), field.At[bool](tree, "spec", "suspend"):
		return Result{}
	}
	return Result{Problem: "has not finished", Progress: Progress{Done: count(tree, "succeeded")}}
}

func pod(tree field.Tree) Result {
	phase := field.At[string](tree, "status", "phase")
	if phase == "Failed" {
		return Result{Problem: "has failed", Failed: true}
	}
	return unless(phase == "Succeeded" || Condition(tree, "Ready"), "is not ready")
}

// UnavailablePods counts the pods that keep a DaemonSet from health, if they are few enough that dead nodes may explain it.
func UnavailablePods(daemonSet field.Tree) int64 {
	wanted, available := count(daemonSet, "desiredNumberScheduled"), count(daemonSet, "numberAvailable")
	behind := wanted - available
	if !onDelete(daemonSet) {
		behind = max(behind, wanted-count(daemonSet, "updatedNumberScheduled"))
	}
	if !observed(daemonSet) || available == 0 || behind > max(1, wanted/10) {
		return 0
	}
	return behind
}
