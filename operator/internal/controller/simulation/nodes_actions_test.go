package simulation

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// agentActions are all that can happen to an agent or around it. One that is listed twice happens twice as often.
var agentActions = []func(*agent){
	// Users change the spec.
	(*agent).upgrade, (*agent).upgrade, (*agent).upgrade, (*agent).upgradeIntoCanary, (*agent).upgradeIntoCanary, (*agent).upgradeAll,
	(*agent).changeNote, (*agent).switchOnFailure,
	// Users make requests.
	(*agent).rollBack, (*agent).retry, (*agent).retryNow, (*agent).switchSuspension, (*agent).blinkSuspension,
	(*agent).uninstall, (*agent).recreate,
	// Nodes and their pods come and go.
	(*agent).joinNode, (*agent).joinNode, (*agent).killNode, (*agent).drainNode, (*agent).deleteNode, (*agent).crashTenant,
	// The operator's surroundings break.
	(*agent).switchLag, (*agent).switchFlakiness, (*agent).planCrash, (*agent).planCrash, (*agent).loseAnswer,
	(*agent).startOperator, (*agent).loseLog,
	// Time passes.
	(*agent).pause, (*agent).pause,
}

func (a *agent) act() {
	if a.exists() {
		pick(a.world, agentActions...)(a)
	} else {
		pick(a.world, (*agent).makeAgain, (*agent).upgrade, (*agent).pause, (*agent).startOperator)(a)
	}
	a.moment()
	a.cluster.run(pick(a.world, 0, 0, tick, 2*tick, 10*time.Second))
}

func (a *agent) pause() { a.cluster.run(pick(a.world, 20*time.Second, timeout, 2*timeout)) }

// upgrade gives the agent a spec with at most one flaw.
func (a *agent) upgrade() {
	w := a.world
	next := agentValues{Image: a.unique(good), Mode: pick(w, good, a.unique(good)), MaxUnavailable: pick(w, 0, 0, 2), Note: a.wanted.Note}
	switch w.random.IntN(10) {
	case 0, 1, 2, 3:
		next.Image = a.unique(pick(w, harms...))
	case 4:
		next.Image = a.unique(broken)
	case 5:
		next.Image = pick(w, next.Image, a.wanted.Image)
		next.Mode = a.unique(pick(w, harms...))
	case 6:
		next.Webhook = a.unique(pick(w, dead, dead, good))
	}
	a.forgetWaivers()
	a.change(func(v *agentValues) { *v = next })
}

// forgetWaivers holds the next spec to the promises, if the operator cannot still be at work on the last.
func (a *agent) forgetWaivers() {
	a.watches.deliverAll()
	status := a.status()
	if !a.isPending(v1.RetryAnnotation, status.Acknowledged.Retry) {
		a.hurried = false
	}
	a.troubled = a.isTooUnwell()
}

// upgradeIntoCanary leaves the next action to meet a canary, if the upgrade gets one soon.
func (a *agent) upgradeIntoCanary() {
	a.upgrade()
	for end := a.later(20 * time.Second); a.clock.Now().Before(end) && !isOnDelete(a.get(a.daemonSet)); {
		a.cluster.run(tick)
	}
}

func (a *agent) upgradeAll() {
	for _, each := range a.cluster.agents {
		each.upgrade()
	}
}

func (a *agent) changeNote() { a.change(func(v *agentValues) { v.Note = a.unique("note") }) }

func (a *agent) retry() { a.annotate(v1.RetryAnnotation, a.unique("token")) }

func (a *agent) retryNow() {
	a.hurried = true
	a.excuse(a.newest(), "retry --now")
	a.addon.retryNow()
}

func (a *agent) blinkSuspension() {
	a.switchSuspension()
	a.cluster.run(pick(a.world, 0, tick, 10*time.Second))
	a.switchSuspension()
}

func (a *agent) joinNode() {
	if len(a.cluster.nodes) < 7 {
		a.cluster.addNode()
	}
}

// someNode is as often as not the one that a canary is on.
func (a *agent) someNode() *node {
	if n := a.canaryNode(); n != nil && a.oneIn(2) {
		return n
	}
	return pick(a.world, a.cluster.nodes...)
}

// canaryNode is the one that the status names, or nil.
func (a *agent) canaryNode() *node {
	for _, canary := range slices.Backward(a.status().Canaries) {
		return a.cluster.nodeNamed(canary.Node)
	}
	return nil
}

func (a *agent) killNode() { a.cluster.kill(a.someNode()) }

func (a *agent) drainNode() { a.cluster.drainNode(a.someNode()) }

func (a *agent) deleteNode() {
	if len(a.cluster.nodes) > 3 {
		a.cluster.deleteNode(a.someNode())
	}
}

func (a *agent) crashTenant() { a.cluster.crashTenant(a.someNode()) }

func (w *nodeWorld) crashTenant(n *node) {
	id := tenant(n, w.random.IntN(tenantsPerNode))
	w.logf("%s crashes", id)
	w.crashedUntil[id] = w.later(pick(w.world, 10*time.Second, 10*time.Second, 30*time.Second, time.Minute))
	w.stirred = true
}

func (a *agent) switchLag() {
	a.cluster.lagging = !a.cluster.lagging
	a.logf("the watches are late: %t", a.cluster.lagging)
}

func (a *agent) loseAnswer() { a.loseAnswerAt = a.writes + 1 + a.random.IntN(4) }
