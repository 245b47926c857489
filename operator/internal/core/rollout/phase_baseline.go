package rollout

import (
	"cmp"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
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
		return emit(checkNoted(status))
	})
}

// awaitBaselineInStatus keeps anything from being written until the status shows that the baseline is done. Otherwise, after a lost
// log, the operator would repair the previous revision, and take a baseline from the new one's pods.
func awaitBaselineInStatus(f Facts) Step {
	shown := f.statusIsCurrent() && !progress.Phase(f.Reported.Phase).Before(progress.PreHooks)
	if f.Head.HasBaseline && !shown {
		return waitFor(ForStatus)
	}
	return Step{}
}

// knownBaselines carries some verdicts over to a new revision. A check that is known to fail is not asked again before the fix,
// and a Job is not run just for a baseline.
func knownBaselines(f Facts) (known []v1.CheckStatus) {
	for _, status := range f.State.Checks {
		isJob := slices.ContainsFunc(f.Head.EarlierChecks, func(c v1.Check) bool { return c.Name == status.Name && c.Job != nil })
		isFailing := status.Verdict == v1.VerdictFailed && status.Target != v1.TargetTrial && !status.Optional
		if isJob || isFailing {
			status.Baseline = cmp.Or(status.Verdict, status.Baseline)
			status.Verdict = ""
			status.Message = ""
			known = append(known, status)
		}
	}
	return known
}
