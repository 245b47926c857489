package rollout

import (
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/health"
)

// stopMargin is how long after its grace period a pod that has not gone counts as stuck.
const stopMargin = 10 * time.Second

// hold is done once the DaemonSet's controller has seen a template.
func hold(f Facts, c activeCanary, template canary.Template) (canary.Observed, Step) {
	command := HoldDaemonSet{Index: c.index, Template: template}
	held, done := ResultOf(f.Results, command)
	switch {
	case !done:
		return held.Observed, do(command)
	case !held.None():
		return held.Observed, failIfRefused(f, Step{Obstacle: held.Obstacle})
	case held.Template != template:
		return held.Observed, waitForCanary(c, "its controller has yet to see the change")
	}
	return held.Observed, Step{}
}

// replacePod has the old pod on the canary node give way to a new one. Until it has, any pod that is made gets the new template.
// So if the old pod is stuck and another node has got a new one, the old template goes back for as long as it stays.
func replacePod(f Facts, c activeCanary, pods []*health.Pod) Step {
	// Otherwise a second node could get the new pod after a lost log.
	if !f.statusIsCurrent() || !slices.Contains(f.Reported.Canaries, c.CanaryStatus) {
		return waitFor(ForStatus)
	}
	old := c.stoppingPod(pods)
	if old == nil || c.TemplateHash == "" {
		return awaitNewPod(f, c, pods)
	}
	timer, _ := f.Timers.phase.(canaryTimer)
	if due := timer.stopping.reaches(old.GracePeriod+stopMargin, f.Now); f.Now.Before(due) {
		return awaitNewPod(f, c, pods).and(wakeAt(due))
	}
	return spareOtherNodes(f, c, pods).and(waitForCanary(c, "the old pod "+old.Name+" does not stop"))
}

// stoppingPod returns a pod on the canary node that is being deleted, or nil.
func (c activeCanary) stoppingPod(pods []*health.Pod) *health.Pod {
	if i := slices.IndexFunc(pods, func(p *health.Pod) bool { return p.Node == c.Node && p.Deleting }); i >= 0 {
		return pods[i]
	}
	return nil
}

func awaitNewPod(f Facts, c activeCanary, pods []*health.Pod) Step {
	observed, step := hold(f, c, canary.NewTemplate)
	if !step.Done() {
		return step
	}
	for _, pod := range pods {
		isNew := pod.TemplateGeneration == observed.TemplateGeneration
		switch {
		case pod.Deleting:
		case pod.Node == c.Node && isNew:
			c.Pod = pod.Name
			c.TemplateHash = pod.TemplateHash
			return emit(canaryChanged(c, "Node %s has the new pod, %s.", c.Node, pod.Name))
		case pod.Node == c.Node:
			step = step.and(run(f, DeletePod{Index: c.index, Name: pod.Name, UID: pod.UID, Why: "Its node is the canary."}))
		case isNew && c.TemplateHash == "":
			c.TemplateHash = pod.TemplateHash
			return emit(canaryChanged(c, "Pod %s was made from the new template, before node %s had its own.", pod.Name, c.Node))
		}
	}
	return step.and(waitForCanary(c, "the old pod has yet to be replaced"))
}

// spareOtherNodes puts the old template back, and gives the old pod back to any node that got the new one meanwhile.
func spareOtherNodes(f Facts, c activeCanary, pods []*health.Pod) Step {
	if !slices.Contains(f.Reported.Canaries, c.CanaryStatus) {
		return waitFor(ForStatus)
	}
	if _, step := hold(f, c, canary.OldTemplate); !step.Done() {
		return step
	}
	return forEach(pods, func(pod *health.Pod) Step {
		if pod.Node == c.Node || !f.Head.Canaries[c.index].IsStray(pod, c.TemplateHash) {
			return Step{}
		}
		return run(f, DeletePod{Index: c.index, Name: pod.Name, UID: pod.UID, Why: "It has the new template, and its node is not the canary."})
	})
}
