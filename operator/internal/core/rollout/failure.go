package rollout

import (
	"cmp"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// fail marks the revision as failed. It keeps the first cause.
func fail(f Facts, cause *problem.Problem) Step {
	if f.State.Failure != nil {
		return Step{}
	}
	return emit(failed(f.State, cause))
}

// failWithCause fails the revision over an object, with the cause that its pods give.
func failWithCause(f Facts, reason string, w Wait) Step {
	step := explain(f, w)
	if step.Acts() {
		return step
	}
	return fail(f, problem.New(problem.Terminal, reason, "%s", step.Obstacle))
}

// failIfRefused fails the revision if a step keeps being refused.
func failIfRefused(f Facts, step Step) Step {
	if f.Timers.current.stalls(step.Obstacle.Problem) {
		return step.and(fail(f, step.Obstacle.Problem))
	}
	return step
}

// confirmOverdue is done once an object has blocked the revision for too long. It confirms that with a read from the API server,
// because neither a stale cache nor a failed read may cause a rollback.
func confirmOverdue(f Facts, id object.ID, due time.Time) Step {
	if f.Now.Before(due) {
		return waitUntil(due, Wait{Reason: ForHealth, Object: id})
	}
	confirmation, done := ResultOf(f.Results, Confirm{Object: id})
	if !done {
		return do(Confirm{Object: id})
	}
	return Step{Obstacle: confirmation.Obstacle}
}

// afterFailure rolls back, once, if there is a healthy revision to go to. Otherwise the revision
// stays as it is, and may still recover: uninstalling is never a remedy.
func afterFailure(f Facts, current Step) Step {
	var step Step
	switch {
	case leftLiveAlone(f):
		return current
	case f.State.Healthy != nil && f.Head.Operation != Rollback && f.Addon.Spec.OnFailure != v1.FailureHold:
		step = run(f, RollBack{To: *f.State.Healthy, Lenient: f.Timers.current.unanswered()})
	case hookFailureReported(f):
		step = run(f, CleanHooks{Event: f.Head.HookEvent(f.State.Phase)})
	default:
		return current
	}
	return step.and(current.aside())
}

// leftLiveAlone reports whether the revision has failed before it changed anything, so that the last healthy one still runs.
func leftLiveAlone(f Facts) bool {
	return trialFailed(f.State) && f.Head != nil && f.Head.followsHealthy()
}

// followsHealthy reports whether the revision that stays live until this one is applied is the last healthy one. A nil Base counts as
// revision 0, which is what an adoption found.
func (r *Revision) followsHealthy() bool {
	return r.LastHealthy != nil && *cmp.Or(r.Base, new(int64)) == *r.LastHealthy
}
