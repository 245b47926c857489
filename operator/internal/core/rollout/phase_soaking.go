package rollout

import (
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// In the phase Soaking, a revision that is healthy and has passed its checks is watched for a while before it counts as good.
// Each decision first calls timeSoak, which compares the pods with how they were last seen. It then calls soak, which acts on that.

func hasSoak(f Facts) bool { return soakTime(f) > 0 }

// soakTime comes from spec.soak, or else from the chart's annotations. A rollback has none, since nothing may delay the way back.
func soakTime(f Facts) time.Duration {
	if f.Head.Operation == Rollback {
		return 0
	}
	return f.Checks.Soak
}

// soak waits until the revision has been watched for long enough, with no check failed and no pod restarted or turned unready.
// The phase ends when it returns a step with nothing to do and nothing in the way.
func soak(f Facts) Step {
	// As in the earlier phases, the objects must be healthy. The dns and http checks are repeated, and one that fails fails the revision.
	step := each(f, awaitHealth, runChecks)
	if step.Acts() {
		return step
	}
	listed, done := ResultOf(f.Results, ListPods{})
	if !done {
		return do(ListPods{}) // The controller lists them, and asks again with the result among the facts.
	}
	if !listed.None() {
		return Step{Obstacle: listed.Obstacle, Wake: step.Wake} // The pods could not be listed.
	}
	timer, _ := f.Timers.phase.(soakTimer)
	if timer.regression != "" {
		// A revision fails only once. If it is not rolled back, it stays here, and a whole soak without trouble lets it recover.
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
// A pod that is still starting on a new node does not count, and nor does one whose node is lost.
func podRegression(last, pod *health.Pod) string {
	switch {
	case last == nil || last.NeverReady || pod.Deleting:
		return ""
	case pod.Restarts > last.Restarts:
		return "restarted"
	case last.Ready && !pod.Ready && !pod.ContainersReady:
		return "stopped being ready"
	}
	return ""
}
