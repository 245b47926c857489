package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func withCanary(settings string) addonEdit {
	return func(a *v1.Addon) {
		withSpec("canary: null")(a)
		withSpec("canary: " + settings)(a)
	}
}

// waitOtherCanary waits until a second node has had this version, and returns that node.
func (c *agentCluster) waitOtherCanary(version string) string {
	c.t.Helper()
	c.hurry(func() {
		c.eventually("a second canary node", func() error {
			if reached := c.pods.reached(version); len(reached) != 2 {
				return fmt.Errorf("%s has reached %v", version, reached)
			}
			return nil
		})
	})
	return c.pods.reached(version)[1]
}

func TestACanaryFollowsItsAddon(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3, withProbes)
	c.install(agentChart(), withName("agent"))

	c.step("its selector matches no node, and then one", func(c *agentCluster) {
		agent := c.addon("agent")
		began := c.settle()
		agent.update(agentValues("selected"), withCanary("{nodeSelector: {pool: spare}}"))
		c.hurry(func() { c.addonctlWait("agent").wantCode(1).wantOutput("nodeSelector", "pool=spare") })
		c.pass(30 * time.Second)
		wantSame(c.harness, "how often it stalled", len(agent.history(store.Stalled)), 1)
		c.wantEmpty("writes to the addon's objects", c.objectWrites(began))

		c.object("Node", "node-2").patch("user", "metadata: {labels: {pool: spare}}")
		c.addonctl("retry", "agent").wantCode(0)
		c.wantUpgraded("agent")
		c.waitRuns("agent", "selected")
		wantSame(c.harness, "the first node", c.pods.reached("selected")[0], "node-2")
	})

	c.step("the spec changes", func(c *agentCluster) {
		c.addon("agent").update(agentValues("dropped"), withCanary("null"))
		c.waitCanary("dropped")
		c.addon("agent").update(agentValues("wanted"))
		c.wantUpgraded("agent")
		c.waitRuns("agent", "wanted")
		wantSame(c.harness, "how many nodes the dropped version reached", len(c.pods.reached("dropped")), 1)
	})

	c.step("the spec goes back", func(c *agentCluster) {
		c.addon("agent").update(agentValues("regretted"))
		c.waitCanary("regretted")
		c.addon("agent").update(agentValues("wanted"))
		c.wantUpgraded("agent")
		c.waitRuns("agent", "wanted")
		wantSame(c.harness, "how many nodes the regretted version reached", len(c.pods.reached("regretted")), 1)
	})

	c.step("it is suspended", func(c *agentCluster) {
		c.addon("agent").update(agentValues("resumed"))
		c.waitCanary("resumed")
		c.addonctl("suspend", "agent").wantCode(0)
		c.pass(time.Minute)
		wantSame(c.harness, "how many nodes it reached while suspended", len(c.pods.reached("resumed")), 1)
		c.addonctl("resume", "agent").wantCode(0)
		c.wantUpgraded("agent")
		c.waitRuns("agent", "resumed")
	})

	c.step("it is deleted, and its objects stay", func(c *agentCluster) {
		c.addon("agent").update(agentValues("orphaned"), withSpec("deletionPolicy: Orphan"))
		c.waitCanary("orphaned")
		c.addon("agent").delete()
		c.addon("agent").waitGone()
		c.waitRuns("agent", "resumed")
	})
}

func TestACanaryLeavesThePodsThatItDidNotMake(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3)
	// The ConfigMap cannot be held back, and the DaemonSet's template stays the same.
	const mount = "volumes: [{name: conf, configMap: {name: shared}}]"
	agent := c.install(chartOf(
		chartConfigMap("shared", "version: '{{ .Values.version }}'"),
		workload{kind: "DaemonSet", name: "agent", pod: mount}.yaml(),
		workload{name: "controller", pod: mount}.yaml(),
	), withName("agent"), agentValues("first"))
	before := c.podNames("app=agent")

	agent.update(agentValues("second"))
	c.wantUpgraded("agent")
	c.object("ConfigMap", "shared").wantField(".data.version", "second")
	wantSame(c.harness, "the pods", c.podNames("app=agent"), before)
}

