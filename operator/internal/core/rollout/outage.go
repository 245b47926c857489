package rollout

import (
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// outageLimit is how long a revision may keep down a workload that was serving.
const outageLimit = 15 * time.Second

// checkOutage fails a revision under which a workload has lost more than half of the pods that its strategy promises to keep.
// A smaller loss may be a node's doing.
func checkOutage(f Facts) Step {
	lost, found := workloadInOutage(f)
	if !found {
		return Step{}
	}
	due := f.Server.deadline(f.Timers.outage.since, outageLimit)
	if step := confirmOverdue(f, lost.ID, due); !step.Done() {
		return step.aside()
	}
	return failWithCause(f, problem.Outage, Wait{Reason: ForHealth, Object: lost.ID, Detail: "has lost more ready pods than its strategy allows"})
}

// workloadInOutage does not count pods that one of the revision's hooks may have stopped.
func workloadInOutage(f Facts) (lost ObjectHealth, found bool) {
	if !NeedsHealth(f) || len(f.Head.Serving) == 0 {
		return lost, false
	}
	hooksRunPods := f.Head.RunsPods(progress.PreHooks) || f.Head.RunsPods(progress.PostHooks)
	if hooksRunPods && !f.Timers.servedAfterHooks {
		return lost, false
	}
	if i := slices.IndexFunc(f.Health, f.Head.hasLostPods); i >= 0 {
		return f.Health[i], true
	}
	return lost, false
}

func (r *Revision) hasLostPods(o ObjectHealth) bool {
	return 2*o.Ready < min(r.readyBefore(o), o.Promised)
}

// hasServedAfterHooks is true once the workloads have been seen with ready pods after the pre-hooks, until one is scaled to 0.
func hasServedAfterHooks(f Facts) bool {
	if !NeedsHealth(f) {
		return f.Timers.servedAfterHooks
	}
	isDown := func(o ObjectHealth) bool { return 2*o.Ready < f.Head.readyBefore(o) }
	isStopped := func(o ObjectHealth) bool { return isDown(o) && o.ScaledToZero }
	switch {
	case !slices.ContainsFunc(f.Health, isDown):
		return true
	case slices.ContainsFunc(f.Health, isStopped):
		return false
	}
	return f.Timers.servedAfterHooks
}

// readyBefore is how many of a workload's pods were ready when the revision was made, if the revision could harm it.
func (r *Revision) readyBefore(o ObjectHealth) int64 {
	for _, was := range r.Serving {
		if was.UID == o.UID {
			return was.Ready
		}
	}
	return 0
}
