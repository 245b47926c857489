package rollout

import (
	"slices"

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
		return run(f, Prune{})
	}
	if f.Now.Before(f.Spec.settlesAt()) {
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForAdopters})
	}
	step, overdue := awaitAdopters(f, tolerance)
	if overdue && !f.State.Pending.Prune {
		postponed := newEntry(store.Deferred, progress.PrunePostponed{},
			"Deferred: what revision %d has dropped is not pruned yet.", f.State.Revision)
		return emit(postponed.because(unrendered(step.Obstacle.Wait.Detail)))
	}
	if !overdue && !step.Done() {
		return step
	}
	return run(f, Prune{SpareLeftovers: f.State.Pending.Prune})
}

func deletesLeftovers(f Facts) bool {
	return slices.ContainsFunc(f.Head.Leftovers, func(l Leftover) bool { return !l.Keep })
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
	if step := run(f, Prune{}); !step.Done() {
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
