package rollout

import (
	"fmt"
	"time"

	"ballast.sh/ballast/store/progress"
)

// An object moves between Addons when one drops it and another, with spec.adopt, takes it. So nothing is pruned or uninstalled
// until every such Addon has rendered its spec, and each renders its spec even while it may not start a revision.

// awaitAdopters also reports whether the wait has lasted longer than patience. No watch tells of a render, so it polls, ever more slowly.
func awaitAdopters(f Facts, patience time.Duration) (step Step, overdue bool) {
	step = run(f, AwaitAdopters{})
	if step.Obstacle.Wait.Reason != ForAdopters {
		return step, false
	}
	since := f.Timers.adopters.since
	due := since.Add(patience)
	if !f.Now.Before(due) {
		return step, true
	}
	interval := min(max(ShortRetry, f.Now.Sub(since)/4), LongRetry)
	step.Wake = Earliest(due, f.Now.Add(interval))
	return step, false
}

// adoptersAreAwaited says whether the timer of that wait runs. A failed read leaves it as it is.
func adoptersAreAwaited(f Facts) bool {
	o, done := ResultOf(f.Results, AwaitAdopters{})
	switch {
	case f.State.Phase == progress.Complete && !f.deleted():
		return false // A postponed prune waits for as long as it takes.
	case !done, o.Problem != nil:
		return f.Timers.adopters.running()
	}
	return !o.None()
}

// draftToAdopt renders the spec of an Addon with spec.adopt, if this reconcile has not done so for its next revision.
// It does the same for one that waits for such an Addon, to show which objects it lets go of.
func draftToAdopt(f Facts) Step {
	takesPart := f.Addon.Spec.Adopt || awaitsAdopter(f)
	if !takesPart || f.deleted() || f.Spec.Problem != nil {
		return Step{}
	}
	source, wanted := sourceOf(f)
	if !wanted || !source.ReadsSpec() {
		return Step{}
	}
	build := Build{Source: source, Again: f.Timers.next.isDue(f.Now)}
	if f.Results.has(build) || f.Results.has(early(build)) {
		return Step{}
	}
	build = Build{Source: source, Again: f.Timers.adoption.isDue(f.Now), Early: true, ToAdopt: true}
	built, done := ResultOf(f.Results, build)
	if !done {
		return do(build)
	}
	return Step{Obstacle: built.Obstacle}
}

func unrendered(adopter string) string {
	return fmt.Sprintf("Addon %s has spec.adopt and has not rendered its chart, so it is not known which objects it takes.", adopter)
}
