package simulation

import (
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
)

// tellsOfAgents plays a story on two agents that run well on four nodes. The promises are checked throughout, as they are in a seed.
func tellsOfAgents(t *testing.T, story func(web, dns *agent)) {
	t.Helper()
	tellsOfCluster(t, newNodeWorld(0, 2, 4, true), func(agents []*agent) { story(agents[0], agents[1]) })
}

func tellsOfCluster(t *testing.T, w *nodeWorld, story func([]*agent)) {
	t.Helper()
	if failure := w.play(func() {
		w.install()
		story(w.agents)
	}); failure != "" {
		t.Fatalf("%s\n%s", failure, strings.Join(w.trace, "\n"))
	}
}

func TestEachBadAgentReachesOneNodeAndIsRolledBack(t *testing.T) {
	for _, flaw := range append([]string{broken}, harms...) {
		t.Run(flaw, func(t *testing.T) {
			tellsOfAgents(t, func(web, _ *agent) {
				web.upgradeTo(flaw)
				web.cluster.run(3 * time.Minute)
				web.wantReason("RolledBack")
				if !strings.Contains(web.standing(), "node-001") || len(web.excused) > 0 {
					web.failf("it says %s, and %v are excused", web.standing(), web.excused)
				}
				web.cluster.settle()
			})
		})
	}
}

// install gives each agent a good first revision.
func (w *nodeWorld) install() {
	for _, a := range w.agents {
		a.upgradeTo(good)
	}
	w.run(10 * time.Second)
	for _, a := range w.agents {
		a.wantReason("Healthy")
	}
}

// awaitCanary returns the node that has the new pod, once the old template is back.
func (a *agent) awaitCanary() *node {
	a.cluster.runUntil(timeout, "a canary has its pod", func() bool {
		canaries := a.status().Canaries
		return len(canaries) > 0 && canaries[0].Pod != ""
	})
	return a.canaryNode()
}

func TestOnlyTheLeaseShowsADeadCanaryNodeWithoutProbes(t *testing.T) {
	w := newNodeWorld(0, 1, 4, false)
	if failure := w.play(func() {
		w.install()
		w.agents[0].upgradeTo(killsNode)
		w.run(3 * time.Minute)
		w.agents[0].wantReason("RolledBack")
	}); failure != "" {
		t.Fatalf("%s\n%s", failure, strings.Join(w.trace, "\n"))
	}
}

func TestANodeThatJoinsWhileTheOldPodStopsGetsTheOldPodBack(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(breaksRules)
		web.cluster.runUntil(timeout, "the DaemonSet has the new template", func() bool { return imageOf(web.get(web.daemonSet)) == breaksRules })
		web.cluster.addNode()
		web.cluster.run(3 * time.Minute)
		web.wantReason("RolledBack")
	})
}

// startLongCanary starts a good upgrade, and returns its canary's node.
func (a *agent) startLongCanary(duration time.Duration) *node {
	a.editSpec(func(spec *v1.AddonSpec) { spec.Canary = &v1.Canary{Duration: &metav1.Duration{Duration: duration}} })
	a.upgradeTo(good + "-2")
	return a.awaitCanary()
}

func TestALongCanaryThatIsCutShortPasses(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.startLongCanary(time.Hour)
		web.cluster.run(3 * timeout)
		web.editSpec(func(spec *v1.AddonSpec) { spec.Canary = nil })
		web.cluster.run(3 * time.Minute)
		web.wantReason("Healthy")
	})
}

func TestALongCanaryWhosePodIsDeletedStartsAgainAndPasses(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		node := web.startLongCanary(4 * timeout)
		web.cluster.run(3 * timeout)
		pod, _ := web.podOn(node)
		web.cluster.removePod(pod)
		web.cluster.run(4*timeout + 3*time.Minute)
		web.wantReason("Healthy")
	})
}

// A node that is down uses up maxUnavailable, so the rolling update replaces no pod that is ready.
func TestAFailedCanaryGetsItsOldPodBackThoughAnotherNodeIsDown(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.cluster.kill(web.cluster.nodes[3])
		web.cluster.run(timeout)
		web.upgradeTo(breaksPods)
		web.cluster.run(4 * time.Minute)
	})
}

func TestAWithdrawnPodGoesWhicheverRequestGetsNoAnswer(t *testing.T) {
	endings := map[string]func(*agent){
		"a rollback":   func(a *agent) { a.askForRollback(1) },
		"a suspension": func(a *agent) { a.switchSuspension() },
		"a deletion":   func(a *agent) { a.deleteAddon() },
	}
	faults := map[string]func(*nodeWorld){
		"the first write's answer is lost":  func(w *nodeWorld) { w.loseAnswerAt = w.writes + 1 },
		"the second write's answer is lost": func(w *nodeWorld) { w.loseAnswerAt = w.writes + 2 },
		"the pods are not listed":           func(w *nodeWorld) { w.dropOnce(http.MethodGet, "Pod") },
		"the pod is not deleted":            func(w *nodeWorld) { w.dropOnce(http.MethodDelete, "Pod") },
		"the DaemonSet is not written":      func(w *nodeWorld) { w.dropOnce(http.MethodPatch, "DaemonSet") },
	}
	for ending, end := range endings {
		for fault, cause := range faults {
			t.Run(ending+", and "+fault, func(t *testing.T) {
				tellsOfCluster(t, newNodeWorld(0, 1, 4, false), func(agents []*agent) {
					web, w := agents[0], agents[0].cluster
					w.kill(w.nodes[3])
					w.run(timeout)
					node := web.startLongCanary(time.Hour)
					w.run(10 * time.Second)

					cause(w)
					end(web)
					w.run(promptly)
					if _, pod := web.podOn(node); imageOfPod(pod) != good {
						web.failf("the canary node has the image %s", imageOfPod(pod))
					}
				})
			})
		}
	}
}

