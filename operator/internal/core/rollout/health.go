package rollout

import (
	"cmp"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

const (
	// tolerance is how long an addon may be unhealthy, as it is while it scales, or its repairs may fail, before it stops being Ready.
	tolerance = 30 * time.Second
	// explainAfter is how long a revision waits before pods are read to find out why. Quick rollouts then read none.
	explainAfter = 500 * time.Millisecond
	// healthyWeight makes an object that turns healthy outweigh any number of pods.
	healthyWeight = 1 << 24
)

// HealthSummary is the health of some objects.
type HealthSummary struct {
	// worst is the first that is down, or else unhealthy, or else paused. unknown is one that could not be read.
	worst, unknown *ObjectHealth
	progress       health.Progress
}

// Summarize picks the object that says most about some objects' health.
func Summarize(objects []ObjectHealth) (s HealthSummary) {
	for i, o := range objects {
		switch {
		case o.Unknown:
			s.unknown = &objects[i]
		case o.Healthy():
			s.progress.Done += healthyWeight
		default:
			s.progress.Done += o.Progress.Done
			s.progress.Left += o.Progress.Left
			if s.worst == nil || severity(o) > severity(*s.worst) {
				s.worst = &objects[i]
			}
		}
	}
	return s
}

// severity ranks objects that are not healthy.
func severity(o ObjectHealth) int {
	const paused, unhealthy, down = 1, 2, 3
	switch {
	case o.Down:
		return down
	case o.Paused:
		return paused
	}
	return unhealthy
}

// Obstacle is what keeps the objects from being healthy.
func (s HealthSummary) Obstacle() Obstacle {
	switch {
	case s.worst != nil:
		return Obstacle{Wait: Wait{
			Reason: ForHealth, Object: s.worst.ID, Detail: s.worst.Problem, Cause: s.worst.Cause, Progress: s.progress, Paused: s.worst.Paused,
		}}
	case s.unknown != nil:
		return Obstacle{Wait: Wait{Reason: ForRead, Detail: s.unknown.ID.String()}}
	}
	return Obstacle{}
}

// explain returns a wait for an object with the cause that its pods give, if they give one.
func explain(f Facts, w Wait) Step {
	cause, done := ResultOf(f.Results, Explain{Workload: w.Object})
	if !done {
		return do(Explain{Workload: w.Object})
	}
	w.Cause = cmp.Or(cause, w.Cause)
	return waiting(w)
}

// explainOnceSlow adds the cause to a rollout's wait for a workload or a hook, once that has lasted a moment.
func explainOnceSlow(f Facts, step Step) Step {
	if reason := step.Obstacle.Wait.Reason; reason != ForHealth && reason != ForHook {
		return step
	}
	if !f.Timers.podsAwaited.running() {
		return step // While it applies, a revision waits only for CRDs and Namespaces, which have no pods.
	}
	if due := f.Timers.podsAwaited.reaches(explainAfter, f.Now); f.Now.Before(due) {
		return step.and(wakeAt(due))
	}
	explained := explain(f, step.Obstacle.Wait)
	if explained.Acts() {
		return explained
	}
	step.Obstacle.Wait = explained.Obstacle.Wait
	return step
}

// podsAreAwaited reports whether the revision has come to a phase that may wait for pods of its own.
func podsAreAwaited(s progress.State) bool {
	return s.Phase == progress.PreHooks || !s.Phase.Before(progress.Starting)
}
