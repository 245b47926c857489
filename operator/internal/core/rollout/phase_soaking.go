package rollout

import (
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
)

func hasSoak(f Facts) bool { return soakTime(f) > 0 }

func soakTime(f Facts) time.Duration {
	if f.Head.Operation == Rollback {
		return 0
	}
	return f.Checks.Soak
}

// soak waits until the revision has been watched for long enough, with no check failed and no pod restarted or turned unready.
func soak(f Facts) Step {
	step := each(f, awaitHealth, runChecks)
	if step.Acts() {
		return step
	}
	listed, done := ResultOf(f.Results, ListPods{})
	if !done {
		return do(ListPods{})
	}
	if !listed.None() {
		return Step{Obstacle: listed.Obstacle, Wake: step.Wake}
	}
	timer, _ := f.Timers.phase.(soakTimer)
	if timer.regression != "" {
		step = step.and(fail(f, problem.New(problem.Terminal, problem.CheckFailed, "pod %s during the soak", timer.regression)))
	}
	if end := timer.since.Add(soakTime(f)); f.Now.Before(end) {
		return step.and(waitUntil(end, Wait{Reason: ForSoak, Detail: soakTime(f).String()}))
	}
	return step
}

// soakTimer says since when a revision's pods have been watched without a break, and how each was last seen.
type soakTimer struct {
	since time.Time
	pods  map[string]*health.Pod
	// regression names a pod that has got worse since the last reconcile, as in "web-1 restarted".
	regression string
}

func (soakTimer) isPhaseTimer() {}

// timeSoak starts the soak again whenever a pod gets worse, the pods cannot be listed, or a failed revision has yet to recover.
func timeSoak(f Facts) phaseTimer {
	last, running := f.Timers.phase.(soakTimer)
	listed, done := ResultOf(f.Results, ListPods{})
	if !done {
		return f.Timers.phase
	}
	if !listed.None() {
		return nil
	}
	timer := soakTimer{since: last.since, pods: map[string]*health.Pod{}}
	for _, pod := range listed.Pods {
		timer.pods[pod.UID] = pod
		if regression := podRegression(last.pods[pod.UID], pod); regression != "" && timer.regression == "" {
			timer.regression = pod.Name + " " + regression
		}
	}
	stillFailing := f.State.Failure != nil && !each(f, awaitHealth, runChecks).Done()
	if !running || timer.regression != "" || stillFailing {
		timer.since = f.Now
	}
	return timer
}

// podRegression says how a pod has got worse since it was last seen, as in "restarted". It is empty if it has not.
func podRegression(last, pod *health.Pod) string {
	switch {
	case last == nil || pod.Deleting:
		return ""
	case pod.Restarts > last.Restarts:
		return "restarted"
	case last.Ready && !pod.Ready:
		return "stopped being ready"
	}
	return ""
}
