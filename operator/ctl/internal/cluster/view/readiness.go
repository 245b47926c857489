// Package view decides whether an addon is ready. A status is trusted, whether Ready or Stalled,
// only if the operator wrote it after seeing all that it depends on.
package view

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/status"
)

// State is an addon's readiness in one word.
type State string

// The states. Only Reconciling ends by itself as a rule.
const (
	Ready       State = "Ready"
	Reconciling State = "Reconciling"
	Stalled     State = "Stalled"
	Suspended   State = "Suspended"
	Deferred    State = "Deferred"
	Deleting    State = "Deleting"
	// Contested is what a strict caller gets in place of Ready while a field is contested.
	Contested State = "Contested"
	// Unverified is what it gets while a check could not be run.
	Unverified State = "Unverified"
	// Missing is for a cluster without the addons that were asked for, and Unknown for one that did not answer.
	Missing State = "Missing"
	Unknown State = "Unknown"
)

// Result is a state, and why.
type Result struct {
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Of evaluates an addon from its own object alone.
func Of(addon *v1.Addon) Result {
	if addon.Suspended() {
		return Result{Suspended, "Suspended", "Ballast leaves its objects alone until it is resumed"}
	}
	if unseen := unseenChange(addon); unseen != "" {
		return notObserved(unseen)
	}
	conditions := addon.Status.Conditions
	if meta.IsStatusConditionTrue(conditions, v1.ConditionStalled) {
		stalled := meta.FindStatusCondition(conditions, v1.ConditionStalled)
		return Result{Stalled, stalled.Reason, stalled.Message}
	}
	if addon.DeletionTimestamp != nil {
		return Result{Deleting, "Deleting", "the Addon is being deleted"}
	}
	if meta.IsStatusConditionTrue(conditions, v1.ConditionReady) {
		return Result{State: Ready}
	}
	if ready := meta.FindStatusCondition(conditions, v1.ConditionReady); ready != nil && ready.Reason == string(Deferred) {
		return whileDeferred(addon, ready.Message)
	}
	for _, kind := range []string{v1.ConditionReconciling, v1.ConditionReady} {
		if condition := meta.FindStatusCondition(conditions, kind); condition != nil {
			return Result{Reconciling, condition.Reason, condition.Message}
		}
	}
	return notObserved("the Addon")
}

func whileDeferred(addon *v1.Addon, message string) Result {
	seen := addon.Status.Acknowledged
	if seen.Freeze != "" && seen.Freeze != addon.Annotations[v1.FreezeAnnotation] || seen.SuspendObjects != "" &&
		addon.Annotations[v1.SuspendObjectsAnnotation] == "" {
		return notObserved("that the addon was unfrozen or resumed")
	}
	return Result{Deferred, string(Deferred), message}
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
	return Result{Reconciling, "NotObserved", "the operator has not yet seen " + what}
}

// Strict turns Ready into Contested if one of the addon's fields is, and is otherwise Verified.
func (v Result) Strict(addon *v1.Addon) Result {
	if fights := status.Fights(addon.Status); v.State == Ready && len(fights) > 0 {
		return Result{Contested, "Contested", strings.Join(fights, "; ")}
	}
	return v.Verified(addon)
}

// Verified turns Ready into Unverified if one of the addon's checks is.
func (v Result) Verified(addon *v1.Addon) Result {
	if unverified := status.Unverified(addon.Status); v.State == Ready && len(unverified) > 0 {
		return Result{Unverified, "Unverified", strings.Join(unverified, "; ")}
	}
	return v
}

// Code answers "is it ready?".
func (s State) Code() exit.Code {
	if s == Ready {
		return exit.Yes
	}
	return exit.No
}

// Style is the state's colour.
func (s State) Style() output.Style {
	switch s {
	case Ready:
		return output.Green
	case Reconciling, Suspended, Deferred, Deleting, Unverified:
		return output.Yellow
	default:
		return output.Red
	}
}

// OfCluster is the result for a cluster with no addons to evaluate: it failed to answer, or has none.
func OfCluster(err error) (Result, exit.Code) {
	switch code := exit.CodeOf(err); code {
	case exit.Yes:
		return Result{Missing, "NoAddons", "the cluster has no Addons"}, exit.No
	case exit.No:
		return Result{Missing, "NoAddons", err.Error()}, code
	case exit.Usage:
		return Result{Missing, "UnknownName", err.Error()}, code
	default:
		return Result{Unknown, "NoAnswer", err.Error()}, code
	}
}
