package simulation

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// promptly is how long a node that is not the canary may keep a bad pod.
const promptly = 30 * time.Second

// agentModel is what the simulation knows of an agent by itself. It does not read the waiver that a revision gives itself.
type agentModel struct {
	// excused has the flaws that the manual lets go to every node.
	excused map[string]bool
	// hurried is set from a retry --now until a later spec.
	hurried bool
	// troubled is set if the cluster has been too unwell to judge an upgrade, at any time since the spec last changed.
	troubled bool
	// turnSince is when a critical upgrade began that nothing has disturbed, or is zero.
	turnSince time.Time
	// straySince is since when more nodes have had a bad pod than may.
	straySince time.Time
}

// witness checks each write as it takes effect, and brings the model up to date.
func (a *agent) witness(c change) {
	switch {
	case c.id == a.id:
		if !a.isManaged() || a.status().Failure != nil {
			a.turnSince = time.Time{}
		}
	case c.creates() && revisionOwner(c.next) == a.name:
		r := readRevision(c.next)
		a.witnessStart(r)
		a.revisions[c.id.Name] = r
	case c.deletes() && revisionOwner(c.old) == a.name:
		delete(a.revisions, c.id.Name)
	case a.serving == nil:
	case c.id == a.daemonSet, c.id == a.settings, c.id == a.webhook:
		a.wantInLog(c.id)
		if c.id == a.daemonSet && a.isWithdrawal(c) {
			a.turnSince = time.Time{} // The status may not show the failure for another second.
		}
		if flaws := a.unexcused(a.flawsForAllNodes()); flaws != nil {
			a.failf("it wrote %s, which gives %v to every node", c.id, flaws)
		}
	}
}

// isWithdrawal reports whether a write to the DaemonSet ends a canary without the newest revision's image.
func (a *agent) isWithdrawal(c change) bool {
	return isOnDelete(c.old) && !isOnDelete(c.next) && imageOf(c.next) != imageOf(a.newest().object(a.daemonSet))
}

// flawsForAllNodes lists those that Kubernetes would spread if the operator did no more.
func (a *agent) flawsForAllNodes() []string {
	flaws := flawsAmong(modeOf(a.get(a.settings)))
	if daemonSet := a.get(a.daemonSet); !isOnDelete(daemonSet) {
		flaws = append(flaws, flawsAmong(imageOf(daemonSet), modeOf(a.get(settingsOf(templateOf(daemonSet)))))...)
	}
	return flaws
}

func (a *agent) flawsOf(r *revision) []string {
	return flawsAmong(imageOf(r.object(a.daemonSet)), modeOf(r.object(a.settings)), webhookOf(r.object(a.webhook)))
}

func (a *agent) unexcused(flaws []string) (left []string) {
	for _, flaw := range flaws {
		isUnseen := !a.cluster.hasProbes && slices.Contains([]string{breaksSandbox, breaksRules}, kindOf(flaw))
		if !a.excused[flaw] && !isUnseen {
			left = append(left, flaw)
		}
	}
	return left
}

func (a *agent) excuse(r *revision, why string) {
	for _, flaw := range a.unexcused(a.flawsOf(r)) {
		a.logf("%s is excused: %s", flaw, why)
		a.excused[flaw] = true
	}
}

// witnessStart wants a critical upgrade to wait for any other, unless the manual says that it need not.
func (a *agent) witnessStart(r *revision) {
	a.turnSince = time.Time{}
	if why := a.waiver(); why != "" {
		a.excuse(r, why)
		return
	}
	if r.isRollback() || imageOf(r.object(a.daemonSet)) == imageOf(a.get(a.daemonSet)) {
		return
	}
	for _, other := range a.cluster.agents {
		if other.hasTurn() {
			a.failf("it started revision %d, while %s has the turn", r.Number, other.name)
		}
	}
	if a.isManaged() {
		a.turnSince = a.clock.Now()
	}
}

