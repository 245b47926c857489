//go:build realnode

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/test/internal/realnode"
)

// spareCPU returns the thousandths of a processor that no pod has requested on the one node.
func (h *harness) spareCPU() int64 {
	h.t.Helper()
	nodes, err := h.Clientset.CoreV1().Nodes().List(h.ctx, metav1.ListOptions{})
	h.check(err)
	pods, err := h.Clientset.CoreV1().Pods(metav1.NamespaceAll).List(h.ctx, metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodRunning)})
	h.check(err)
	spare := nodes.Items[0].Status.Allocatable.Cpu().MilliValue()
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			spare -= container.Resources.Requests.Cpu().MilliValue()
		}
	}
	return spare
}

func TestRealNodeThatIsFullLosesNoLookupToABadCorefile(t *testing.T) {
	h := onRealNodeLong(t)
	a, load := h.installCheckedCoreDNS()
	load.take("the install") // This waits for the replica that the autoscaler has removed, which would make room later.
	corefile, containers := h.object("ConfigMap", "coredns").field(".data.Corefile"), h.containers(dnsPods)

	// The trial pod has to preempt this one, which ignores SIGTERM and so keeps the node full for its 30 seconds of grace.
	user := h.in(h.name)
	user.apply("admin", workload{
		image: realnode.Busybox, container: fmt.Sprintf(`command: [/busybox, sleep, "3600"], resources: {requests: {cpu: %dm}}`, h.spareCPU()),
	}.yaml())
	user.object("Deployment", "web").waitField(".status.readyReplicas", "1")

	began := time.Now()
	a.update(withValues(fmt.Sprintf("corefile: %q", strings.Replace(corefile, "errors", "erorrs", 1))))
	a.waitCondition("Reconciling", "", "has no node", "Insufficient cpu")
	stalled := a.waitStalled("TrialFailed", "exit code 1")
	took := time.Since(began).Round(time.Second)
	t.Logf("after %s: %s", took, stalled.Message)
	if took < 30*time.Second {
		t.Errorf("the trial took only %s, so the node was not full for long", took)
	}
	h.trialOutput(stalled.Message).wantOutput("Unknown directive 'erorrs'")
	h.object("ConfigMap", "coredns").wantField(".data.Corefile", corefile)
	wantSame(h, "the DNS containers", h.containers(dnsPods), containers)
	load.wantNoFailures("a bad Corefile on a full node")
}
