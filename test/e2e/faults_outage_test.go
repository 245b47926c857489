package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestSoakOperatorRidesOutOutages(t *testing.T) {
	h := isolated(t)
	operator := h.startOperator("--leader-elect", "--lease-duration="+soakCount("3s", "15s"))
	// In the soak an outage is longer than the timeout, which must not count it.
	s := h.installSpecimen(h.name, withSpec("timeout: "+soakCount("5m", "90s")))
	outage := func() {
		h.stopAPIServer()
		end := time.Now().Add(soakCount(0, 2*time.Minute))
		operator.waitMetric("ballast_leader", 0)
		for h.check(operator.Probe("/healthz")); time.Now().Before(end); time.Sleep(time.Second) {
			h.check(operator.Probe("/healthz"))
		}
		h.startAPIServer()
		operator.waitMetric("ballast_leader", 1)
	}

	idle := h.settle()
	outage()
	h.settle()
	h.wantEmpty("writes after an outage while idle", h.requests(idle).Writes())
	s.wantOnlyARepair(idle)

	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "web:2" }))
	s.nextRound()
	s.web.waitField(firstImage, "web:2")
	wait := h.background(h.command("addonctl", "wait", s.name, "--timeout=7m"))
	upgrading := h.settle()
	outage()
	h.rulePods(nil)
	if code := wait.ExitCode(); code != 0 {
		h.fail("addonctl wait exited with %d:\n%s", code, wait.Output())
	}

	s.waitConverged()
	s.wantUnharmed()
	if writes := h.objectWrites(upgrading); len(writes) != 1 || writes[0].Verb != "delete" {
		h.fail("all that was left to write was the prune, but there were:\n%v", writes)
	}
	if repairs, gaps := len(s.history(store.Repaired)), len(operator.logged(store.Gap)); repairs != 1 || gaps != 1 {
		h.fail("%d repairs and %d Gaps, want only the test's own edit and the new log's Gap", repairs, gaps)
	}
	t.Logf("the operator printed %d error lines", strings.Count(operator.output(), "level=ERROR"))
}
