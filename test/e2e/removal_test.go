package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestARenamedDaemonSetGetsItsHostPort(t *testing.T) {
	h := exclusive(t)
	h.useScheduler()
	h.startOperator()
	agent := func(name, image, pod string) chartFiles {
		return chartOf(workload{kind: "DaemonSet", name: name, image: image, pod: pod, container: "ports: [{containerPort: 9100, hostPort: 9100}]"}.yaml())
	}
	a := h.install(agent("first", "agent:1", ""))
	a.setChart(agent("second", "agent:1", "hostNetwork: true"))
	a.waitRevision(2)

	// One on the host's network may be the network, so it does not go unasked.
	mark, third := h.mark(), h.publish(h.name, agent("third", "agent:broken", "hostNetwork: true"))
	a.update(withChart(third))
	a.waitStalled("Refused", "DaemonSet "+h.name+"/second", "host port 9100/TCP", "spec.recreate")
	h.wantEmpty("writes before the stall", h.objectWrites(mark))

	listed := withSpec("{timeout: 8s, recreate: [{kind: DaemonSet, name: second}]}")
	h.diff(h.addonYAML(h.name, third, listed)).wantOutput("prune DaemonSet "+h.name+"/second", "It goes before the wait for health")
	a.update(listed)
	a.waitEvents(store.Pruned, 2)
	a.waitEvents(store.RolledBack, 1)
	a.update(withSpec("timeout: 5m"))
	a.waitRolledBack()
	h.object("DaemonSet", "second").wantField(".status.numberReady", "1")
	h.object("DaemonSet", "third").waitGone()
}

func TestARenamedWorkloadGetsItsVolume(t *testing.T) {
	h := shared(t)
	for name, mode := range map[string]string{"single": "ReadWriteOnce", "common": "ReadWriteMany"} {
		h.apply("admin", fmt.Sprintf(
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}}", name, mode))
	}
	chart := func(suffix string) chartFiles {
		mounting := func(claim string) string {
			return workload{name: claim + suffix, pod: "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"}.yaml()
		}
		return chartOf(mounting("single"), mounting("common"))
	}
	a := h.install(chart("-old"))
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return strings.HasSuffix(pod.Labels["app"], "-new") }))
	a.setChart(chart("-new"))
	h.object("Deployment", "single-old").waitGone()
	h.settle()
	wantSame(h, "whether the workload that can share its volume is still there", h.object("Deployment", "common-old").exists(), true)
	h.rulePods(nil)
	a.waitRevision(2)
}

func TestADroppedWebhookDoesNotKeepTheNewPodsOut(t *testing.T) {
	t.Parallel()
	takeDown := func(w *testWebhook) { w.down.Store(new(func() bool { return true })) }
	for name, test := range map[string]struct {
		refuse func(*testWebhook)
		hook   string
	}{
		"it is down":                   {refuse: takeDown},
		"it is down, and a hook waits": {refuse: takeDown, hook: chartHookJob("migrate", "app", "pre-upgrade")},
		"it denies them":               {refuse: func(w *testWebhook) { w.deny.Store(new(func(string) string { return "no new pods" })) }},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			webhook := h.webhook("pods")
			a := h.install(chartOf(workload{}.yaml(), webhook.manifest), withTrial, unguarded)
			webhook.waitInEffect(h.object("Pod", h.podNames("app=web")[0]))
			test.refuse(webhook)
			a.setChart(chartOf(workload{image: "web:2"}.yaml(), test.hook))
			a.waitRevision(2)
		})
	}
}

func TestARollbackBringsADroppedWebhookBackWithItsInjectedCA(t *testing.T) {
	h := shared(t)
	manifest := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: check.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: %[1]s, name: none}}}]}`, h.name)
	a, webhook := h.install(chartOf(workload{}.yaml(), manifest), withSpec("onFailure: Hold")), h.object("ValidatingWebhookConfiguration", h.name)
	webhook.patch("certgen", "[{op: add, path: /webhooks/0/clientConfig/caBundle, value: "+base64Of("authority")+"}]")
	h.settle()
	a.setChart(chartOf(workload{image: "web:broken"}.yaml()))
	webhook.waitGone()

	h.addonctl("rollback", h.name).wantCode(0)
	a.waitRolledBack()
	h.settle()
	webhook.wantField(".webhooks[0].clientConfig.caBundle", base64Of("authority"))
	wantSame(h, "the repairs", len(a.history(store.Repaired)), 0)
}

func TestAPruneTakesWhatHasAFinalizerBeforeItsController(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, workload{name: "operator"}.yaml(), chartConfigMap("watched", ""), h.gadgetCRD("v1"), h.gadgetYAML("v1", "ours")))
	gadget, watched, operator := h.gadget("ours"), h.object("ConfigMap", "watched"), h.object("Deployment", "operator")
	gadget.patch("gadget-operator", "metadata: {finalizers: [example.com/tidy]}")
	watched.patch("gadget-operator", "metadata: {finalizers: [example.com/watch]}")
	h.settle()

	a.setChart(chartOf(chartSetting))
	a.waitCondition(v1.ConditionReconciling, "", "Gadget "+h.name+"/ours", "example.com/tidy")
	watched.wantField(".metadata.deletionTimestamp", "")
	gadget.patch("gadget-operator", "metadata: {finalizers: null}")

	a.update(withSpec("timeout: 1s"))
	a.waitStalled("RemovalStuck", "ConfigMap "+h.name+"/watched", "example.com/watch")
	wantSame(h, "whether the operator is still there", operator.exists(), true)

	watched.patch("gadget-operator", "metadata: {finalizers: null}")
	a.waitRevision(2)
	wantSame(h, "whether the operator is still there", operator.exists(), false)
}

func TestDeletingAStatefulSetIsTheCureForItsClaimTemplate(t *testing.T) {
	h := shared(t)
	set := workload{kind: "StatefulSet", spec: `serviceName: web, volumeClaimTemplates: [{metadata: {name: data},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "{{ .Values.size }}"}}}}]`}
	a := h.install(chartOf(set.yaml()), withValues("size: 1Gi"))
	pod := h.object("Pod", "web-0")
	uid := pod.field(".metadata.uid")
	a.update(withValues("size: 2Gi"))
	a.waitStalled("Refused", "spec.recreate")

	h.kubectl("delete", "statefulset/web", "--cascade=orphan").wantCode(0)
	a.waitRevision(2)
	h.object("StatefulSet", "web").wantField(".spec.volumeClaimTemplates[0].spec.resources.requests.storage", "2Gi")
	pod.wantField(".metadata.uid", uid)
	wantSame(h, "the repairs", len(a.history(store.Repaired)), 0)
}