// dropOnce loses the next request of one sort.
func (w *nodeWorld) dropOnce(method, kind string) {
	w.unanswered = func(r request) bool {
		matches := r.method == method && r.id.Kind == kind
		if matches {
			w.unanswered = nil
		}
		return matches
	}
}

func TestANodeThatJoinedLosesAWithdrawnPodThoughTheCanaryNodeIsDown(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(breaksPods)
		web.cluster.runUntil(timeout, "a canary begins", func() bool { return isOnDelete(web.get(web.daemonSet)) })
		web.cluster.kill(web.canaryNode())
		web.joinNode()
		web.cluster.run(4 * time.Minute)
		if _, pod := web.podOn(web.cluster.nodes[4]); imageOfPod(pod) != good {
			web.failf("the node that joined has the image %s", imageOfPod(pod))
		}
	})
}

func TestADrainedCanaryNodeLosesAWithdrawnPodThoughTheNextIsDown(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(breaksPods)
		first := web.awaitCanary()
		web.cluster.run(tick)
		web.cluster.kill(web.cluster.nodes[1])
		web.cluster.drainNode(first)
		web.cluster.runUntil(timeout, "the canary moves", func() bool { return web.canaryNode() == web.cluster.nodes[1] })
		web.switchSuspension()
		web.cluster.run(promptly)
		if _, pod := web.podOn(first); imageOfPod(pod) != good {
			web.failf("the drained node has the image %s", imageOfPod(pod))
		}
	})
}

func TestAnAgentThatRebootsItsNodeDoesNotPassOnTheFirstRenewal(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(killsNode)
		node := web.awaitCanary()
		web.cluster.run(36 * time.Second)
		web.cluster.reboot(node)
		web.cluster.renewLeases()
		web.cluster.run(3 * time.Minute)
		web.wantReason("RolledBack")
	})
}

func TestACanaryTakesNoPodWhileAnothersDeadWebhookAdmitsNone(t *testing.T) {
	tellsOfAgents(t, func(web, dns *agent) {
		dns.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
		dns.change(func(v *agentValues) { v.Webhook = dead })
		web.cluster.run(2 * timeout)
		web.upgradeTo(good + "-2")
		web.cluster.run(5 * timeout)
		for _, node := range web.cluster.nodes {
			if _, pod := web.podOn(node); pod == nil || !strings.Contains(web.standing(), `webhook "guard"`) {
				web.failf("%s has a pod: %t, and it says %s", node.name, pod != nil, web.standing())
			}
		}

		dns.change(func(v *agentValues) { v.Webhook = "" })
		web.cluster.run(10 * time.Minute)
		web.wantReason("Healthy")
	})
}

func TestNodesThatJoinGetTheOldPodWhileTheCanaryNodesDoesNotStop(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		w := web.cluster
		stuck, _ := web.podOn(w.nodes[0])
		w.hung = stuck
		web.upgradeTo(breaksPods)
		w.runUntil(timeout, "the old pod is deleted", func() bool { return isDeleting(w.get(stuck)) })
		w.addNode()
		w.addNode()
		w.run(20 * time.Second)
		w.addNode()
		w.run(2 * tick)
		for _, n := range w.nodes[1:] {
			if _, pod := web.podOn(n); imageOfPod(pod) != good {
				web.failf("%s has the image %s", n.name, imageOfPod(pod))
			}
		}

		w.hung = object.ID{}
		if web.awaitCanary() != w.nodes[0] {
			web.failf("it says %s", web.standing())
		}
		w.run(3 * time.Minute)
		web.wantReason("RolledBack")
	})
}

func TestASuspensionWithdrawsACanaryThatARollbackCouldNot(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.startLongCanary(time.Hour)
		web.cluster.run(10 * time.Second)
		web.unanswered = func(r request) bool { return r.id == web.daemonSet && r.writes() }
		web.askForRollback(1)
		web.cluster.runUntil(timeout, "the rollback is stored", func() bool { return web.newest().isRollback() })
		web.switchSuspension()
		web.cluster.run(tick)

		web.unanswered = nil
		web.cluster.run(time.Minute)
		web.checkAtRest()
	})
}

func TestHarmToTheCanaryNodesPodsIsSeenAfterALostLog(t *testing.T) {
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(breaksPods)
		web.awaitCanary()
		web.loseLog()
		web.cluster.run(3 * time.Minute)
		web.wantReason("RolledBack")
	})
}
