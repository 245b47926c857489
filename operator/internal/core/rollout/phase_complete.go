package rollout

import (
	"cmp"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// askDuringTurn is short enough for several answers within a critical upgrade's soak.
const askDuringTurn = 3 * time.Second

// watchCompleted follows the health and the checks of a revision that is complete. It never fails the revision.
func watchCompleted(f Facts) Step {
	if openCheckRequest(f) != "" {
		return watchHealth(f)
	}
	return each(f, watchHealth, watchChecks, noteProven, confirmPrune, pruneLate)
}

// noteProven makes a revision the healthy one once it passes its checks, if it did not when it began to prune.
func noteProven(f Facts) Step {
	if f.State.IsHealthy() || f.State.Unhealthy || !passesChecks(f) {
		return Step{}
	}
	return emit(becameHealthy(f.State, progress.Proven{}))
}

// passesChecks reports whether each check that is not optional has a verdict, and none fails.
func passesChecks(f Facts) bool {
	return !slices.ContainsFunc(probes(f), func(p check.Probe) bool {
		status := p.StatusIn(f.State.Checks)
		passes := status.Verdict != "" && !p.Fails(status)
		return !passes && !p.Optional
	})
}

// watchHealth logs that the addon has become unhealthy, or healthy again. Unless it is down, it has some time to recover first.
func watchHealth(f Facts) Step {
	summary := Summarize(f.Health)
	if summary.worst == nil {
		if f.State.Unhealthy && summary.unknown == nil {
			return emit(newEntry(store.Healthy, progress.HealthChanged{}, "Revision %d is healthy again.", f.State.Revision).troubled(f.State))
		}
		return Step{}
	}
	due := f.Timers.unhealthy.reaches(tolerance, f.Now)
	if !f.State.Unhealthy && !summary.worst.Down && f.Now.Before(due) {
		return wakeAt(due)
	}
	step := explain(f, summary.Obstacle().Wait)
	if step.Acts() || f.State.Unhealthy {
		return step.aside()
	}
	why := step.Obstacle.Wait
	return emit(newEntry(store.Unhealthy, progress.HealthChanged{Unhealthy: true}, "%s.", why).about(why.Object.ObjectRef))
}

// looksUnhealthy says whether the timer of an unhealthy addon runs. An object that cannot be read leaves it as it is.
func looksUnhealthy(f Facts) bool {
	summary := Summarize(f.Health)
	switch {
	case f.State.Phase != progress.Complete:
		return false
	case summary.worst != nil:
		return true
	}
	return summary.unknown != nil && f.Timers.unhealthy.running()
}

// whyUnhealthy says what an addon that has been logged as unhealthy is waiting for, if it still is.
func whyUnhealthy(f Facts) (why Obstacle, unhealthy bool) {
	summary := Summarize(f.Health)
	if f.State.Phase != progress.Complete || !f.State.Unhealthy || summary.worst == nil {
		return Obstacle{}, false
	}
	if step := explain(f, summary.Obstacle().Wait); !step.Acts() {
		return step.Obstacle, true
	}
	return summary.Obstacle(), true
}

// healthIsUnknown reports whether an unhealthy addon may have recovered, but for an object that cannot be read.
func healthIsUnknown(f Facts) bool {
	summary := Summarize(f.Health)
	return f.Lost == nil && f.State.Phase == progress.Complete && f.State.Unhealthy && summary.worst == nil && summary.unknown != nil
}

// watchChecks asks the probes that repeat, that have no verdict yet, or that have failed. It waits only for a first verdict.
func watchChecks(f Facts) Step {
	return forEach(probes(f), func(p check.Probe) Step { return watchCheck(f, p) })
}

func watchCheck(f Facts, p check.Probe) Step {
	status := p.StatusIn(f.State.Checks)
	mayRecover := p.Fails(status) && !status.Optional && !p.RunsPods()
	every := repeatInterval(f, p)
	if status.Verdict != "" && every == 0 && !mayRecover {
		return Step{}
	}
	ask := Ask{Probe: p, IfNot: retryInterval(status), Round: Round{Phase: progress.Complete, Request: f.State.Acknowledged.Check}}
	ask.IfRight = every
	if ask.IfNot == askFailedAgain && !mayRecover {
		ask.IfNot = ask.IfRight // Nobody is waiting for it.
	}
	step := judgeAfterRollout(f, ask)
	if status.Verdict != "" {
		return step.aside()
	}
	return step
}

// repeatInterval is zero for a probe that is not repeated. One that has passed is repeated during another addon's critical upgrade, which
// must not break it.
func repeatInterval(f Facts, p check.Probe) (every time.Duration) {
	if p.Every != nil {
		every = p.Every.Duration
	}
	showsHarm := p.Direct() && !p.Optional && p.StatusIn(f.State.Checks).Verdict == v1.VerdictPassed
	if f.OtherHasTurn && showsHarm {
		return min(cmp.Or(every, askDuringTurn), askDuringTurn)
	}
	return every
}

// judgeAfterRollout counts a missing response as a failure only if the target used to answer, since the operator may have
// no route to the pods.
func judgeAfterRollout(f Facts, ask Ask) Step {
	answer, step := latestAnswer(f, ask, Timeout(f.Addon))
	if step.Acts() {
		return step
	}
	var terms check.Terms
	status := ask.Probe.StatusIn(f.State.Checks)
	terms.Answered = status.Verdict == v1.VerdictFailed
	if f.State.HasAnswered(status) {
		terms.Before = v1.VerdictPassed
	}
	return step.and(judge(f, ask.Probe, answer, terms))
}

// failedCheck returns the first check that keeps a complete revision from being Ready.
func failedCheck(f Facts) *problem.Problem {
	if len(f.State.Checks) == 0 || f.Head == nil {
		return nil
	}
	for _, p := range probes(f) {
		if status := p.StatusIn(f.State.Checks); p.Fails(status) && !status.Optional {
			return checkProblem(f, p)
		}
	}
	return nil
}
