package rollout

import (
	"fmt"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// In the phase Canary, all of a revision is live but its DaemonSets and what they alone mount. One DaemonSet after another gets a new pod
// on one node, which is then watched for a while. Once all have passed, the rest is written. Package canary has the way to take one node.

const defaultCanaryDuration = 30 * time.Second

// The commands of a canary.
type (
	// HoldDaemonSet gives the DaemonSet of one of the newest revision's canaries a template, under OnDelete.
	HoldDaemonSet struct {
		returns[HeldDaemonSet]
		Index    int
		Template canary.Template
	}
	// AwaitWebhooks dry-runs a pod of such a DaemonSet, and fails only for a webhook that the API server cannot call.
	AwaitWebhooks struct {
		returns[Obstacle]
		Index int
	}
	// DeletePod deletes a pod of such a DaemonSet.
	DeletePod struct {
		returns[Obstacle]
		Index          int
		Name, UID, Why string
	}
	// ReadLease starts to watch a node's Lease, and returns its last renewal.
	ReadLease struct {
		returns[NodeLease]
		Node string
	}
	// WithdrawCanaries puts each DaemonSet that is held for a canary back as it was.
	WithdrawCanaries struct{ returns[Obstacle] }
)

// HeldDaemonSet is the result of HoldDaemonSet.
type HeldDaemonSet struct {
	Obstacle
	canary.Observed
}

// NodeLease is the result of ReadLease.
type NodeLease struct {
	Obstacle
	cluster.Renewal
}

// activeCanary is the first of a revision's canaries that has no verdict.
type activeCanary struct {
	v1.CanaryStatus

	index int
	pods  ListPods
}

func hasCanary(f Facts) bool { return len(f.Head.Canaries) > 0 }

func nextCanary(f Facts) (c activeCanary, found bool) {
	for i, plan := range f.Head.Canaries {
		c = activeCanary{CanaryStatus: v1.CanaryStatus{Object: plan.DaemonSet.ObjectRef}, index: i, pods: ListPods{Only: plan.DaemonSet}}
		if known := slices.IndexFunc(f.State.Canaries, func(s v1.CanaryStatus) bool { return s.Object == c.Object }); known >= 0 {
			c.CanaryStatus = f.State.Canaries[known]
		}
		if c.Verdict == "" {
			return c, true
		}
	}
	return activeCanary{}, false
}

// runningCanary returns the canary that has a node, and no verdict yet.
func runningCanary(f Facts) (c activeCanary, running bool) {
	c, found := nextCanary(f)
	return c, found && c.Node != "" && f.State.Phase == progress.Canary
}

// holdsBack reports whether the DaemonSets are to be left out when the revision is applied.
func holdsBack(f Facts) bool {
	_, unfinished := nextCanary(f)
	mayGoOn := !unfinished && f.State.Failure == nil
	return hasCanary(f) && !mayGoOn
}

func runCanaries(f Facts) Step {
	if f.State.Failure != nil {
		return inOrder(f, withdrawCanaries, applyObjects).and(waitFor(ForRetry))
	}
	c, found := nextCanary(f)
	switch {
	case !found:
		return applyObjects(f)
	case isAskedToHurry(f):
		return skipCanary(c, "someone asked to go on without it, with retry --now")
	case f.Addon.Spec.Canary != nil && f.Addon.Spec.Canary.Skip:
		return skipCanary(c, "spec.canary.skip is set")
	}
	// The other objects are repaired meanwhile, but only a canary that has not begun waits for them.
	others := applyObjects(f)
	if c.Node == "" {
		others = others.and(awaitOtherWorkloads(f))
	} else {
		others = others.aside()
	}
	if !others.Done() {
		return others
	}
	return others.and(limitCanary(f, c, runCanary(f, c)))
}

// withdrawCanaries also runs while the addon is suspended, invalid or deleted. OnDelete is Ballast's own doing, and would block a fix by hand.
func withdrawCanaries(f Facts) Step {
	if !mayHoldDaemonSet(f) {
		return Step{}
	}
	step := run(f, WithdrawCanaries{})
	if step.Obstacle.Problem != nil {
		step.Wake = f.Now.Add(LongRetry)
	}
	return step
}

func mayHoldDaemonSet(f Facts) bool {
	switch {
	case f.Head == nil:
		return false
	case len(f.Head.EarlierCanaries) > 0:
		return f.State.Phase.Before(progress.Canary)
	}
	return f.State.Phase == progress.Canary
}

func runCanary(f Facts, c activeCanary) Step {
	nodes, listedNodes := ResultOf(f.Results, ListNodes{})
	pods, listedPods := ResultOf(f.Results, c.pods)
	switch {
	case !listedNodes:
		return do(ListNodes{})
	case !listedPods:
		return do(c.pods)
	case !nodes.None():
		return Step{Obstacle: nodes.Obstacle}
	case !pods.None():
		return Step{Obstacle: pods.Obstacle}
	}
	node := cluster.Find(nodes.Nodes, c.Node)
	switch {
	case node == nil || node.Leaving:
		return chooseNode(f, c, nodes.Nodes, pods.Pods)
	case c.Pod == "":
		return replacePod(f, c, pods.Pods)
	}
	pod := c.findPod(pods.Pods)
	if pod == nil {
		c.Pod = ""
		return emit(canaryChanged(c, "The new pod on node %s has gone, and is made again.", c.Node))
	}
	if step := spareOtherNodes(f, c, pods.Pods); !step.Done() {
		return step
	}
	return watchCanary(f, c, pod)
}

// findPod returns the canary's pod, or nil if that is going or gone.
func (c activeCanary) findPod(pods []*health.Pod) *health.Pod {
	if i := slices.IndexFunc(pods, func(p *health.Pod) bool { return p.Name == c.Pod && !p.Deleting }); i >= 0 {
		return pods[i]
	}
	return nil
}

// watchCanary passes a pod that has been ready for long enough, on a node that is alive and unharmed.
func watchCanary(f Facts, c activeCanary, pod *health.Pod) Step {
	timer, _ := f.Timers.phase.(canaryTimer)
	var cause string
	if pod.Failing != nil {
		cause = ": " + pod.Failing.Cause
	}
	switch {
	case timer.hasBeenReady && pod.Restarts > timer.restarts:
		return fail(f, canaryProblem(c, "its pod "+pod.Name+" restarted"+cause))
	case keepsCrashing(pod) && !f.Now.Before(f.Server.deadline(timer.began, crashLoopLimit)):
		return fail(f, canaryProblem(c, "its pod "+pod.Name+" keeps crashing"+cause))
	case keepsCrashing(pod):
		return waitForCanary(c, "its pod is not ready"+cause).and(wakeAt(f.Server.deadline(timer.began, crashLoopLimit)))
	case !pod.Ready:
		return waitForCanary(c, "its pod is not ready"+cause)
	}
	if end := timer.ready.reaches(canaryDuration(f), f.Now); f.Now.Before(end) {
		return waitUntil(end, Wait{Reason: ForSoak, Detail: fmt.Sprintf("%s on the canary node %s", canaryDuration(f), c.Node)})
	}
	// A dead node looks Ready for 50 seconds, and its pods do too.
	lease, done := ResultOf(f.Results, ReadLease{Node: c.Node})
	switch {
	case !done:
		return do(ReadLease{Node: c.Node})
	case !lease.None():
		return Step{Obstacle: lease.Obstacle}
	case lease.Version != "" && timer.lease.awaited.running():
		return waitForCanary(c, "the node has yet to renew its Lease")
	}
	if step := checkCluster(f); !step.Done() {
		return step
	}
	c.Verdict = v1.VerdictPassed
	passed := progress.CanaryChanged(c.CanaryStatus)
	return emit(newEntry(store.CanaryPassed, passed, "The new pod of %s has passed on node %s.", c.Object, c.Node).about(c.Object))
}

// limitCanary fails a canary that is still waiting for its node or its pod after spec.timeout.
// The Lease is read only once the pod has lasted, which may be much later, so the node gets that time anew to renew it.
func limitCanary(f Facts, c activeCanary, step Step) Step {
	wait := step.Obstacle.Wait
	if step.Acts() || wait.Reason != ForCanary {
		return step
	}
	timer, _ := f.Timers.phase.(canaryTimer)
	since := timer.began
	limit := Timeout(f.Addon)
	switch {
	case timer.lease.awaited.running():
		since = timer.lease.awaited.since
	case timer.hadReadyPod:
		limit += canaryDuration(f)
	}
	if due := f.Server.deadline(since, limit); f.Now.Before(due) {
		return step.and(wakeAt(due))
	}
	return fail(f, canaryProblem(c, fmt.Sprintf("after %s, %s", limit, wait.Cause)))
}

func canaryDuration(f Facts) time.Duration {
	if c := f.Addon.Spec.Canary; c != nil && c.Duration != nil {
		return c.Duration.Duration
	}
	return defaultCanaryDuration
}

func (c activeCanary) String() string {
	if c.Node == "" {
		return fmt.Sprintf("the canary of %s", c.Object)
	}
	return fmt.Sprintf("the canary of %s on node %s", c.Object, c.Node)
}

func waitForCanary(c activeCanary, cause string) Step {
	return waiting(Wait{Reason: ForCanary, Detail: c.String(), Cause: cause})
}

func canaryProblem(c activeCanary, cause string) *problem.Problem {
	return problem.New(problem.Terminal, problem.CanaryFailed, "%s failed, so the other nodes keep their pods: %s", c, cause)
}

func canaryChanged(c activeCanary, format string, args ...any) entry {
	return newEntry(store.Progressed, progress.CanaryChanged(c.CanaryStatus), format, args...).about(c.Object)
}

func skipCanary(c activeCanary, why string) Step {
	skipped := v1.CanaryStatus{Object: c.Object, Verdict: v1.VerdictUnverified, Message: why}
	return emit(newEntry(store.Unverified, progress.CanaryChanged(skipped), "%s gets no canary.", c.Object).about(c.Object).because(why))
}

// needsCopies reports whether a canary's pod may still run. It names its copies until the DaemonSet's rolling update has replaced it.
func needsCopies(f Facts) bool {
	isStopped := f.State.Failure != nil || f.State.Suspended
	isWithdrawn := f.State.Phase == progress.Canary && isStopped
	if f.deleting() || isWithdrawn {
		return false
	}
	return f.State.Phase.Before(progress.Checking)
}

// AllCanaries lists those for which a DaemonSet may be held while this is the newest revision.
func (r *Revision) AllCanaries() []canary.Plan { return slices.Concat(r.EarlierCanaries, r.Canaries) }

// CanaryCopies lists the temporary objects of the revision's canaries.
func (r *Revision) CanaryCopies() (ids []object.ID) {
	for _, plan := range r.Canaries {
		for _, manifest := range plan.Copies {
			ids = append(ids, manifest.ID)
		}
	}
	return ids
}

// HoldsBack reports whether an object is written only once the revision's canaries have passed.
func (r *Revision) HoldsBack(manifest object.Manifest) bool {
	return slices.ContainsFunc(r.Canaries, func(p canary.Plan) bool { return p.Holds(manifest.ObjectRef) })
}
