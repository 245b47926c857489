package rollout

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
)

func hasChecks(f Facts) bool {
	return f.Head.Operation != Rollback && len(probes(f))+len(f.Checks.Cluster) > 0
}

// awaitVerdicts waits for each probe's verdict on the revision, whose objects must stay healthy meanwhile.
func awaitVerdicts(f Facts) Step { return inOrder(f, awaitRollout, runChecks) }

// runChecks gets each probe's verdict, and fails the revision on one that counts.
func runChecks(f Facts) Step {
	return forEach(gatingProbes(f), func(p check.Probe) Step {
		step := runCheck(f, p)
		if step.Acts() {
			return step
		}
		return step.and(failOnCheck(f, p))
	})
}

// runCheck asks a probe that has no verdict, or whose failure may pass. During the soak and after pruning, it goes on asking one that
// can fail the revision.
func runCheck(f Facts, p check.Probe) Step {
	status := p.StatusIn(f.State.Checks)
	ask := Ask{Probe: p, IfNot: retryInterval(status), Round: Round{Request: f.State.Acknowledged.Check}}
	terms := check.Terms{
		Before: status.Baseline, Answered: f.State.HasAnswered(status), Starting: f.State.Phase == progress.Checking, Timeout: Timeout(f.Addon),
	}
	repeats := isRepeated(p, f.State.Phase) && p.Counts(status) && status.Verdict != v1.VerdictUnverified
	if repeats {
		ask.IfRight = askAgain
	}
	if repeats && status.Verdict != "" {
		terms.Before = v1.VerdictPassed
	}
	mayRecover := p.Counts(status) && p.Fails(status) && !p.RunsPods()
	switch {
	case status.Verdict != "" && !repeats && !mayRecover:
		return Step{}
	case openCheckRequest(f) != "":
		return waitForCheck(status) // The request gives the verdicts meanwhile, or two rounds could overrule each other for ever.
	}
	answer, step := latestAnswer(f, ask, Timeout(f.Addon))
	if step.Acts() {
		return step
	}
	return step.and(judge(f, p, answer, terms))
}

func isRepeated(p check.Probe, phase progress.Phase) bool {
	if phase == progress.Soaking {
		return p.Direct()
	}
	return phase == progress.Rechecking
}
