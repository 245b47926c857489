package rollout

import (
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// A pod may crash a few times while it waits for another part of its addon, so it takes both of these to fail an upgrade.
const (
	crashLoopRestarts = 3
	crashLoopLimit    = 90 * time.Second
)

// checkCrashLoop fails an upgrade whose new pods keep crashing, without waiting for spec.timeout.
func checkCrashLoop(f Facts, o Obstacle) Step {
	isUpgrade := f.State.Healthy != nil && f.Head.Operation != Rollback
	if !isUpgrade || f.State.Phase != progress.Waiting || o.Wait.Reason != ForHealth || stopsDeadline(o) {
		return Step{}
	}
	due := f.Server.deadline(lastProgress(f, o).at, crashLoopLimit)
	if f.Now.Before(due) {
		return wakeAt(due)
	}
	return forEach(f.Health, func(workload ObjectHealth) Step {
		if !workload.IsWorkload() || workload.Healthy() || slices.Contains(f.Head.ShortOfPods, workload.UID) {
			return Step{}
		}
		listed, done := ResultOf(f.Results, ListPods{Only: workload.ID})
		if !done {
			return do(ListPods{Only: workload.ID})
		}
		if !slices.ContainsFunc(listed.Pods, keepsCrashing) {
			return Step{}
		}
		if step := confirmOverdue(f, workload.ID, due); !step.Done() {
			return step.aside()
		}
		return failWithCause(f, problem.CrashLoop, Wait{Reason: ForHealth, Object: workload.ID, Detail: "has a new pod that keeps crashing"})
	})
}

func keepsCrashing(pod *health.Pod) bool {
	return pod.NeverReady && pod.Restarts >= crashLoopRestarts && !pod.Deleting
}
