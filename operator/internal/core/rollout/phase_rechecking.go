package rollout

import "time"

// recheckFor leaves time for the pods of a pruned workload to stop, and for a pruned right or policy to lapse.
const recheckFor = 5 * time.Second

func hasRecheck(f Facts) bool { return hasChecks(f) && deletesLeftovers(f) && !f.State.Pending.Prune }

// recheck runs the checks once more, since the revision may have passed them only with the help of what it has now pruned.
func recheck(f Facts) Step {
	step := each(f, confirmPrune, awaitHealth, runChecks)
	if end := f.Timers.rechecking.reaches(recheckFor, f.Now); f.Now.Before(end) {
		return step.and(waitUntil(end, Wait{Reason: ForCheck, Detail: "the checks to pass again, after the prune"}))
	}
	return step
}
