package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/test/internal/node"
)

const readyStatus = `.status.conditions[?(@.type=="Ready")].status`

// runPod creates a pod. It takes more members for its metadata, its container and its spec.
func (h *harness) runPod(name, image, metadata, container, spec string) *testObject {
	h.t.Helper()
	h.object("ServiceAccount", "default").waitExists()
	h.apply("test", fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {containers: [{name: main, image: %q, %s}], %s}}",
		name, metadata, image, container, spec))
	return h.object("Pod", name)
}

func TestStandInsSufferFromTheirPodsUnderTheRealScheduler(t *testing.T) {
	h := exclusive(t)
	h.useScheduler()
	nodes := h.standIns()

	const hostPort = "ports: [{containerPort: 80, hostPort: 80}]"
	first := h.runPod("first", "web:1", "annotations: {"+node.StopAnnotation+": 1h}", hostPort, "")
	first.waitField(readyStatus, "True")
	first.delete()
	second := h.runPod("second", "web:1", "", hostPort, "")
	second.waitField(".status.conditions[0].reason", corev1.PodReasonUnschedulable)
	first.patch("test", "metadata: {annotations: null}")
	second.waitField(readyStatus, "True")

	for harm, victim := range map[string]*testObject{node.BreaksNode: h.object("Node", "node-1"), node.BreaksPods: second} {
		culprit := h.runPod(harm, harm, "", "", "nodeName: node-1")
		victim.waitField(readyStatus, "False")
		culprit.wantField(readyStatus, "True")
		culprit.delete()
		victim.waitField(readyStatus, "True")
	}

	lease := h.in(corev1.NamespaceNodeLease).object("Lease", "node-1")
	before := lease.field(".spec.renewTime")
	h.check(nodes.RenewLeases(h.ctx))
	nodes.Lose("node-1")
	h.object("Node", "node-1").waitField(".spec.taints[0].key", corev1.TaintNodeUnreachable)
	second.waitField(readyStatus, "False")
	last := lease.field(".spec.renewTime")
	wantSame(h, "whether a live node renewed its Lease", last != before, true)
	h.check(nodes.RenewLeases(h.ctx))
	lease.wantField(".spec.renewTime", last)
}
