package rollout

import (
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

const defaultTimeout = 5 * time.Minute

// Timeout is an Addon's spec.timeout, or its default.
func Timeout(addon *v1.Addon) time.Duration {
	if timeout := addon.Spec.Timeout; timeout != nil && timeout.Duration > 0 {
		return timeout.Duration
	}
	return defaultTimeout
}

// checkDeadline fails a revision that has waited for an object, and made no progress, for its timeout.
func checkDeadline(f Facts, o Obstacle) Step {
	if stopsDeadline(o) || o.Wait.Object == (object.ID{}) {
		return Step{}
	}
	timeout := Timeout(f.Addon)
	due := f.Server.deadline(lastProgress(f, o).at, timeout)
	if step := confirmOverdue(f, o.Wait.Object, due); !step.Done() {
		return step.aside()
	}
	return fail(f, problem.New(problem.Terminal, problem.TimedOut, "the rollout made no progress for %s: %s", timeout, o))
}

// stopsDeadline reports whether a wait does not count towards the timeout.
func stopsDeadline(o Obstacle) bool {
	if o.Problem != nil && o.Problem.ReadFailed {
		return true
	}
	return o.Wait.Paused || o.Wait.Reason == ForCheck || o.Wait.Reason == ForSoak
}

// progressMark is the furthest that a revision has come, and when it got there.
type progressMark struct {
	phase     progress.Phase
	hooksDone int
	best      health.Progress
	at        time.Time
}

// lastProgress brings the mark up to date with what the revision waits for now.
func lastProgress(f Facts, o Obstacle) progressMark {
	mark := f.Timers.progress
	now := o.Wait.Progress
	confirmation, _ := ResultOf(f.Results, Confirm{Object: o.Wait.Object})
	switch {
	case stopsDeadline(o):
		return progressMark{}
	case o.Wait.Object == (object.ID{}):
	case mark.phase != f.State.Phase, mark.hooksDone != len(f.State.HooksDone):
		return progressMark{phase: f.State.Phase, hooksDone: len(f.State.HooksDone), best: now, at: f.Now}
	case now.Done > mark.best.Done, now.Left < mark.best.Left, confirmation.Blameless:
		mark.best = health.Progress{Done: max(now.Done, mark.best.Done), Left: min(now.Left, mark.best.Left)}
		mark.at = f.Now
	}
	return mark
}