// hasTurn reports whether an upgrade is under way that cannot have used up its timeout.
func (a *agent) hasTurn() bool {
	hasEnded := a.status().Revision == a.newest().Number && a.status().HealthyRevision != nil && *a.status().HealthyRevision == a.newest().Number
	return a.clock.Since(a.turnSince) < timeout && !hasEnded && !a.says(v1.ConditionStalled)
}

// waiver says why a revision that starts now may skip the turn and the canary, if it may.
func (a *agent) waiver() string {
	status := a.status()
	switch {
	case status.HealthyRevision == nil:
		return "the Addon has had no healthy revision"
	case a.rollbackIsPending():
		return "someone asked for the rollback"
	case a.hurried:
		return "retry --now"
	case a.troubled:
		return "the cluster is broken already"
	case len(a.cluster.schedulable()) == 0:
		return "no node is healthy"
	case a.condition(v1.ConditionAvailable).Status == metav1.ConditionFalse, field.At[int64](a.get(a.daemonSet), "status", "numberReady") == 0:
		return "the addon is down"
	case len(a.flawsForAllNodes()) > 0, status.Failure != nil && status.Failure.Reason == "CheckFailed":
		return "the last revision has harmed the cluster"
	}
	return ""
}

// isTooUnwell reports whether the cluster could not show what a new pod of this agent does. One sick node does not hide that, since a
// second probe goes to another.
func (a *agent) isTooUnwell() bool {
	var well, sick int
	for _, n := range a.cluster.schedulable() {
		_, pod := a.podOn(n)
		own := a.unexcused(a.cluster.flawsOfPod(pod))
		if len(n.flaws) > len(own) || !n.isAlive() && own == nil {
			sick++
		} else {
			well++
		}
	}
	isOthersWebhook := func(other *agent) bool {
		return is(other.liveWebhook(), dead) && (other != a || a.excused[a.liveWebhook()])
	}
	return well < 2 || sick > 1 || slices.ContainsFunc(a.cluster.agents, isOthersWebhook)
}

// checkSpread wants a bad pod on one node during a canary, and on none after it.
func (a *agent) checkSpread() {
	if a.isTooUnwell() {
		a.troubled = true
		a.excuse(a.newest(), "the cluster is broken")
	}
	var harmed []string
	isStuck := a.flaky || a.cluster.lagging || a.cluster.hasDeadWebhook()
	for _, n := range a.cluster.nodes {
		_, pod := a.podOn(n)
		if n.isAlive() && !isDeleting(pod) && a.unexcused(a.cluster.flawsOfPod(pod)) != nil {
			harmed = append(harmed, n.name)
		}
	}
	allowed := 0
	if isOnDelete(a.get(a.daemonSet)) && !a.endangersNewNodes() {
		allowed = 1
	}
	switch {
	case len(harmed) <= allowed, isStuck:
		a.straySince = time.Time{}
	case a.straySince.IsZero():
		a.straySince = a.clock.Now()
	case a.clock.Since(a.straySince) > promptly:
		a.failf("%v keep a bad pod, and the DaemonSet has the image %s under %s", harmed, imageOf(a.get(a.daemonSet)), strategyOf(a.get(a.daemonSet)))
	}
}

// endangersNewNodes reports whether a node that joins would get a bad image, though no old pod is still being waited for.
func (a *agent) endangersNewNodes() bool {
	neverStops := func(n *node) bool {
		_, pod := a.podOn(n)
		return !n.isAlive() && isDeleting(pod)
	}
	return a.unexcused(flawsAmong(imageOf(a.get(a.daemonSet)))) != nil && !slices.ContainsFunc(a.cluster.nodes, neverStops)
}

// settle ends the faults, mends the nodes, and wants each agent to come to rest.
func (w *nodeWorld) settle() {
	w.logf("the faults end")
	w.faults = faults{}
	w.lagging = false
	// An agent that waits for its turn may kill another node.
	for range 2 + 2*len(w.agents) {
		w.mendNodes()
		w.run(2 * timeout)
	}
	w.checkLog()
	for _, a := range w.agents {
		a.checkAtRest()
	}
	w.checkQuiet()
}

