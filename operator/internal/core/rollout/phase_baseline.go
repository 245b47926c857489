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

func askBaselines(f Facts) Step { return each(f, askBaseline, askClusterBaseline) }

// askBaseline gets each probe's verdict on what runs, before anything is written. That tells a broken revision from a check that was
// failing already, and a pod that does not answer from a pod network that the operator cannot reach.
func askBaseline(f Facts) Step {
	return forEach(probes(f), func(p check.Probe) Step {
		if p.RunsPods() {
			return Step{}
		}
		if hasBaseline(f, p) {
			return confirmFailedBaseline(f, p)
		}
		status := p.StatusIn(nil)
		var step Step
		status.Baseline, step = baselineOf(f, p)
		if !step.Done() {
			return step
		}
		return emit(checkNoted(status))
	})
}

// hasBaseline is false of a probe that has only been asked during a suspension, when the pods may have been edited by hand.
func hasBaseline(f Facts, p check.Probe) bool {
	status := p.StatusIn(f.State.Checks)
	onlyVerdict := status.Baseline == "" && status.Verdict != ""
	return slices.ContainsFunc(f.State.Checks, p.Is) && !onlyVerdict
}

// confirmFailedBaseline asks once more a probe whose failure was carried over, since what runs may have recovered a moment ago.
// As in any recovery, that takes several right answers. The first that is not right ends the wait.
func confirmFailedBaseline(f Facts, p check.Probe) Step {
	status := p.StatusIn(f.State.Checks)
	if status.Baseline != v1.VerdictFailed {
		return Step{}
	}
	answer, step := latestAnswer(f, Ask{Probe: p, IfRight: askAgain}, min(Timeout(f.Addon), baselineLimit))
	switch {
	case step.Acts():
		return step
	case answer.Outcome == check.Pending:
		return step.and(waitForCheck(status))
	case answer.Outcome != check.Right || answer.InDoubt():
		return Step{}
	case p.Judge(answer, check.Terms{Recovering: true}) == "":
		return waitForCheck(status)
	}
	status.Baseline = v1.VerdictPassed
	return emit(checkNoted(status))
}

// baselineOf returns no verdict for a probe that cannot be asked.
func baselineOf(f Facts, p check.Probe) (v1.Verdict, Step) {
	status := p.StatusIn(nil)
	terms := check.Terms{Hurried: true}
	switch answered := f.State.HasAnswered(status); {
	case answered && p.Inherited && !f.Head.followsHealthy():
		return v1.VerdictPassed, Step{} // What runs is not the healthy revision, so it is not asked.
	case answered:
		terms.Before = v1.VerdictPassed
	case p.Inherited:
		terms.Before = v1.VerdictUnverified
	}
	answer, step := latestAnswer(f, Ask{Probe: p, IfNot: askAgain}, min(Timeout(f.Addon), baselineLimit))
	switch {
	case step.Acts(), answer.Outcome == check.CannotAsk:
		return "", step
	case answer.Outcome == check.NoPods && f.State.Availability.Lost():
		return v1.VerdictFailed, Step{}
	}
	verdict := p.Judge(answer, terms)
	if verdict == "" {
		return "", step.and(waitForCheck(status))
	}
	return verdict, Step{}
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

// knownBaselines carries some of the last revision's results over to a new one.
func knownBaselines(f Facts) (known []v1.CheckStatus) {
	for _, status := range f.State.Checks {
		if baseline := knownBaseline(f, status); baseline != "" && status.Target != v1.TargetTrial {
			status.Baseline = baseline
			status.Verdict = ""
			status.Message = ""
			known = append(known, status)
		}
	}
	return known
}

func knownBaseline(f Facts, last v1.CheckStatus) v1.Verdict {
	healthyRuns := f.Head.followsHealthy() && !f.State.Phase.Applies()
	isJob := slices.ContainsFunc(f.Head.EarlierChecks, func(c v1.Check) bool { return c.Name == last.Name && c.Job != nil })
	isFix := f.Head.Critical != nil && f.Head.Critical.Waiver.SkipsCanary()
	mayCarryOver := !healthyRuns && !isFix && last.Baseline == v1.VerdictPassed
	switch {
	case last.Target == v1.TargetCluster && !mayCarryOver:
		return ""
	case !healthyRuns && last.Baseline == v1.VerdictPassed:
		return v1.VerdictPassed // A revision that has broken the check must not excuse the next one.
	case f.State.Phase.Applies() && last.Baseline == "" && f.State.HasAnswered(last):
		return v1.VerdictPassed // Nor must one that still runs because its rollback is held up. A rollback has no baseline of its own.
	case last.Verdict == v1.VerdictFailed && !last.Optional:
		return v1.VerdictFailed // The fix does not wait for it to fail again.
	case !healthyRuns, isJob:
		return cmp.Or(last.Verdict, last.Baseline) // Only the healthy revision is asked, and a Job is not run just for a baseline.
	}
	return ""
}
