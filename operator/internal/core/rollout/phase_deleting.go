package rollout

import (
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/window"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// uninstallDeferral says why the uninstall of a deleted Addon may not begin now, or is nil. It changes what runs, as an upgrade does,
// so it keeps to freezes and windows. Nothing holds up an Addon whose objects stay.
func uninstallDeferral(f Facts) *v1.Deferral {
	crd, _ := ResultOf(f.Results, CheckCRD{}) // deferUninstall asks.
	switch {
	case !f.deleted(), !hasFinalizer(f.Addon), f.Addon.Spec.DeletionPolicy != v1.DeletionDelete, crd.Going:
		return nil
	case f.Head == nil, installedNothing(f), f.State.Phase == progress.Deleting:
		return nil
	case f.State.Suspended, isOverridden(f):
		return nil
	}
	// f.Spec has no windows while a source is missing, and sources are often deleted along with the Addon.
	windows, err := window.Parse(f.Addon.Spec.Windows)
	if err != nil {
		return deferral(v1.DeferredByWindow, time.Time{})
	}
	return Deferral(f.Addon, windows, f.State.NeverServed(), f.Now)
}

// deferUninstall takes the place of the next revision while an uninstall is deferred.
func deferUninstall(f Facts) Step {
	closed := uninstallDeferral(f)
	if closed == nil {
		return Step{}
	}
	if !f.Results.has(CheckCRD{}) {
		return do(CheckCRD{}) // A change to any CRD wakes every addon.
	}
	return acceptRetry(f).and(deferTo(f, closed))
}

func neverApplied(f Facts) bool {
	return f.State.Revision == 1 && f.State.Phase.Before(progress.Applying)
}

func installedNothing(f Facts) bool { return neverApplied(f) && f.Head.Operation == Install }

// uninstall deletes the objects of an Addon that is being deleted, and then lets it go. From then on it gets no status.
func uninstall(f Facts) outlook {
	if !hasFinalizer(f.Addon) {
		return outlook{unknown: true}
	}
	// The revisions, which list the trials' objects, are about to go.
	step := withdrawCanaries(f).and(cleanTrials(f, Obstacle{}))
	if step.Done() {
		step = deleteIfAsked(f)
	}
	if !step.Done() {
		return outlook{current: step}
	}
	return outlook{current: run(f, SetFinalizer{}), unknown: true}
}

func deleteIfAsked(f Facts) Step {
	crd, done := ResultOf(f.Results, CheckCRD{})
	switch {
	case !done:
		return do(CheckCRD{})
	case !crd.None():
		return Step{Obstacle: crd.Obstacle}
	case crd.Going:
		return Step{} // Deleting the CRD deletes every Addon, which says nothing about what they run.
	case f.Addon.Spec.DeletionPolicy != v1.DeletionDelete:
		return Step{}
	case f.State.Suspended, len(suspendedObjects(f)) > 0:
		return waitFor(ForResume)
	}
	return deleteAll(f)
}

func deleteAll(f Facts) Step {
	switch {
	case f.Head == nil && f.Lost != nil && f.State.Phase != progress.Deleting && !neverApplied(f):
		return blockedBy(problem.New(problem.Terminal, problem.RevisionLost,
			"%s, so its objects are not known: set deletionPolicy to Orphan to let the Addon go", f.Lost))
	case f.Head == nil:
		return run(f, DeleteRevisions{})
	}
	// Whether to delete at all is settled before the delete hooks, which may destroy data.
	step, overdue := awaitAdopters(f, Timeout(f.Addon))
	if overdue {
		return abandonUninstall(f, step.Obstacle.Wait.Detail)
	}
	if !step.Done() {
		return step
	}
	if installedNothing(f) {
		return deleteWithoutHooks(f)
	}
	return inOrder(f, beginDeleting, deleteBetweenHooks, deleteRevisions)
}

// deleteWithoutHooks is for an install that has not come to its objects. It still looks for them, since after a lost log the status
// may be from just before they were written.
func deleteWithoutHooks(f Facts) Step {
	step := awaitRunningHook(f)
	if step.Done() {
		step = remove(f, DeleteObjects{})
	}
	if step.Done() {
		step = run(f, DeleteRevisions{})
	}
	return step
}

// abandonUninstall lets the Addon go and leaves its objects, since it is not known whether another Addon adopts them.
func abandonUninstall(f Facts, adopter string) Step {
	if f.Results.has(SetFinalizer{}) {
		return Step{}
	}
	gaveUp := newEntry(store.Stalled, nil, "Gave up deleting the addon's objects after spec.timeout. They stay as they are.")
	step := emit(gaveUp.because(unrendered(adopter)))
	step.Command = SetFinalizer{} // The entry changes no state, so only this result keeps it from being logged again.
	return step
}

func beginDeleting(f Facts) Step {
	if f.State.Phase == progress.Deleting {
		return Step{}
	}
	if step := awaitRunningHook(f); !step.Done() {
		return step
	}
	return emit(entered(f, progress.Deleting))
}

func deleteBetweenHooks(f Facts) Step {
	// After a lost log, a pre-delete hook that the status does not account for would be stopped once it is overdue, and run again.
	if len(f.Head.HooksFor(PreDelete)) > 0 && progress.Phase(f.Reported.Phase) != progress.Deleting {
		return waitFor(ForStatus)
	}
	step := runHooks(f, PreDelete)
	if step.Done() {
		step = remove(f, DeleteObjects{})
	}
	if step.Done() {
		step = runHooks(f, PostDelete)
	}
	if p := step.Obstacle.Problem; p != nil && p.Reason == problem.HookFailed {
		return blockedBy(problem.New(problem.Terminal, problem.HookFailed,
			"%s: delete it to run it again, or set deletionPolicy to Orphan to let the Addon go", p))
	}
	return step
}

// deleteRevisions comes before the Addon goes, or a new Addon of this name would carry on from them.
func deleteRevisions(f Facts) Step {
	if progress.Phase(f.Reported.Phase) != progress.Deleting {
		return waitFor(ForStatus) // With a lost log, the missing revisions would look like an accident.
	}
	return run(f, DeleteRevisions{})
}

// Deletion is the last entry of an Addon that is gone. Its cause says what the log knows about the Addon's objects.
func Deletion(name string, log store.State) store.Event {
	event := store.Event{
		Type: store.Deleted, Addon: name, Revision: log.Progress.Revision, Message: "The Addon was deleted.", Cause: "Its objects stay as they are.",
	}
	switch {
	case log.Progress.Phase == progress.Deleting && len(log.Records) == 0:
		event.Cause = "spec.deletionPolicy is Delete, so its objects were deleted too."
	case log.Stale:
		event.Cause = "The log has a gap, so it does not show whether its objects were deleted too."
	}
	return event
}