func (w *nodeWorld) mendNodes() {
	for _, n := range slices.Clone(w.nodes) {
		switch {
		case w.isDrained(n):
			w.deleteNode(n)
			w.addNode()
		case !n.isAlive():
			w.reboot(n)
		}
	}
}

// isStillJudged reports whether a revision that has failed stays live. Its checks go on, since it may recover.
func (a *agent) isStillJudged() bool {
	status := a.status()
	return a.isManaged() && status.Failure != nil && status.Failure.Reason != "CanaryFailed"
}

func (a *agent) checkAtRest() {
	daemonSet := a.get(a.daemonSet)
	if isOnDelete(daemonSet) || field.At[string](daemonSet, "metadata", "annotations", "ballast.sh/canary") != "" {
		a.failf("its DaemonSet is left in a canary: %s", a.standing())
	}
	// The canary's pod needs its copies until the rolling update has come to it.
	isHalfway := a.isStillJudged() || a.exists() && a.resource().Suspended()
	for _, id := range a.listWhere(func(id object.ID) bool { return labelOf(a.get(id)) == a.name }) {
		isProbe := strings.Contains(id.Name, "-probe-")
		if isProbe && !a.isStillJudged() || strings.Contains(id.Name, "-canary-") && !isHalfway {
			a.failf("it has left %s behind: %s", id, a.standing())
		}
	}
	mayRollBack := a.isManaged() && a.spec.OnFailure != v1.FailureHold
	switch {
	case a.exists() && !a.installed() && !a.resource().Suspended():
		a.failf("it is still being deleted: %s", a.standing())
	case mayRollBack && a.unexcused(flawsAmong(a.liveWebhook())) != nil && a.reason() != "RolledBack":
		a.failf("its dead webhook stays: %s", a.standing())
	case a.isManaged() && a.reason() == "Progressing" && !a.isTooUnwell():
		a.failf("it does not come to rest: %s", a.standing())
	}
}

// checkQuiet wants an agent at rest to cost no requests, and a restart no writes.
func (w *nodeWorld) checkQuiet() {
	quiet := slices.DeleteFunc(slices.Clone(w.agents), func(a *agent) bool { return a.isStillJudged() || a.isTooUnwell() })
	for _, a := range quiet {
		a.requests = 0
	}
	w.run(time.Minute)
	for _, a := range quiet {
		if a.requests > 0 {
			a.failf("at rest it makes %d requests: %s", a.requests, a.standing())
		}
		a.ownWrites = 0
	}
	w.startOperator()
	w.run(time.Minute)
	for _, a := range quiet {
		if a.ownWrites > 0 {
			a.failf("a restart makes %d writes: %s", a.ownWrites, a.standing())
		}
	}
}

// checkWayOut wants good specs to mend the cluster, whatever came before.
func (w *nodeWorld) checkWayOut() {
	w.logf("every spec is put right")
	w.resumeAll()
	w.run(10 * time.Second)
	for _, a := range w.agents {
		a.forgetWaivers()
		a.change(func(v *agentValues) { *v = agentValues{Image: good + "-last", Mode: good + "-last"} })
		a.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
	}
	w.runUntil(30*time.Minute, "every agent is Ready", func() bool {
		if w.clock.Now().Second() < int(tick.Seconds()) {
			w.mendNodes()
			w.retryTheTroubled()
		}
		return !slices.ContainsFunc(w.agents, func(a *agent) bool { return !a.isUpToDate() })
	})
	w.run(tick)
	for _, a := range w.agents {
		a.checkAtRest()
	}
}

// retryTheTroubled does what the manual says of a good revision that has failed because the cluster was broken under it.
func (w *nodeWorld) retryTheTroubled() {
	for _, a := range w.agents {
		isGood := len(a.flawsOf(a.newest())) == 0
		if a.troubled && a.status().Failure != nil && isGood && !w.hasDeadWebhook() {
			a.retryNow()
		}
	}
}
