package rollout

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Some post-hooks need the new pods, and some pods need a post-hook, such as a migration. Nothing in a chart says which it is.
// So the hooks wait for the pods for as long as those are getting anywhere.

func hasPodsToStart(f Facts) bool {
	return hasPostHooks(f) && slices.ContainsFunc(f.Head.Objects, object.Manifest.IsWorkload)
}

// standstillLimit is a minute by default. It grows with spec.timeout for pods that are slow to start, and always ends well before that.
func standstillLimit(addon *v1.Addon) time.Duration {
	timeout := Timeout(addon)
	return max(timeout/5, min(time.Minute, timeout/2))
}

// awaitPods waits until the workloads are healthy, or have stood still.
func awaitPods(f Facts) Step {
	workloads := workloadsAmong(f.Health)
	obstacle := Summarize(workloads).Obstacle()
	if obstacle.Wait.Reason != ForHealth || stopsDeadline(obstacle) {
		return Step{Obstacle: obstacle}
	}
	due := f.Server.deadline(lastProgress(f, obstacle).at, standstillLimit(f.Addon))
	// An outage may be for want of a hook, and would fail the revision long before that.
	if !f.Now.Before(due) || slices.ContainsFunc(workloads, f.Head.hasLostPods) {
		return Step{}
	}
	wrong, asked := findWrongAnswer(f)
	if wrong {
		return Step{}
	}
	return waitUntil(due, obstacle.Wait).and(asked)
}

// findWrongAnswer ends the wait before a check can fail the revision for want of a hook, such as one that gives a webhook its CA bundle.
// If the hooks are no cure, the sooner they have run, the sooner the rollout is stopped.
func findWrongAnswer(f Facts) (wrong bool, step Step) {
	for _, p := range rolloutProbes(f) {
		answer, asked := askDuringRollout(f, p)
		step = step.and(asked.aside())
		wrong = wrong || answer.Outcome == check.Wrong
	}
	for _, p := range f.Checks.Cluster {
		needsBundle := p.Name == cluster.Admission || p.Name == cluster.APIs
		if needsBundle && p.StatusIn(f.State.Checks).Baseline == v1.VerdictPassed {
			asked := followClusterCheck(f, p)
			step = step.and(asked.aside())
			wrong = wrong || asked.Obstacle.Wait.Cause != ""
		}
	}
	return wrong && !step.Acts(), step
}
