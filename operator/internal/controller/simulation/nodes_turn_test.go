package simulation

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestAnInterruptedUpgradeWaitsForItsTurnAgain(t *testing.T) {
	for name, tc := range map[string]struct{ interrupt, goOn func(*agent) }{
		"by a suspension": {(*agent).switchSuspension, (*agent).switchSuspension},
		"by a deletion":   {(*agent).deleteAddon, (*agent).makeAgain},
	} {
		t.Run(name, func(t *testing.T) {
			tellsOfAgents(t, func(web, dns *agent) {
				web.upgradeTo(good + "-2")
				web.awaitCanary()
				tc.interrupt(web)
				web.cluster.run(time.Minute)
				dns.startLongCanary(time.Hour)

				tc.goOn(web)
				web.cluster.run(2 * timeout)
				if image := imageOf(web.get(web.daemonSet)); image != good || !strings.Contains(web.standing(), "waiting for its turn") {
					web.failf("it has the image %s, and says %s", image, web.standing())
				}

				dns.editSpec(func(spec *v1.AddonSpec) { spec.Canary = nil })
				web.cluster.run(5 * time.Minute)
				web.wantReason("Healthy")
				dns.wantReason("Healthy")
			})
		})
	}
}

func TestAnUpgradeThatWasSuspendedForLongKeepsItsTurnOnceResumed(t *testing.T) {
	tellsOfAgents(t, func(web, dns *agent) {
		web.startLongCanary(time.Hour)
		web.switchSuspension()
		web.cluster.run(2 * timeout)

		web.switchSuspension()
		dns.upgradeTo(good + "-2")
		web.cluster.run(timeout)
		if !strings.Contains(dns.standing(), "waiting for its turn") {
			dns.failf("it says %s", dns.standing())
		}
	})
}

func TestAnUpgradeThatHasLostItsTurnTakesItAgainForItsCanary(t *testing.T) {
	tellsOfAgents(t, func(web, dns *agent) {
		dns.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
		dns.change(func(v *agentValues) { *v = agentValues{Image: good + "-2", Mode: good, Webhook: dead} })
		web.cluster.run(2 * timeout)
		web.upgradeTo(breaksNode)
		web.cluster.run(5 * timeout)

		dns.change(func(v *agentValues) { v.Webhook = "" })
		web.cluster.run(10 * time.Minute)
		web.wantReason("RolledBack")
		dns.wantReason("Healthy")
	})
}

func TestATurnThatIsTakenAgainForACanaryIsKept(t *testing.T) {
	tellsOfThreeAgents(t, func(web, dns, net *agent) {
		w := web.cluster
		dns.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
		dns.change(func(v *agentValues) { v.Webhook = dead })
		w.run(2 * timeout)
		dns.switchSuspension()
		web.upgradeTo(good + "-2")
		w.run(5 * timeout)

		w.delete(dns.webhook)
		w.runUntil(2*timeout, "a canary begins", func() bool { return isOnDelete(web.get(web.daemonSet)) })
		net.upgradeTo(good + "-2")
		w.run(20 * time.Second)
		if !strings.Contains(net.standing(), "waiting for its turn") {
			net.failf("it says %s", net.standing())
		}
	})
}

func TestTheFixForADeadWebhookKeepsItsCanaryAndWaitsForNoTurn(t *testing.T) {
	tellsOfAgents(t, func(web, dns *agent) {
		dns.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
		dns.change(func(v *agentValues) { *v = agentValues{Image: good + "-2", Mode: good, Webhook: dead} })
		web.cluster.run(timeout)
		web.editSpec(func(spec *v1.AddonSpec) { spec.Timeout = &metav1.Duration{Duration: time.Hour} })
		web.upgradeTo(good + "-2")
		web.cluster.run(2 * timeout)

		dns.change(func(v *agentValues) { v.Webhook = "" })
		web.cluster.runUntil(2*timeout, "the webhook is gone", func() bool { return !web.cluster.hasDeadWebhook() })
		dns.awaitCanary()
	})
}

