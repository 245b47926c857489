package rollout

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

const (
	// standstill is how long a canary waits for other workloads that make no progress. They may be waiting for the new agent.
	standstill = time.Minute
	// mostCandidates bounds the nodes whose pods are read to choose one.
	mostCandidates = 5
)

// ListNeighbours starts to watch the pods on a node, and lists them.
type ListNeighbours struct {
	returns[NeighbourList]
	Node string
}

// NeighbourList is the result of ListNeighbours.
type NeighbourList struct {
	Obstacle

	Pods []*cluster.Neighbour
}

// CanaryNodeSelector returns the labels of the nodes that may go first.
func CanaryNodeSelector(addon *v1.Addon) labels.Set {
	return cmp.Or(addon.Spec.Canary, &v1.Canary{}).NodeSelector
}

// awaitOtherWorkloads lets the revision's Deployments come up first, since an agent may need its own operator. It also lets a DaemonSet
// replace the pod of a canary that has been withdrawn.
func awaitOtherWorkloads(f Facts) Step {
	timer, _ := f.Timers.phase.(canaryTimer)
	end := timer.moved.Add(standstill)
	wait := workloadHealth(f).Obstacle().Wait
	if wait == (Wait{}) || len(f.State.Canaries) > 0 || !f.Now.Before(end) {
		return Step{}
	}
	return waitUntil(end, Wait{Reason: ForCanary, Detail: "the other workloads, before the canary", Cause: wait.String(), Progress: wait.Progress})
}

func workloadHealth(f Facts) HealthSummary {
	return Summarize(workloadsAmong(f.Health))
}

// chooseNode starts a canary, or moves it once if its node goes away.
func chooseNode(f Facts, c activeCanary, nodes []*cluster.Node, pods []*health.Pod) Step {
	if c.LostNode != "" {
		return fail(f, canaryProblem(c, fmt.Sprintf("that node was drained or deleted, as node %s was before it", c.LostNode)))
	}
	candidates := canary.Candidates(nodes, pods, CanaryNodeSelector(f.Addon), f.State.CanaryNode())
	switch {
	case len(candidates) > 0:
	case len(canary.Candidates(nodes, pods, nil, "")) > 0:
		return waitForCanary(c, "no healthy node with its pod matches spec.canary.nodeSelector")
	case c.Node != "":
		return waitForCanary(c, "that node was drained or deleted, and no other is healthy")
	default:
		return skipCanary(c, "none of its nodes is healthy")
	}
	if step := awaitWebhooks(f, c); !step.Done() {
		return step
	}
	if step := turnForCanary(f); !step.Done() {
		return step
	}
	// The hash stays, so that a withdrawal also finds the pod on a node that was drained.
	started := progress.CanaryStarted{Canary: v1.CanaryStatus{Object: c.Object, LostNode: c.Node, TemplateHash: c.TemplateHash}}
	var best canary.Fitness
	for i, node := range candidates[:min(len(candidates), mostCandidates)] {
		listed, done := ResultOf(f.Results, ListNeighbours{Node: node})
		if !done {
			return do(ListNeighbours{Node: node})
		}
		if !listed.None() {
			return Step{Obstacle: listed.Obstacle}
		}
		if fitness, neighbours := canary.Weigh(cluster.Find(nodes, node), listed.Pods, pods); i == 0 || fitness > best {
			best = fitness
			started.Canary.Node = node
			started.Neighbours = neighbours
		}
		if best == canary.Fit {
			break
		}
	}
	e := newEntry(store.CanaryStarted, started, "Trying the new pod of %s on node %s.", c.Object, started.Canary.Node).about(c.Object)
	if c.Node != "" {
		return emit(e.because(fmt.Sprintf("Node %s was drained or deleted.", c.Node)))
	}
	return emit(e.because("So that no other node gets it yet, the DaemonSet goes under OnDelete, and then gets its old template back."))
}

// awaitWebhooks keeps a node from losing its pod while no other can be made. The revision times out for that only if it may be the cause.
func awaitWebhooks(f Facts, c activeCanary) Step {
	step := run(f, AwaitWebhooks{Index: c.index})
	failedBefore := cluster.Probe(cluster.Admission).StatusIn(f.State.Checks).Baseline == v1.VerdictFailed
	if cause := step.Obstacle.Problem; cause != nil && !failedBefore {
		step.Obstacle.Wait = waitForCanary(c, cause.Message).Obstacle.Wait
	}
	return step
}

// canaryTimer measures the waits of the phase Canary.
type canaryTimer struct {
	// done is the most progress that the other workloads have shown, and moved when they last did.
	done  int64
	moved time.Time
	// began is when the canary with this index was first seen at this node. pod is the UID of its pod, which the rest is about.
	index     int
	node, pod string
	began     time.Time
	// stopping runs while a pod on that node is being deleted.
	stopping stopwatch
	// hadReadyPod stays set if the pod is replaced.
	hadReadyPod bool
	// restarts is the pod's count when it was first ready.
	hasBeenReady bool
	restarts     int32
	ready        stopwatch
	lease        leaseTimer
}

func (canaryTimer) isPhaseTimer() {}

func timeCanary(f Facts) phaseTimer {
	t, running := f.Timers.phase.(canaryTimer)
	if done := workloadHealth(f).progress.Done; !running || done > t.done {
		t.done = done
		t.moved = f.Now
	}
	c, found := nextCanary(f)
	if !found || !running || t.index != c.index || t.node != c.Node {
		t = canaryTimer{done: t.done, moved: t.moved, index: c.index, node: c.Node, began: f.Now}
	}
	listed, done := ResultOf(f.Results, c.pods)
	if !found || !done {
		return t
	}
	pod := cmp.Or(c.findPod(listed.Pods), &health.Pod{})
	if listed.None() && pod.UID != t.pod {
		t = canaryTimer{done: t.done, moved: t.moved, index: t.index, node: t.node, began: t.began, hadReadyPod: t.hadReadyPod, pod: pod.UID}
	}
	if listed.None() {
		t.stopping.runWhile(c.stoppingPod(listed.Pods) != nil, f.Now)
	}
	if pod.Ready && !t.hasBeenReady {
		t.hasBeenReady = true
		t.hadReadyPod = true
		t.restarts = pod.Restarts
	}
	t.ready.runWhile(pod.Ready, f.Now)
	if !pod.Ready {
		t.lease = leaseTimer{}
	}
	read, _ := ResultOf(f.Results, ReadLease{Node: c.Node})
	t.lease.see(read.Renewal, f.Now)
	return t
}

// leaseTimer follows the canary node's Lease, which is first read when the pod has been ready for long enough.
type leaseTimer struct {
	last cluster.Renewal
	// awaited runs until the node renews on time. A late renewal may be from a node that the pod has crashed, and that has yet to
	// report the pod's restart.
	awaited stopwatch
}

func (t *leaseTimer) see(renewal cluster.Renewal, now time.Time) {
	if renewal.Version == "" || renewal.Version == t.last.Version {
		return
	}
	t.awaited.runWhile(t.last.Version == "" || renewal.IsLateAfter(t.last), now)
	t.last = renewal
}
