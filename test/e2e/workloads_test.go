package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func imageChart(kind, spec string) chartFiles {
	return chartOf(workload{kind: kind, image: "{{ .Values.image }}", spec: spec}.yaml()).With(chartFiles{"values.yaml": "image: web:1"})
}

func TestAWorkloadThatUpdatesOnDeleteIsReadyWithItsOldPods(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"DaemonSet", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			h := shared(t)
			a := h.install(imageChart(kind, "updateStrategy: {type: OnDelete}"))
			pods := h.podNames("app=web")
			a.update(withValues("image: web:broken"))
			a.waitRevision(2)
			wantSame(h, "the pods", h.podNames("app=web"), pods)

			h.object("Pod", pods[0]).delete()
			a.waitCondition(v1.ConditionReconciling, "Unhealthy", "CrashLoopBackOff")
		})
	}
}

func TestAPausedDeploymentWaitsAndIsNotRolledBack(t *testing.T) {
	h := shared(t)
	a, web := h.install(imageChart("Deployment", "")), h.object("Deployment", "web")
	h.kubectl("rollout", "pause", "deployment/web")
	a.update(withSpec("{timeout: 1s, values: {image: 'web:2'}}"))
	a.waitCondition(v1.ConditionReconciling, "Progressing", "is paused")
	h.passTimers()
	web.wantField(firstImage, "web:2")

	a.update(withSpec("timeout: 5m"))
	h.kubectl("rollout", "resume", "deployment/web")
	a.waitRevision(2)
}

func TestAStatefulSetsBadPodThatOutlivesTheRollbackIsNamed(t *testing.T) {
	h := shared(t)
	a := h.install(imageChart("StatefulSet", "replicas: 2"))
	a.update(withSpec(brokenUpgrade))
	a.waitStalled("", "delete pod web-1")

	h.object("Pod", "web-1").delete()
	a.waitRolledBack()
}

// holdNewPods keeps the pods of the image web:2 from turning ready, but for those on these nodes.
func (h *harness) holdNewPods(nodes ...string) {
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool {
		return pod.Spec.Containers[0].Image == "web:2" && !slices.Contains(nodes, pod.Spec.NodeName)
	}))
}

func TestADaemonSetRolloutGoesOnWhileTheClusterShrinks(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	h.setNodes(8)
	a, web := h.install(imageChart("DaemonSet", "updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}}")), h.object("DaemonSet", "web")
	h.holdNewPods()
	// A DaemonSet's status counts the older pod of a node, and picks by name between two that were created in the same second.
	time.Sleep(time.Second)
	a.update(withValues("image: web:2"))
	a.waitCondition(v1.ConditionReconciling, "", "DaemonSet")
	h.setNodes(3)
	web.waitField(".status.desiredNumberScheduled", "3")
	// Each step takes less than the timeout, and together they take more.
	var done []string
	for i := 1; i <= 3; i++ {
		h.settle()
		clock.Step(3 * time.Minute)
		h.settle()
		done = append(done, fmt.Sprint("node-", i))
		h.holdNewPods(done...)
		web.waitField(".status.updatedNumberScheduled", fmt.Sprint(i))
	}
	a.waitRevision(2)
}

func TestADaemonSetRolloutWaitsForAnOldPodOnADeadNode(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	h.setNodes(4)
	a, web := h.install(imageChart("DaemonSet", ""), unguarded), h.object("DaemonSet", "web")
	pod := h.object("Pod", h.podNames("app=web")[0])
	pod.patch("test", "metadata: {finalizers: [example.com/no-kubelet]}")
	dead := h.object("Node", pod.field(".spec.nodeName"))
	dead.patch("test", "status: {conditions: [{type: Ready, status: Unknown}]}", "status")
	h.rulePods(podsWhere(node.Hold, func(p *corev1.Pod) bool { return p.Name == pod.name }))
	web.waitField(".status.numberAvailable", "3")

	a.update(withValues("image: web:2"))
	a.waitCondition(v1.ConditionReconciling, "Progressing", "DaemonSet")
	h.settle()
	clock.Step(6 * time.Minute)
	h.settle()
	wantSame(h, "the failures", len(a.history(store.Failed)), 0)

	dead.patch("test", "status: {conditions: [{type: Ready, status: 'True'}]}", "status")
	pod.patch("test", "metadata: {finalizers: null}")
	a.waitRevision(2)
}
