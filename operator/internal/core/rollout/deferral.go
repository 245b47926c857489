package rollout

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/window"
)

// watchFreeze logs the start and the end of a freeze.
func (d *decider) watchFreeze() {
	value, until := window.Freeze(d.Addon, d.Now)
	if d.out.WakeAt(until); value == d.state.Acknowledged.Freeze {
		return
	}
	e := FreezeChanged{Value: value, Until: until, Expired: value == "" && d.Addon.Annotations[v1.FreezeAnnotation] == d.state.Acknowledged.Freeze}
	if !e.Expired {
		e.By = author.OfRequest(d.Addon, v1.FreezeAnnotation)
	}
	d.emit(e)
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

// DescribeDeferral says what a new revision waits for.
func DescribeDeferral(d *v1.Deferral) string {
	until := cmp.Or(d.Until, &metav1.Time{}).Time
	switch d.By {
	case v1.DeferredByFreeze:
		return "the addon is frozen, so the change waits " + suspension.Until(until, "it is unfrozen")
	case v1.DeferredByWindow:
		return "the change waits for the next window, " + suspension.Until(until, "")
	}
	return "the change is to a suspended object, so it waits " + suspension.Until(until, "that is resumed")
}

// awaitOpening waits for a freeze to end and a window to open. The chart is rendered meanwhile, so that a fault in the spec
// shows now and not then, and a change that needs no revision waits for nothing.
func (d *decider) awaitOpening(build Build) (o Obstacle, closed bool) {
	next := Deferral(d.Addon, d.Spec.Windows, d.Head == nil && d.Lost == nil, d.Now)
	if next == nil || d.overridden() {
		return Obstacle{}, false
	}
	build.Early = true
	switch built := d.do(build); {
	case built.Unneeded:
		d.verified()
		return d.noChange(), true
	case !built.None() && (built.Wait.Reason != ForRender || d.state.Deferred == nil):
		return built.Obstacle, true
	}
	return d.deferTo(next), true
}

// awaitSuspended keeps a draft from starting that would stop halfway, at a suspended object.
func (d *decider) awaitSuspended(built Result) Obstacle {
	// After a restart, the deferral stands while the chart is rendered again.
	if was := d.state.Deferred; built.Wait.Reason == ForRender && was != nil && was.By == v1.DeferredBySuspension && len(d.suspendedObjects) > 0 {
		return d.deferTo(was)
	}
	for _, changed := range built.Changes {
		if o, suspended := d.suspendedObjects.Find(changed); suspended {
			return d.deferTo(deferral(v1.DeferredBySuspension, o.Until))
		}
	}
	return Obstacle{}
}

func (d *decider) deferTo(next *v1.Deferral) Obstacle {
	if !equality.Semantic.DeepEqual(next, d.state.Deferred) {
		d.emit(DeferralChanged{Deferral: next})
	}
	if next.Until != nil && next.Until.After(d.Now) {
		d.out.WakeAt(next.Until.Time)
	}
	return Obstacle{Wait: Wait{Reason: ForOpening, Detail: DescribeDeferral(next)}}
}

// endDeferral logs that the next revision no longer waits for a window, a freeze or a suspension. It does nothing after a failed read.
func (d *decider) endDeferral(next Obstacle) {
	if d.state.Deferred != nil && next.Wait.Reason != ForOpening && !d.unknown {
		d.emit(DeferralChanged{})
	}
}

// noChange ends an override of windows and freezes that found no change to start. Otherwise it would let a later change through.
func (d *decider) noChange() Obstacle {
	if d.state.Pending.Override != 0 {
		d.emit(OverrideEnded{})
	}
	return Obstacle{}
}

// overridden reports whether someone has asked for this spec to start in spite of windows and a freeze.
func (d *decider) overridden() bool {
	return d.state.Pending.Override != 0 && d.state.Pending.Override == d.Addon.Generation
}
