package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/window"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// watchFreeze logs the start and the end of a freeze.
func watchFreeze(f Facts) Step {
	value, until := window.Freeze(f.Addon, f.Now)
	logged := f.State.Acknowledged.Freeze
	if value == logged {
		return wakeAt(until)
	}
	by := author.OfRequest(f.Addon, v1.FreezeAnnotation)
	if value != "" {
		end := suspension.Until(until, "the addon is unfrozen")
		return emit(newEntry(store.Frozen, progress.FreezeChanged{Value: value}, "Frozen: no new revision or uninstall starts %s.", end).by(by))
	}
	unfrozen := newEntry(store.Unfrozen, progress.FreezeChanged{}, "Unfrozen.")
	if f.Addon.Annotations[v1.FreezeAnnotation] == logged {
		return emit(unfrozen.expired())
	}
	return emit(unfrozen.by(by))
}

// Deferral says why a revision may not start now, or is nil. A first install changes nothing that runs, so it waits for no window.
func Deferral(addon *v1.Addon, windows window.Windows, first bool, now time.Time) *v1.Deferral {
	if first && !addon.Spec.Adopt {
		windows = nil
	}
	switch freeze, until := window.Freeze(addon, now); {
	case freeze != "" && until.IsZero():
		return deferral(v1.DeferredByFreeze, time.Time{})
	case freeze != "":
		return deferral(v1.DeferredByFreeze, windows.Opening(until))
	}
	if opening := windows.Opening(now); opening.After(now) {
		return deferral(v1.DeferredByWindow, opening)
	}
	return nil
}

func deferral(by v1.DeferredBy, until time.Time) *v1.Deferral {
	if until.IsZero() {
		return &v1.Deferral{By: by}
	}
	return &v1.Deferral{By: by, Until: &metav1.Time{Time: until.UTC().Truncate(time.Second)}}
}

// endOf is zero for a deferral that has no end.
func endOf(d *v1.Deferral) time.Time {
	if d.Until == nil {
		return time.Time{}
	}
	return d.Until.Time
}

// DescribeDeferral says what a new revision waits for.
func DescribeDeferral(d *v1.Deferral) string {
	switch d.By {
	case v1.DeferredByFreeze:
		return "the addon is frozen, so the change waits " + suspension.Until(endOf(d), "it is unfrozen")
	case v1.DeferredByWindow:
		return "the change waits for the next window, " + suspension.Until(endOf(d), "the fault in spec.windows is mended")
	}
	return "the change is to a suspended object, so it waits " + suspension.Until(endOf(d), "that is resumed")
}

// deferralOf says why the next revision may not start now, or is nil.
func deferralOf(f Facts) *v1.Deferral {
	if isOverridden(f) {
		return nil
	}
	first := f.Head == nil && f.Lost == nil
	return Deferral(f.Addon, f.Spec.Windows, first, f.Now)
}

// isOverridden reports whether someone has asked for this spec to start in spite of windows and a freeze.
func isOverridden(f Facts) bool {
	return f.State.Pending.Override != 0 && f.State.Pending.Override == f.Addon.Generation
}

// endOverride ends an override that found no change to start. Otherwise it would let a later change through.
func endOverride(f Facts) Step {
	if f.State.Pending.Override != 0 {
		return emit(newEntry(store.Progressed, progress.OverrideEnded{}, "There is no change to start now."))
	}
	return Step{}
}

// awaitOpening waits for a freeze to end and a window to open. The chart is rendered meanwhile, so that a fault in the spec
// shows now and not then, and a change that needs no revision waits for nothing.
func awaitOpening(f Facts, build Build, closed *v1.Deferral) Step {
	built, done := ResultOf(f.Results, early(build))
	switch {
	case !done:
		return do(early(build))
	case built.Unneeded:
		return keepRevision(f, build.Source)
	case built.None():
		return deferTo(f, closed)
	case built.Wait.Reason == ForRender && f.State.Deferred != nil:
		return deferTo(f, closed) // After a restart, the deferral stands while the chart is rendered again.
	}
	return Step{Obstacle: built.Obstacle}
}

func early(build Build) Build {
	build.Early = true
	return build
}

// awaitSuspendedObjects keeps a draft from starting that would stop halfway, at a suspended object.
func awaitSuspendedObjects(f Facts, built Built) Step {
	suspended := suspendedObjects(f)
	if len(suspended) == 0 {
		return Step{}
	}
	// After a restart, the deferral stands while the chart is rendered again.
	if was := f.State.Deferred; built.Wait.Reason == ForRender && was != nil && was.By == v1.DeferredBySuspension {
		return deferTo(f, was)
	}
	for _, changed := range built.Changes {
		if o, found := suspended.Find(changed); found {
			return deferTo(f, deferral(v1.DeferredBySuspension, o.Until))
		}
	}
	return Step{}
}

func deferTo(f Facts, next *v1.Deferral) Step {
	why := DescribeDeferral(next)
	if f.deleted() {
		why = "the Addon is deleted, and its objects stay for now: " + why
	}
	if !equality.Semantic.DeepEqual(next, f.State.Deferred) {
		return emit(newEntry(store.Deferred, progress.DeferralChanged{Deferral: next}, "Deferred: %s.", why))
	}
	step := waiting(Wait{Reason: ForOpening, Detail: why})
	if endOf(next).After(f.Now) {
		step.Wake = endOf(next)
	}
	return step
}

// endDeferral logs that the next revision no longer waits for a window, a freeze or a suspension. It does nothing after a failed read.
func endDeferral(f Facts, o outlook) Step {
	if f.State.Deferred == nil || o.next.Obstacle.Wait.Reason == ForOpening || o.unknown {
		return Step{}
	}
	return emit(newEntry(store.Progressed, progress.DeferralChanged{}, "No change is deferred any longer."))
}
