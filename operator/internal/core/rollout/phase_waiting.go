package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// failedRuleLimit is how long an object may be failed by spec.healthCheckExprs. At first, its status may be the last revision's.
const failedRuleLimit = 10 * time.Second

// awaitRollout waits for every object to be healthy, and meanwhile looks out for wrong answers.
func awaitRollout(f Facts) Step {
	step := awaitHealth(f)
	if step.Done() || step.Acts() {
		return step
	}
	return step.and(watchAnswers(f))
}

func awaitHealth(f Facts) Step {
	return each(f, noteFinishedJobs, checkRules).and(Step{Obstacle: Summarize(f.Health).Obstacle()})
}

// noteFinishedJobs logs the outcome of each Job with a TTL, and fails the revision if any Job has failed.
func noteFinishedJobs(f Facts) Step {
	return forEach(f.Health, func(o ObjectHealth) Step {
		ended := o.Healthy() || o.Failed
		if !o.IsJob() || o.Unknown || !ended {
			return Step{}
		}
		if noted, _ := f.Head.JobOutcome(o.ObjectRef, f.State); !noted && f.Head.Expires(o.ObjectRef) {
			finished := progress.JobFinished{Object: o.ObjectRef, Failed: o.Failed}
			return emit(newEntry(store.Progressed, finished, "%s has finished.", o.ObjectRef).about(o.ObjectRef))
		}
		if !o.Failed || f.State.Failure != nil {
			return Step{}
		}
		return failWithCause(f, problem.JobFailed, Summarize([]ObjectHealth{o}).Obstacle().Wait)
	})
}

// checkRules fails a revision in which an object stays failed by spec.healthCheckExprs.
func checkRules(f Facts) Step {
	i := failedByRule(f)
	if i < 0 {
		return Step{}
	}
	due := f.Server.deadline(f.Timers.failedRule.since, failedRuleLimit)
	if step := confirmOverdue(f, f.Health[i].ID, due); !step.Done() {
		return step.aside()
	}
	return fail(f, problem.New(problem.Terminal, problem.CheckFailed, "%s", Summarize(f.Health[i:i+1]).Obstacle()))
}

// failedByRule returns the index of an object that may come to fail the revision by spec.healthCheckExprs, or -1.
func failedByRule(f Facts) int {
	if f.State.Failure != nil || f.State.Phase.Before(progress.Waiting) {
		return -1
	}
	return slices.IndexFunc(f.Health, func(o ObjectHealth) bool { return o.FailedRule })
}

// watchAnswers fails a revision whose pods give wrong answers, without waiting for all of them to be replaced.
// Silence does not count yet, since an old pod may lack a new port, and nor do stray answers from pods that come and go.
func watchAnswers(f Facts) Step {
	return forEach(rolloutProbes(f), func(p check.Probe) Step {
		answer, step := askDuringRollout(f, p)
		if step.Acts() || answer.Outcome != check.Wrong {
			return step
		}
		return judge(f, p, answer.Alone(), check.Terms{Before: v1.VerdictPassed}).and(failOnCheck(f, p)).aside()
	})
}

// rolloutProbes are those whose wrong answers count while the pods are being replaced.
func rolloutProbes(f Facts) []check.Probe {
	if f.State.Failure != nil {
		return nil
	}
	return slices.DeleteFunc(gatingProbes(f), func(p check.Probe) bool {
		return !p.Direct() || p.StatusIn(f.State.Checks).Baseline != v1.VerdictPassed
	})
}

func askDuringRollout(f Facts, p check.Probe) (check.Answer, Step) {
	return latestAnswer(f, Ask{Probe: p, IfRight: askAgain, IfNot: askAgain, Round: Round{RollingOut: true}}, Timeout(f.Addon))
}
