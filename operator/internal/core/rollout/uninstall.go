package rollout

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// uninstall deletes the objects of an Addon that is being deleted, and then lets it go.
func (d *decider) uninstall() Obstacle {
	if !d.hasFinalizer() {
		d.unknown = true
		return Obstacle{}
	}
	if o := d.cleanTrials(); !o.None() {
		return o // The revisions, which list those objects, are about to go.
	}
	// Deleting the CRD deletes every Addon, which says nothing about what they run.
	crd := d.do(CheckCRD{})
	if !crd.None() {
		return crd.Obstacle
	}
	if !crd.Unneeded && d.Addon.Spec.DeletionPolicy == v1.DeletionDelete {
		if o := d.deleteAll(); !o.None() {
			return o
		}
	}
	d.unknown = true
	return d.do(SetFinalizer{}).Obstacle
}

func (d *decider) deleteAll() Obstacle {
	first := d.state.Revision == 1 && d.state.Phase.Before(Applying)
	begun := d.state.Phase == Deleting
	switch {
	case d.state.Suspended || len(d.suspendedObjects) > 0:
		return waitFor(ForResume)
	case d.Head == nil && d.Lost != nil && !begun && !first:
		return Obstacle{Problem: problem.New(problem.Terminal, problem.RevisionLost,
			"%s, so its objects are not known: set deletionPolicy to Orphan to let the Addon go", d.Lost)}
	case d.Head == nil, first && d.Head.Operation == Install: // Nothing has been applied, or all is deleted already.
		return d.do(DeleteRevisions{}).Obstacle
	}
	// Whether to delete at all is settled before the delete hooks, which may destroy data.
	if o, overdue := d.awaitAdopters(d.timeout()); overdue {
		if _, letGo := d.Results[SetFinalizer{}]; !letGo {
			d.emit(UninstallAbandoned{Adopter: o.Wait.Detail})
		}
		return Obstacle{}
	} else if !o.None() {
		return o
	}
	if !begun {
		if o := d.awaitRunningHook(); !o.None() {
			return o
		}
		d.emit(Entered{Phase: Deleting})
	}
	o := d.runHooks(PreDelete)
	if o.None() {
		o = d.do(DeleteObjects{}).Obstacle
	}
	if o.None() {
		o = d.runHooks(PostDelete)
	}
	switch {
	case o.Problem != nil && o.Problem.Reason == problem.HookFailed:
		return Obstacle{Problem: problem.New(problem.Terminal, problem.HookFailed,
			"%s: delete it to run it again, or set deletionPolicy to Orphan to let the Addon go", o.Problem)}
	case !o.None():
		return o
	case Phase(d.Addon.Status.Phase) != Deleting:
		return waitFor(ForStatus) // With a lost log, the missing revisions would look like an accident.
	}
	// They go before the Addon does, or a new Addon of this name would carry on from them.
	return d.do(DeleteRevisions{}).Obstacle
}

// Deletion is the last entry of an Addon that is gone. Its cause says what the log knows about the Addon's objects.
func Deletion(name string, log store.State) store.Event {
	event := entry(store.Deleted, "Its objects stay as they are.", "The Addon was deleted.")
	event.Addon, event.Revision = name, log.Progress.Revision
	switch {
	case StateOf(log).Phase == Deleting && len(log.Records) == 0:
		event.Cause = "spec.deletionPolicy is Delete, so its objects were deleted too."
	case log.Stale:
		event.Cause = "The log has a gap, so it does not show whether its objects were deleted too."
	}
	return event
}
