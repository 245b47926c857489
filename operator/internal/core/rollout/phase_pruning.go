package rollout

import (
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// prune deletes the leftovers. It first waits for other Addons that were edited at the same time, in case one adopts a leftover.
// If one of them cannot render, the revision completes all the same, and pruneLate deletes the leftovers once it can.
func prune(f Facts) Step {
	if leftover, found := suspendedLeftover(f); found {
		return waiting(WaitForSuspended(leftover.ID))
	}
	if !deletesLeftovers(f) {
		return remove(f, Prune{})
	}
	step, overdue := awaitAdoptersOfLeftovers(f)
	if overdue && !f.State.Pending.Prune {
		postponed := newEntry(store.Deferred, progress.PrunePostponed{},
			"Deferred: what revision %d has dropped is not pruned yet.", f.State.Revision)
		return emit(postponed.because(unrendered(step.Obstacle.Wait.Detail)))
	}
	if !overdue && !step.Done() {
		return step
	}
	return remove(f, Prune{SpareLeftovers: f.State.Pending.Prune})
}

func awaitAdoptersOfLeftovers(f Facts) (step Step, overdue bool) {
	if f.Now.Before(f.Spec.settlesAt()) {
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForAdopters}), false
	}
	return awaitAdopters(f, tolerance)
}

// Removal is the result of a command that deletes objects.
type Removal struct {
	Obstacle

	// Since is when the object that is waited for was due to go.
	Since time.Time
}

// remove stalls the addon over an object that has not gone within the timeout. It fails no revision: a rollback cannot undo a deletion.
func remove(f Facts, c CommandWith[Removal]) Step {
	removal, done := ResultOf(f.Results, c)
	due := removal.Since.Add(Timeout(f.Addon))
	switch {
	case !done:
		return do(c)
	case removal.Since.IsZero():
		return Step{Obstacle: removal.Obstacle}
	case f.Now.Before(due):
		return waitUntil(due, removal.Wait)
	}
	return blockedBy(problem.New(problem.Terminal, problem.RemovalStuck,
		"still %s: get its controller running, or remove the finalizer to do without its clean-up", removal.Wait))
}

func deletesLeftovers(f Facts) bool {
	return slices.ContainsFunc(f.Head.Leftovers, func(l Leftover) bool { return !l.Keep })
}

// confirmPrune repeats a prune that the status does not show yet. A restore of etcd may have brought the leftovers back, and with the
// status unchanged nothing else would tell of it.
func confirmPrune(f Facts) Step {
	isReported := f.statusIsCurrent() && progress.Pruning.Before(progress.Phase(f.Reported.Phase))
	if isReported || !deletesLeftovers(f) || f.State.Pending.Prune {
		return Step{}
	}
	if _, found := suspendedLeftover(f); found {
		return Step{}
	}
	if step := run(f, AwaitAdopters{}); !step.Done() {
		return step
	}
	return remove(f, Prune{})
}

// pruneLate does a prune that was postponed. That may be days later, so it keeps to windows and freezes. It leaves the leftovers to the
// next revision if there is to be one, which may want them back.
func pruneLate(f Facts) Step {
	if !f.State.Pending.Prune || specChanged(f) || f.Spec.Problem != nil {
		return Step{}
	}
	if _, found := suspendedLeftover(f); found {
		return Step{}
	}
	if closed := Deferral(f.Addon, f.Spec.Windows, false, f.Now); closed != nil {
		return wakeAt(endOf(closed))
	}
	if step := run(f, AwaitAdopters{}); !step.Done() {
		return step.aside().and(wakeAt(f.Now.Add(LongRetry)))
	}
	if step := remove(f, Prune{}); !step.Done() {
		return step
	}
	pruned := newEntry(store.Progressed, progress.PruneFinished{}, "Pruned what revision %d has dropped.", f.State.Revision)
	return emit(pruned.because("Every Addon with spec.adopt has rendered its chart."))
}

func suspendedLeftover(f Facts) (leftover Leftover, found bool) {
	suspended := suspendedObjects(f)
	for _, leftover := range f.Head.Leftovers {
		if suspended.Has(leftover.ObjectRef) {
			return leftover, true
		}
	}
	return Leftover{}, false
}
