package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// Decide returns what to do next about an addon.
func Decide(s State, f Facts) Decision {
	d := &decider{Facts: f, state: s, out: Decision{Timers: f.Timers}}
	next, current := d.decide()
	d.draftToAdopt()
	d.endDeferral(next)
	d.cleanTrials()
	if d.out.Command == nil {
		d.conclude(next, current)
	}
	return d.out
}

// decider makes one decision. Its steps are written as if they ran their commands: see do.
type decider struct {
	Facts

	// state has the events of out applied.
	state State
	out   Decision
	// repair is what keeps drift from being undone, and unhealthy why an addon that was healthy no longer is.
	repair    Obstacle
	unhealthy Wait
	// unknown is set if too little is known to change the status. reviewing is set while the chart is rendered again for a new server
	// version or new APIs.
	unknown, reviewing bool
	// drafted is set once the next revision has been asked for.
	drafted bool
	// trying is set while a trial pod is waited for.
	trying bool
	// nextIsBlocked is set while the next revision may not start for a long time.
	nextIsBlocked bool
	// suspendedObjects are left alone just now.
	suspendedObjects suspension.Objects
}

// do returns the result of a command. If there is none yet, the command becomes the decision's, and the rest of this
// decision counts for nothing: the controller carries the command out and asks again.
func (d *decider) do(c Command) Result {
	result, done := d.Results[c]
	if done && d.out.Command == nil {
		d.out.WakeAt(result.Wake)
		return result
	}
	if d.out.Command == nil {
		d.out.Command = c
	}
	return Result{Obstacle: waitFor(ForCommand)}
}

func (d *decider) emit(e Event) {
	if d.out.Command == nil {
		d.out.Events, d.state = append(d.out.Events, e), d.state.Apply(e)
	}
}

// before reports whether a time is still to come, and if so asks to be woken then.
func (d *decider) before(at time.Time) bool {
	if d.Now.Before(at) {
		d.out.WakeAt(at)
	}
	return d.Now.Before(at)
}

// decide returns what holds up the next revision, and what holds up the current one.
func (d *decider) decide() (next, current Obstacle) {
	deleting := d.Addon.DeletionTimestamp != nil
	// A revision is stored before it is logged. One that was being uninstalled starts again if its Addon is back.
	if d.Head != nil && d.Lost == nil && (d.Head.Number > d.state.Revision || d.state.Phase == Deleting && !deleting) {
		d.emit(Started{Revision: d.Head, Restored: d.state.Revision == 0 && d.Head.UID != string(d.Addon.UID)})
	}
	d.watchSuspension()
	d.watchFreeze()
	if deleting {
		return Obstacle{}, d.uninstall()
	}
	if wanted := d.Addon.Spec.DeletionPolicy == v1.DeletionDelete; wanted != d.hasFinalizer() {
		if r := d.do(SetFinalizer{Wanted: wanted}); !r.None() {
			d.unknown = true
			return r.Obstacle, Obstacle{}
		}
	}
	switch {
	case d.Spec.Invalid != nil:
		return Obstacle{Problem: d.Spec.Invalid}, Obstacle{}
	case d.state.Suspended:
		return d.whileSuspended()
	}
	next = d.choose()
	d.endDeferral(next)
	d.nextIsBlocked = next.Problem != nil && next.Problem.Grade >= problem.Persistent || next.Wait.Reason == ForOpening ||
		next.Wait.Reason == ForAddon && !d.before(d.Spec.Since.Add(applyTogether))
	if d.state.Pending.Resume && (!d.nextIsBlocked || !d.specChanged()) {
		// After a suspension, a changed spec often has the edits that were made by hand. Repairing the old revision first would undo
		// them for a moment.
		if d.specChanged() {
			return next, Obstacle{}
		}
		if !d.state.Phase.Before(Applying) || d.state.Failure != nil {
			d.emit(RepairsResumed{})
		}
	}
	return next, d.advance()
}

func (d *decider) hasFinalizer() bool { return slices.Contains(d.Addon.Finalizers, v1.Finalizer) }
