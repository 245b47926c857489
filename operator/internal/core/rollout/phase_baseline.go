package rollout

import (
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/check"
)

// baselineLimit is how long a revision, which may be a fix, waits for its baseline.
const baselineLimit = 15 * time.Second

// askBaseline asks each probe once, before anything is written. That tells a broken revision from a check that was failing
// already, and a pod that does not answer from a pod network that the operator cannot reach.
func askBaseline(f Facts) Step {
	return forEach(probes(f), func(p check.Probe) Step {
		if p.RunsPods() || slices.ContainsFunc(f.State.Checks, p.Is) {
			return Step{}
		}
		answer, step := latestAnswer(f, Ask{Probe: p}, min(Timeout(f.Addon), baselineLimit))
		if step.Acts() {
			return step
		}
		status := p.StatusIn(nil)
		if answer.Outcome == check.Pending {
			return step.and(waitForCheck(status))
		}
		status.Baseline = answer.Baseline()
		return emit(Checked{Status: status})
	})
}

// awaitBaselineInStatus keeps anything from being written until the status shows that the baseline is done. Otherwise, after a lost
// log, the operator would repair the previous revision, and take a baseline from the new one's pods.
func awaitBaselineInStatus(f Facts) Step {
	shown := f.statusIsCurrent() && !Phase(f.Addon.Status.Phase).Before(PreHooks)
	if f.Head.HasBaseline && !shown {
		return waitFor(ForStatus)
	}
	return Step{}
}