func TestACanaryOutlivesOneNode(t *testing.T) {
	c := startAgentCluster(exclusive(t), 8, withProbes)
	c.install(agentChart(), withName("agent"))

	c.step("its node is drained", func(c *agentCluster) {
		c.addon("agent").update(agentValues("drained"))
		c.check(c.nodes.Drain(c.ctx, c.waitCanary("drained").Spec.NodeName))
		c.waitOtherCanary("drained")
		c.wantUpgraded("agent")
		c.waitRuns("agent", "drained")
	})

	c.step("its node is deleted", func(c *agentCluster) {
		c.addon("agent").update(agentValues("deleted"))
		c.check(c.nodes.Remove(c.ctx, c.waitCanary("deleted").Spec.NodeName))
		c.waitOtherCanary("deleted")
		c.wantUpgraded("agent")
		c.waitRuns("agent", "deleted")
	})

	c.step("the second node is deleted too", func(c *agentCluster) {
		agent := c.addon("agent")
		agent.update(agentValues("twice"))
		c.check(c.nodes.Remove(c.ctx, c.waitCanary("twice").Spec.NodeName))
		second := c.waitOtherCanary("twice")
		c.check(c.nodes.Remove(c.ctx, second))
		c.wantFailure("agent", 4, func() []string { return []string{second} })
		c.hurry(agent.waitRolledBack)
		c.waitRuns("agent", "deleted")
		wantSame(c.harness, "how many nodes it reached", len(c.pods.reached("twice")), 2)
	})

	c.step("it kills its node, and so never stops", func(c *agentCluster) {
		agent := c.addon("agent")
		before := c.podNames("app=agent")
		agent.update(agentValues(node.KillsNode))
		victim := c.waitCanary(node.KillsNode).Spec.NodeName
		c.pass(50 * time.Second)
		c.nodes.Lose(victim)
		c.wantFailure("agent", 6, func() []string { return []string{victim} })
		c.hurry(func() { agent.waitStalled("RolledBack", "unless node "+victim+" could not stop the new pod") })
		wantSame(c.harness, "the nodes that it reached", c.pods.reached(node.KillsNode), []string{victim})
		after := c.podNames("app=agent")
		replaced := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) })
		wantSame(c.harness, "how many old pods were replaced", len(replaced), 1)

		c.check(c.nodes.Remove(c.ctx, victim))
		c.hurry(agent.waitRolledBack)
		c.waitRuns("agent", "deleted")
	})
}

// A node that is down uses up maxUnavailable, so the rolling update would leave the canary's pod.
func TestAWithdrawnCanaryGetsItsOldPodBackThoughANodeIsDown(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3)
	const oneAtATime = `rolling: "maxUnavailable: 1"`
	agent := c.install(agentChart(), withName("agent"), agentValues("first", oneAtATime))
	c.nodes.Lose("node-3")
	c.object("Node", "node-3").waitField(readyStatus, "Unknown")

	wantOldPodAfter := func(version string, withdraw func()) {
		agent.update(agentValues(version, oneAtATime), withSpec("deletionPolicy: Orphan"))
		c.hurry(func() { c.waitCanary(version) })
		agent.waitFor("the canary's pod", func(a *v1.Addon) bool { return len(a.Status.Canaries) > 0 && a.Status.Canaries[0].Pod != "" })
		withdraw()
		c.eventually("the old pod to be back", func() error {
			if old, kept := len(c.readyAgents("first")), len(c.readyAgents(version)); old != 2 || kept != 0 {
				return fmt.Errorf("%d pods are old, and %d have %s", old, kept, version)
			}
			return nil
		})
	}
	wantOldPodAfter("reverted", func() { agent.update(agentValues("first", oneAtATime)) })
	wantOldPodAfter("orphaned", agent.delete)
}

func TestACanaryIsUndoneOnANodeThatItsDaemonSetNoLongerTolerates(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3, withProbes)
	picky := []string{`toleration: ""`, `rolling: "maxUnavailable: 0, maxSurge: 1"`, "stop: 2s"}
	agent := c.install(agentChart(), withName("agent"), agentValues("first", picky...))

	agent.update(agentValues(node.BreaksNode, picky...))
	c.wantFailure("agent", 2, func() []string { return append(c.pods.reached(node.BreaksNode), "cluster-nodes") })
	c.hurry(agent.waitRolledBack)
	c.waitWell()
	c.waitRuns("agent", "first")
	wantSame(c.harness, "how many nodes it reached", len(c.pods.reached(node.BreaksNode)), 1)
}

