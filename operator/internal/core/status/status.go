// Package status turns an addon's state and readiness into its status.
package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
)

// Facts is what a status says.
type Facts struct {
	// Addon has the status that the server has.
	Addon *v1.Addon
	// Head is the newest revision, or nil.
	Head *rollout.Revision
	// Stored reads an earlier revision.
	Stored func(number int64) (*rollout.Revision, error)
	// NewerVersion is a newer one of Head's chart, if that is built in.
	NewerVersion string
	Log          store.State
	Readiness    rollout.Readiness
	Sources      []v1.SourceStatus
	KubeVersion  string
	Now          time.Time
}

// Of returns the status for some facts. The same facts give the same status.
func Of(f Facts) *v1.AddonStatus {
	status := f.Log.Progress.Status()
	status.ObservedGeneration = f.Addon.Generation
	status.KubeVersion = f.KubeVersion
	status.Sources = f.Sources
	status.Yielded = yielded(f.Log)
	status.UnlistedYields = int64(len(f.Log.Yields) - len(status.Yielded))
	status.Contested = contested(f.Log)
	status.Added = Added(f.Log)
	status.Chart = f.Addon.Status.Chart
	if head := f.Head; head != nil {
		status.Chart = new(head.Chart)
		status.RolledBackTo = head.Restores
		status.PreviousRevision = head.LastHealthy
		status.Chart.AppVersion = head.AppVersion()
		status.Chart.NewerVersion = f.NewerVersion
		status.Running = f.chartOf(running(head, f.Log.Progress.Phase))
		status.Undone = f.chartOf(head.Undoes)
	}
	status.SuspendedObjects = f.suspendedObjects()
	// Ready's lastTransitionTime starts again with each revision, spec and resume, even if Ready has stayed True. A quick upgrade
	// never shows as not Ready, and addonctl measures a soak from that time.
	was := f.Addon.Status
	addonResumed := meta.IsStatusConditionTrue(was.Conditions, v1.ConditionSuspended) && !f.Addon.Suspended()
	resumed := addonResumed || len(status.SuspendedObjects) < len(was.SuspendedObjects)
	same := status.Revision == was.Revision && status.ObservedGeneration == was.ObservedGeneration && !resumed
	for _, condition := range f.conditions(status) {
		condition.ObservedGeneration, condition.LastTransitionTime = f.Addon.Generation, metav1.NewTime(f.Now.Truncate(time.Second))
		earlier := meta.FindStatusCondition(f.Addon.Status.Conditions, condition.Type)
		readyAnew := !same && condition.Type == v1.ConditionReady && f.Readiness.Kind == rollout.Ready
		if earlier != nil && earlier.Status == condition.Status && !readyAnew {
			condition.LastTransitionTime = earlier.LastTransitionTime
		}
		status.Conditions = append(status.Conditions, condition)
	}
	escapeText(status)
	return status
}

func (f Facts) suspendedObjects() (all []v1.SuspendedObject) {
	objects := suspension.Of(f.Addon, f.Now)
	if f.Head == nil || len(objects) == 0 {
		return nil
	}
	for _, manifest := range f.Head.Objects {
		if o, found := objects.Find(manifest.ObjectRef); found {
			all = append(all, v1.SuspendedObject{Object: manifest.ObjectRef})
			if !o.Until.IsZero() {
				all[len(all)-1].Until = &metav1.Time{Time: o.Until.Truncate(time.Second)}
			}
		}
	}
	return all
}

func trueCondition(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

func (f Facts) conditions(status *v1.AddonStatus) []metav1.Condition {
	var drift []string
	for _, record := range f.Log.Records {
		if record.Drift != nil && f.Addon.Spec.Drift == v1.DriftReport {
			drift = append(drift, fmt.Sprintf("%s: %s", v1.ObjectRef(record.Object), problem.List(record.Drift, ", ")))
		}
	}
	// kubectl get shows only Ready and its reason. So the type of the last of these conditions replaces Healthy as that reason.
	var others []metav1.Condition
	if unverified := Unverified(*status); unverified != nil {
		others = append(others, trueCondition(v1.ConditionUnverified, "CouldNotAsk", problem.List(unverified, "; ")))
	}
	if fights := Fights(*status); fights != nil {
		others = append(others, trueCondition(v1.ConditionContested, "FieldContested", problem.List(fights, "; ")))
	}
	if failure := f.Log.Progress.RepairFailure; failure != "" {
		others = append(others, trueCondition(v1.ConditionDrifted, problem.RepairFailed, failure))
	} else if drift != nil {
		others = append(others, trueCondition(v1.ConditionDrifted, "DriftReported", problem.List(drift, "; ")))
	} else if edits := suspension.Edits(f.Addon, f.Log, f.Now); edits != nil {
		others = append(others, trueCondition(v1.ConditionDrifted, "EditsWillBeUndone",
			"these edits will be undone when the suspension ends: "+suspension.Describe(edits)))
	}
	if f.Addon.Suspended() {
		until := suspension.Until(suspension.End(f.Addon), "the addon is resumed")
		others = append(others, trueCondition(v1.ConditionSuspended, "Suspended", "nothing is written "+until))
	}
	if stall := f.Readiness.Problem; stall != nil && stall.Reason == problem.Unsupported {
		others = append(others, trueCondition(v1.ConditionUnsupported, "NoEntryMatches", stall.Message))
	}
	reason := "Healthy"
	if status.SuspendedObjects != nil {
		reason = "PartlySuspended"
	}
	for _, other := range others {
		reason = other.Type
	}
	return slices.Concat(f.readiness(reason), others, []metav1.Condition{f.availability()})
}

func (f Facts) availability() metav1.Condition {
	a := f.Log.Progress.Availability
	condition := metav1.Condition{Type: v1.ConditionAvailable, Status: metav1.ConditionFalse, Reason: a.Reason, Message: a.Message}
	switch {
	case f.Addon.DeletionTimestamp != nil && f.Log.Progress.Deferred == nil:
		return notWatched("the addon is being uninstalled")
	case a.Serving():
		condition.Status = metav1.ConditionTrue
	case a.Lost():
	case !f.Log.Progress.NeverServed():
		return notWatched("its workloads and checks have yet to be looked at")
	default:
		condition.Reason = v1.ReasonNotServingYet
		condition.Message = "no revision has served yet"
	}
	return condition
}

func notWatched(why string) metav1.Condition {
	return metav1.Condition{Type: v1.ConditionAvailable, Status: metav1.ConditionUnknown, Reason: v1.ReasonNotWatched, Message: why}
}

// readiness gives Ready, and the condition that says why not.
func (f Facts) readiness(reasonIfReady string) []metav1.Condition {
	r := f.Readiness
	why := trueCondition(v1.ConditionReconciling, string(r.Kind), r.String())
	switch {
	case r.Kind == rollout.Ready:
		message := fmt.Sprintf("revision %d is live and healthy", f.Log.Progress.Revision)
		return []metav1.Condition{trueCondition(v1.ConditionReady, reasonIfReady, message)}
	case r.Kind == rollout.Stalled:
		why.Type = v1.ConditionStalled
		why.Reason = r.Problem.Reason
	case r.Kind == rollout.Progressing && f.Addon.Suspended():
		return []metav1.Condition{{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: "Suspended", Message: why.Message}}
	}
	return []metav1.Condition{{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: why.Reason, Message: why.Message}, why}
}