func TestTheFixForABrokenClusterWaitsForNoTurnAndNoCanary(t *testing.T) {
	for _, flaw := range []string{breaksNode, breaksSandbox, breaksRules} {
		t.Run(flaw, func(t *testing.T) {
			tellsOfAgents(t, func(web, dns *agent) {
				dns.editSpec(func(spec *v1.AddonSpec) { spec.Canary = &v1.Canary{Duration: &metav1.Duration{Duration: time.Hour}} })
				dns.editSpec(func(spec *v1.AddonSpec) { spec.Checks = []v1.Check{{Name: "cluster-nodes", Skip: true}} })
				dns.upgradeTo(good + "-2")
				dns.awaitCanary()
				web.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
				web.upgradeTo(flaw)
				web.retryNow()
				web.cluster.run(timeout)

				web.upgradeTo(good + "-fix")
				web.cluster.runUntil(40*time.Second, "the fix goes to every node", func() bool {
					return imageOf(web.get(web.daemonSet)) == good+"-fix" && !isOnDelete(web.get(web.daemonSet))
				})
			})
		})
	}
}

// handOverWrites is more than the writes from one addon's giving up the turn to the next one's storing its revision.
const handOverWrites = 8

func TestALostAnswerLetsOnlyOneWaitingUpgradeStart(t *testing.T) {
	for at := 1; at <= handOverWrites; at++ {
		tellsOfThreeAgents(t, func(web, dns, net *agent) {
			w := web.cluster
			net.startLongCanary(time.Hour)
			web.upgradeTo(good + "-2")
			dns.upgradeTo(good + "-2")
			w.run(10 * time.Second)

			net.switchSuspension()
			w.loseAnswerAt = w.writes + at
			w.run(20 * time.Second)
			if isOnDelete(web.get(web.daemonSet)) == isOnDelete(dns.get(dns.daemonSet)) {
				web.failf("it says %s, and dns says %s", web.standing(), dns.standing())
			}
		})
	}
}

// Among many addons, an operator that has just started may come to one of them long after another.
func TestARevisionThatWasStoredJustBeforeACrashHasTheTurn(t *testing.T) {
	for at := 1; at <= handOverWrites; at++ {
		tellsOfCluster(t, newNodeWorld(0, 3, 4, false), func(agents []*agent) {
			web, dns, net := agents[0], agents[1], agents[2]
			w := web.cluster
			net.startLongCanary(time.Hour)
			web.upgradeTo(good + "-2")
			w.run(10 * time.Second)

			net.switchSuspension()
			w.watches.deliverAll()
			w.faults = faults{crashAt: w.writes + at, crashAfter: true}
			for w.crashAt != 0 && w.step() {
				w.watches.deliverAll()
			}
			webHasStarted := web.newest().Number == 2
			dns.upgradeTo(good + "-2")
			w.watches.deliverAll()
			w.runAlone(net.addon)
			w.runAlone(dns.addon)
			if dnsHasStarted := dns.newest().Number == 2; dnsHasStarted == webHasStarted {
				dns.failf("it says %s, and web has revision %d", dns.standing(), web.newest().Number)
			}
		})
	}
}

// runAlone lets the operator work on one addon, and on no other.
func (w *world) runAlone(a *addon) {
	w.reconcile(a)
	for len(w.jobs) > 0 {
		w.runJob()
		w.reconcile(a)
	}
}

// An Addon that is replaced while no operator runs is never seen to be missing, so nothing has withdrawn its canary.
func TestACanaryIsWithdrawnWhileItsUpgradeWaitsForTheTurn(t *testing.T) {
	tellsOfAgents(t, func(web, dns *agent) {
		web.startLongCanary(time.Hour)
		dns.editSpec(func(spec *v1.AddonSpec) { spec.Timeout = &metav1.Duration{Duration: time.Hour} })
		dns.upgradeTo(broken)
		dns.retryNow()
		web.cluster.run(10 * time.Second)

		web.deleteAddon()
		web.makeAgain()
		web.startOperator()
		web.runAlone(dns.addon)
		web.cluster.run(time.Minute)
		if isOnDelete(web.get(web.daemonSet)) || !strings.Contains(web.standing(), "waiting for its turn") {
			web.failf("its DaemonSet is under %s, and it says %s", strategyOf(web.get(web.daemonSet)), web.standing())
		}
	})
}

func tellsOfThreeAgents(t *testing.T, story func(web, dns, net *agent)) {
	t.Helper()
	tellsOfCluster(t, newNodeWorld(0, 3, 4, true), func(agents []*agent) { story(agents[0], agents[1], agents[2]) })
}