func TestCriticalUpgradesTakeTurns(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3, withProbes)
	c.install(agentChart(), withName("agent"))
	c.install(agentChart(), withName("network"))
	c.install(criticalChart(), withName("controller"))

	// queue has the controller wait for its turn.
	queue := func(c *agentCluster, version string) {
		c.addon("controller").update(agentValues(version))
		c.addon("controller").waitCondition(v1.ConditionReconciling, "", "its turn", "Addon agent")
		wantSame(c.harness, "whether the controller has gone ahead",
			c.object("Deployment", "controller").field(firstImage) == "controller:"+version, false)
	}

	c.step("the one with the turn is suspended", func(c *agentCluster) {
		c.addon("agent").update(agentValues("suspended"))
		c.waitCanary("suspended")
		queue(c, "second")
		c.addonctl("suspend", "agent").wantCode(0)
		c.wantUpgraded("controller")
		c.addonctl("resume", "agent").wantCode(0)
		c.wantUpgraded("agent")
	})

	c.step("it is stuck on a dead node", func(c *agentCluster) {
		// If the controller lost its pod, it would be down, and so wait for no turn.
		dead := "node-3"
		if c.object("Pod", c.podNames("app=controller")[0]).field(".spec.nodeName") == dead {
			dead = "node-2"
		}
		c.nodes.Lose(dead)
		c.object("Node", dead).waitField(readyStatus, "Unknown")
		c.addon("agent").update(agentValues("stuck", `rolling: "maxUnavailable: 1"`), withSpec("timeout: 1m"))
		c.waitCanary("stuck")
		queue(c, "third")
		c.wantUpgraded("controller")
		wantSame(c.harness, "the phase of the one that is stuck", c.addon("agent").get().Status.Phase, "Waiting")
		c.check(c.nodes.Remove(c.ctx, dead))
		c.wantUpgraded("agent")
	})

	c.step("it is paused", func(c *agentCluster) {
		c.object("Deployment", "controller").patch("user", "spec: {paused: true}")
		c.addon("controller").update(agentValues("paused"), withSpec("timeout: 1m"))
		c.addon("controller").waitCondition(v1.ConditionReconciling, "", "paused")
		c.addon("agent").update(agentValues("unblocked"))
		c.wantUpgraded("agent")
		c.object("Deployment", "controller").patch("user", "spec: {paused: false}")
		c.wantUpgraded("controller")
	})

	c.step("the fix for a broken network does not wait", func(c *agentCluster) {
		network := c.addon("network")
		c.addon("controller").update(agentValues("slow"), withSpec("{soak: 1h, timeout: 2h}"))
		c.hurry(func() {
			c.addon("controller").waitFor("its soak", func(addon *v1.Addon) bool { return addon.Status.Phase == "Soaking" })
		})
		network.upgrade(agentValues(node.BreaksNetwork), withSpec("{canary: {skip: true}, checks: [{name: cluster, skip: true}]}"))
		c.eventually("the harm to reach both nodes", func() error {
			if ready := c.readyAgents(node.BreaksNetwork); len(ready) != 2 {
				return fmt.Errorf("it has reached %d", len(ready))
			}
			return nil
		})

		began := c.clock.Now()
		network.update(agentValues("fixed"), withCanary("null"), withChecks())
		c.hurry(func() { c.object("DaemonSet", "network").waitField(firstImage, "agent:fixed") })
		// The other addon keeps the turn for an hour. The clock runs on while a busy machine holds the operator up.
		if took := c.clock.Since(began); took > 10*time.Minute {
			c.fail("the fix went out after %v", took)
		}
		c.wantUpgraded("network")
		wantSame(c.harness, "the canaries", len(network.history(store.CanaryStarted)), 0)
		c.addonctl("history", "network").wantOutput("no turn and no canary, since check cluster-network is failing already")
	})
}
