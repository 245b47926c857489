package rollout

import (
	"cmp"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
)

// heldUpAfter is how long a revision may be under way before its checks are asked on the side. Quick rollouts then ask nothing more.
const heldUpAfter = 10 * time.Second

func isUnderWay(s progress.State) bool {
	return progress.Baseline.Before(s.Phase) && s.Phase.Before(progress.Complete)
}

// watchLiveChecks asks each check that the revision's phase does not ask, if it repeats or if the addon needs its answer to be Available.
func watchLiveChecks(f Facts, current Obstacle) Step {
	isHeldUp := current.Wait.Reason == ForSuspended || current.Wait.Reason == ForTurn
	stopped := f.State.Suspended || f.State.Failure != nil || isHeldUp || awaitsFixedSpec(f)
	// While pods are being replaced or are starting, it is for the phases to say what a wrong answer means.
	replacingPods := !stopped && !f.State.Phase.Before(progress.Applying) && f.State.Phase.Before(progress.Soaking)
	due := f.Timers.underWay.reaches(heldUpAfter, f.Now)
	return forEach(liveProbes(f), func(p check.Probe) Step {
		status := p.StatusIn(f.State.Checks)
		failing := cmp.Or(status.Verdict, status.Baseline) == v1.VerdictFailed
		awaited := status.Verdict == "" && awaitsVerdicts(f.State.Availability)
		repeats := p.Every != nil && !replacingPods
		switch {
		case !failing && !awaited && !repeats, isLeftToPhase(f, p):
			return Step{}
		case !stopped && isUnderWay(f.State) && f.Now.Before(due):
			return wakeAt(due)
		case replacingPods:
			return watchRecovery(f, p)
		}
		return watchCheck(f, p)
	})
}

// isLeftToPhase keeps two rounds of one probe from overruling each other.
func isLeftToPhase(f Facts, p check.Probe) bool {
	switch {
	case f.Spec.Invalid != nil:
		return true // The fault may be in the check.
	case f.State.Suspended, awaitsFixedSpec(f):
		return false
	case f.State.Phase == progress.Baseline, openCheckRequest(f) != "":
		return true
	}
	round := Round{Revision: f.State.Revision, Phase: f.State.Phase, Request: f.State.Acknowledged.Check}
	for command := range f.Results.byCommand {
		if ask, ok := command.(Ask); ok && ask.Probe == p && ask.Round == round {
			return f.State.Phase.Judges()
		}
	}
	return false
}

// watchRecovery takes only right answers.
func watchRecovery(f Facts, p check.Probe) Step {
	if p.Optional {
		return Step{}
	}
	ask := Ask{Probe: p, IfRight: askAgain, IfNot: askAgain, Round: Round{Phase: progress.Complete}}
	answer, step := latestAnswer(f, ask, Timeout(f.Addon))
	if step.Acts() || answer.Outcome != check.Right {
		return step
	}
	return judge(f, p, answer, check.Terms{})
}
