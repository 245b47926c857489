package rollout

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/removal"
	"ballast.sh/ballast/store/progress"
)

// ClearWay deletes the leftovers that would keep the newest revision from becoming healthy, or only the webhooks among them.
type ClearWay struct {
	returns[Obstacle]
	OnlyWebhooks bool
}

// clearWay deletes, as soon as a revision is applied, the leftovers that cannot wait for the prune. It holds nothing up.
func clearWay(f Facts) Step {
	if !slices.ContainsFunc(f.Head.Leftovers, mayBeInTheWay) || !f.State.Phase.Before(progress.Pruning) {
		return Step{}
	}
	isApplied := progress.Applying.Before(f.State.Phase)
	wasSent := isApplied || justApplied(f)
	var step Step
	switch {
	case f.Head.Operation == Rollback && wasSent:
		step = run(f, ClearWay{})
	case isApplied:
		step = clearWayUnlessAdopted(f)
	case webhookMayBlock(f):
		step = run(f, ClearWay{OnlyWebhooks: true})
	}
	if !step.Obstacle.None() {
		step = step.and(wakeAt(f.Now.Add(LongRetry)))
	}
	return step.aside()
}

func mayBeInTheWay(l Leftover) bool {
	return !l.Keep && removal.MayBeInTheWay(l.ID)
}

func clearWayUnlessAdopted(f Facts) Step {
	if step, _ := awaitAdoptersOfLeftovers(f); !step.Done() {
		return step
	}
	return run(f, ClearWay{})
}

// webhookMayBlock reports whether a dropped webhook may be dead, and so keep the revision from being applied at all. Otherwise it stays
// until then, since the revision may have its successor.
func webhookMayBlock(f Facts) bool {
	isRollback := f.Head.Operation == Rollback
	switch f.State.Phase {
	case progress.PreHooks:
		// Once the hooks have ended, the previous revision is repaired, which would bring the webhook back.
		hooksAreToRun := f.State.Failure == nil && !hooksHaveFinished(f)
		mayBeDead := isRollback || f.Head.DropsDeadWebhook
		return hooksAreToRun && mayBeDead
	case progress.Applying:
		return isRollback || applyCommand(f).Lenient
	}
	return false
}
