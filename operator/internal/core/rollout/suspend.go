package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// warnBefore is how long before the end of a suspension the edits that will be undone are announced.
const warnBefore = 15 * time.Minute

// watchSuspension ends a suspension whose time has come, and logs each start and end.
func watchSuspension(f Facts) Step { return each(f, expireSuspension, noteSuspension) }

func expireSuspension(f Facts) Step {
	end := suspension.End(f.Addon)
	if end.IsZero() || f.Now.Before(end) {
		return wakeAt(end)
	}
	if step := run(f, EndSuspension{}); !step.Done() {
		return step.aside().and(wakeAt(f.Now.Add(LongRetry)))
	}
	return Step{}
}

func noteSuspension(f Facts) Step {
	if !f.Addon.Suspended() {
		return noteResumed(f)
	}
	end := suspension.End(f.Addon)
	if f.State.Suspended && timestamp(end) == f.State.Acknowledged.SuspendUntil {
		return Step{}
	}
	e := progress.SuspensionChanged{Suspended: true, Until: timestamp(end)}
	suspended := newEntry(store.Suspended, e, "Suspended: nothing is written %s.", suspension.Until(end, "the addon is resumed"))
	if f.Results.has(EndSuspension{}) {
		return emit(suspended) // The annotation has expired, and spec.suspend still holds.
	}
	return emit(suspended.by(author.OfSuspension(f.Addon)))
}

func noteResumed(f Facts) Step {
	if !f.State.Suspended && f.State.Acknowledged.SuspendUntil == "" {
		return Step{}
	}
	// The edits are reported once more as the suspension ends. If the new spec is blocked, repairs spare only those that were reported.
	if revision := serving(f); revision != nil && f.State.Suspended && specChanged(f) {
		if report := (ReportEdits{Revision: *revision}); !f.Results.has(report) {
			return do(report)
		}
	}
	resumed := newEntry(store.Resumed, progress.SuspensionChanged{}, "Resumed.")
	if f.Results.has(EndSuspension{}) {
		return emit(resumed.expired())
	}
	return emit(resumed.by(author.OfSuspension(f.Addon)))
}

// timestamp is empty for the zero time.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func suspendedObjects(f Facts) suspension.Objects { return suspension.Of(f.Addon, f.Now) }

// watchObjectSuspensions logs each start and end of a suspension of some objects.
func watchObjectSuspensions(f Facts) (step Step) {
	if f.Spec.Invalid != nil {
		return Step{} // The fault may be in the list.
	}
	current := suspendedObjects(f)
	logged, _ := suspension.Parse(f.State.Acknowledged.SuspendObjects) // It was encoded from such a list.
	note := func(o suspension.Object, e entry) {
		step.Events = append(step.Events, store.Event(e.about(v1.ObjectRef(o.Object))))
	}
	for _, o := range logged {
		if slices.ContainsFunc(current, func(other suspension.Object) bool { return other.Object == o.Object }) {
			continue
		}
		resumed := newEntry(store.Resumed, progress.ObjectSuspensionChanged{Resumed: true, All: current.Encode()}, "Resumed %s.", o)
		if o.Until.IsZero() || f.Now.Before(o.Until) {
			note(o, resumed.by(author.OfRequest(f.Addon, v1.SuspendObjectsAnnotation)))
		} else {
			note(o, resumed.expired())
		}
	}
	for _, o := range current {
		step.Wake = Earliest(step.Wake, o.Until)
		if slices.ContainsFunc(logged, func(l suspension.Object) bool { return l.Object == o.Object && l.Until.Equal(o.Until) }) {
			continue
		}
		end := suspension.Until(o.Until, "it is resumed")
		suspended := newEntry(store.Suspended, progress.ObjectSuspensionChanged{All: current.Encode()}, "Suspended %s %s.", o, end)
		note(o, suspended.by(author.OfRequest(f.Addon, v1.SuspendObjectsAnnotation)))
	}
	return step
}

// whileSuspended writes no object. Ready stays true for a suspended addon that is current and healthy.
func whileSuspended(f Facts) (o outlook) {
	o.repair = each(f, withdrawCanaries, reportEdits).aside()
	switch {
	case o.repair.Acts():
	case f.Spec.Problem != nil:
		o.next = blockedBy(f.Spec.Problem)
	case f.Head == nil, specChanged(f):
		o.next = waitFor(ForResume)
	case f.State.Phase != progress.Complete:
		o.current = waitFor(ForResume)
	default:
		o.current = watchHealth(f)
	}
	return o
}

func reportEdits(f Facts) Step {
	revision := serving(f)
	if revision == nil {
		return Step{}
	}
	edits, done := ResultOf(f.Results, ReportEdits{Revision: *revision})
	if !done {
		return do(ReportEdits{Revision: *revision})
	}
	return warnOfEnd(f, edits)
}

// warnOfEnd announces the edits that will soon be undone, once for each time at which a suspension ends.
func warnOfEnd(f Facts, edits []suspension.Edit) Step {
	var ends []time.Time
	for _, e := range edits {
		if !e.Until.IsZero() {
			ends = append(ends, e.Until)
		}
	}
	slices.SortFunc(ends, time.Time.Compare)
	ends = slices.CompactFunc(ends, time.Time.Equal)
	unannounced := ends[slices.IndexFunc(ends, f.State.WarnedOf.Equal)+1:]
	if len(unannounced) == 0 {
		return Step{}
	}
	end := unannounced[0]
	if due := end.Add(-warnBefore); f.Now.Before(due) {
		return wakeAt(due)
	}
	ending := slices.DeleteFunc(slices.Clone(edits), func(e suspension.Edit) bool { return !e.Until.Equal(end) })
	return emit(suspensionEnding(end, ending))
}

// WaitForSuspended is the wait of a revision that has to write or delete a suspended object. It has no timeout.
func WaitForSuspended(id object.ID) Wait {
	return Wait{Reason: ForSuspended, Object: id, Paused: true, Cause: "it is suspended"}
}
