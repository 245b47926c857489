package view

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
)

// The reasons for which the view holds back a Ready that the operator still reports.
const (
	reasonUnavailable   = "Unavailable"
	reasonRepairFailing = "RepairFailing"
)

// Result is a verdict, and why. A status is trusted, whether Ready or Stalled, only if the operator wrote it after seeing all that it depends on.
type Result struct {
	State   output.Verdict `json:"state"`
	Reason  string         `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
}

// String gives the reason, if it says more than the verdict, and the message.
func (r Result) String() string {
	if r.Reason == "" || r.Reason == string(r.State) {
		return r.Message
	}
	return r.Reason + ": " + r.Message
}

// severity is more than the verdict's for an addon that is Reconciling because something has gone wrong.
func (r Result) severity() output.Severity {
	switch {
	case r.Unwell():
		return output.SeverityFailing
	case r.Reason == reasonRepairFailing:
		return output.SeverityWarning
	}
	return r.State.Severity()
}

// Unwell reports whether an addon has been Ready, and is not any more through no change of its spec. It may yet recover by itself.
func (r Result) Unwell() bool {
	return r.Reason == string(rollout.Unhealthy) || r.Reason == string(rollout.Unrepaired) || r.Reason == reasonUnavailable
}

func resultOf(addon *v1.Addon) Result {
	if addon.Suspended() {
		return Result{output.Suspended, "Suspended", "Ballast leaves its objects alone until it is resumed"}
	}
	if unseen := unseenChange(addon); unseen != "" {
		return notObserved(unseen)
	}
	return reportedResult(addon)
}

// reportedResult takes the status at its word.
func reportedResult(addon *v1.Addon) Result {
	conditions := addon.Status.Conditions
	if meta.IsStatusConditionTrue(conditions, v1.ConditionStalled) {
		stalled := meta.FindStatusCondition(conditions, v1.ConditionStalled)
		return Result{output.Stalled, stalled.Reason, stalled.Message}
	}
	if addon.DeletionTimestamp != nil && addon.Status.Deferred == nil {
		return Result{output.Deleting, "Deleting", "the Addon is being deleted"}
	}
	if meta.IsStatusConditionTrue(conditions, v1.ConditionReady) {
		return whileReady(addon)
	}
	if ready := meta.FindStatusCondition(conditions, v1.ConditionReady); ready != nil && ready.Reason == string(output.Deferred) {
		return whileDeferred(addon, ready.Message)
	}
	for _, kind := range []string{v1.ConditionReconciling, v1.ConditionReady} {
		if condition := meta.FindStatusCondition(conditions, kind); condition != nil {
			return Result{output.Reconciling, condition.Reason, condition.Message}
		}
	}
	return notObserved("the Addon")
}

// whileReady does not share the operator's patience. The condition Ready outlasts a fault by some seconds, so that it does not flap.
func whileReady(addon *v1.Addon) Result {
	if cause, lost := outage(addon); lost {
		return Result{output.Reconciling, reasonUnavailable, cause}
	}
	drifted := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionDrifted)
	if drifted != nil && drifted.Reason == problem.RepairFailed {
		return Result{output.Reconciling, reasonRepairFailing, "a repair keeps failing: " + drifted.Message}
	}
	return Result{State: output.Ready}
}

// outage says why an addon that has served no longer does.
func outage(addon *v1.Addon) (cause string, lost bool) {
	available := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionAvailable)
	if available == nil || available.Status != metav1.ConditionFalse || available.Reason == v1.ReasonNotServingYet {
		return "", false
	}
	return available.Message, true
}

func whileDeferred(addon *v1.Addon, message string) Result {
	seen := addon.Status.Acknowledged
	freezeChanged := seen.Freeze != "" && seen.Freeze != addon.Annotations[v1.FreezeAnnotation]
	resumed := seen.SuspendObjects != "" && addon.Annotations[v1.SuspendObjectsAnnotation] == ""
	if freezeChanged || resumed {
		return notObserved("that the addon was unfrozen or resumed")
	}
	return Result{output.Deferred, string(output.Deferred), message}
}

func unseenChange(addon *v1.Addon) string {
	switch {
	case addon.Status.ObservedGeneration != addon.Generation:
		return fmt.Sprintf("generation %d of the Addon", addon.Generation)
	case meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionSuspended):
		return "that the addon was resumed"
	case status.RetryPending(addon):
		return "the request to retry"
	case status.RollbackPending(addon):
		return "the request to roll back"
	}
	return ""
}

func notObserved(what string) Result {
	return Result{output.Reconciling, "NotObserved", "the operator has not yet seen " + what}
}

// OfCluster is the result for a cluster with no addons to evaluate: it failed to answer, or has none.
func OfCluster(err error) (Result, exit.Code) {
	switch code := exit.CodeOf(err); code {
	case exit.Yes:
		return Result{output.Missing, "NoAddons", "the cluster has no Addons"}, exit.No
	case exit.No:
		return Result{output.Missing, "NoAddons", err.Error()}, code
	case exit.Usage:
		return Result{output.Missing, "UnknownName", err.Error()}, code
	default:
		return Result{output.Unknown, "NoAnswer", err.Error()}, code
	}
}
