// Package rollout decides what happens to a whole addon: which revision it should have, how far that has come,
// when it has failed, and whether it is Ready. It has no client, context or clock.
//
// Decide reads the Facts, and returns the first thing to do: events to log, or a command to carry out. The controller does that, and
// asks again. When nothing is left to do, Decide says how the addon stands. Start at decide.go. Each phase has a file phase_*.go.
package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// Decision is what to do next.
type Decision struct {
	// Events are to be logged, and then Command carried out. If there is either, the other fields are empty.
	Events  []store.Event
	Command Command

	Readiness Readiness
	// Outdated is set while the revision has yet to be checked against the server's version.
	Outdated bool
	// Settled is set if the addon is Ready, and no repair is waiting.
	Settled bool
	// HasTurn is set while other addons' critical upgrades are to wait for this one's.
	HasTurn bool
	// Wake is when time alone will change the decision.
	Wake time.Time
	// Timers are to be given back in the next reconcile.
	Timers Timers
}

// Acts reports whether there is something to do before Decide is asked again.
func (d Decision) Acts() bool { return len(d.Events) > 0 || d.Command != nil }

// Decide returns what to do next about an addon.
func Decide(f Facts) Decision {
	f.Timers = updateTimers(f)

	step := each(f, noteStoredRevision, watchSuspension, watchObjectSuspensions, watchFreeze)
	if step.Acts() {
		return Decision{Events: step.Events, Command: step.Command}
	}
	o := outlookOf(f)
	step = step.and(o.next).and(o.repair).and(o.current)
	if step.Acts() {
		return Decision{Events: step.Events, Command: step.Command}
	}
	o.adoption = draftToAdopt(f)
	step = step.and(o.adoption).and(endDeferral(f, o)).and(cleanTrials(f, o.current.Obstacle)).and(watchAvailability(f, o.current.Obstacle))
	if step.Acts() {
		return Decision{Events: step.Events, Command: step.Command}
	}
	return conclude(f, o, step.Wake)
}

// outlook has the answers to the questions about an addon. Those that were not asked are empty.
type outlook struct {
	// next is about the revision that the spec asks for, repair about the one that serves, and current about the newest.
	next, repair, current Step
	// adoption is about the render that shows other Addons what this one will adopt.
	adoption Step
	// unknown is set if too little is known to change the status.
	unknown bool
}

func outlookOf(f Facts) outlook {
	if f.deleting() {
		return uninstall(f)
	}
	if step := setFinalizer(f); !step.Done() {
		return outlook{next: step, unknown: true}
	}
	if f.Spec.Invalid != nil {
		return outlook{next: deferUninstall(f).and(blockedBy(f.Spec.Invalid)), repair: withdrawCanaries(f).aside()}
	}
	var o outlook
	if f.State.Suspended {
		o = whileSuspended(f)
	} else {
		o = whileManaged(f)
	}
	o.unknown = specIsUnknown(f, o.next.Obstacle) || healthIsUnknown(f)
	return o
}

// whileManaged asks three questions in order: which revision is next, what to repair, and what the newest revision's phase needs.
func whileManaged(f Facts) (o outlook) {
	o.next = nextRevision(f)
	if o.next.Acts() {
		return o
	}
	// After a suspension, a changed spec often has the edits that were made by hand. Repairing the old revision first would undo them
	// for a moment.
	blocked := isBlockedForLong(f, o.next.Obstacle)
	if f.State.Pending.Resume && specChanged(f) && !blocked {
		return o
	}
	o.current = retakeTurn(f)
	if !o.current.Done() {
		return o
	}
	o.repair = repair(f, blocked)
	if o.repair.Acts() || f.Head == nil || f.Lost != nil {
		return o
	}
	o.current = advance(f)
	return o
}

func setFinalizer(f Facts) Step {
	wanted := f.Addon.Spec.DeletionPolicy == v1.DeletionDelete
	if wanted == hasFinalizer(f.Addon) {
		return Step{}
	}
	return run(f, SetFinalizer{Wanted: wanted})
}

func hasFinalizer(addon *v1.Addon) bool { return slices.Contains(addon.Finalizers, v1.Finalizer) }

// isBlockedForLong reports whether the next revision may not start for a long time.
func isBlockedForLong(f Facts, next Obstacle) bool {
	switch {
	case next.Problem != nil && next.Problem.Grade >= problem.Persistent:
		return true
	case next.Wait.Reason == ForOpening:
		return true
	case next.Wait.Reason == ForAddon:
		return !f.Now.Before(f.Spec.settlesAt())
	}
	return false
}

func specIsUnknown(f Facts, next Obstacle) bool {
	return next.Problem != nil && next.Problem == f.Spec.Problem && next.Problem.ReadFailed
}

// conclude ends a reconcile's decisions: it updates the backoffs, and works out the readiness.
func conclude(f Facts, o outlook, wake time.Time) Decision {
	d := Decision{Timers: timersAfter(f, o)}
	d.Wake = Earliest(wake, d.Timers.nextTry(o))
	turnEnds := turnLastsUntil(f, o, d.Timers)
	d.HasTurn = f.Now.Before(turnEnds)
	d.Timers.lostTurn = !d.HasTurn
	if d.HasTurn {
		d.Wake = Earliest(d.Wake, turnEnds)
	}
	if o.unknown {
		return d
	}
	d.Readiness = readinessOf(f, o)
	d.Outdated = isReviewing(f) && d.Readiness.Kind != Stalled
	d.Settled = o.repair.Done() && d.Readiness.Kind == Ready
	return d
}
