package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

const extraObjects = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
`

func TestUpgradePrunesOnlyOnceHealthy(t *testing.T) {
	h := shared(t)
	chart := webChart()
	chart["templates/extra.yaml"] = extraObjects
	a := h.install(chart)
	h.apply("someone", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: lookalike, labels: {%s: %s}}}", v1.AddonLabel, a.name))

	a.setChart(webChart(), withValues("image: broken:1"))
	a.waitCondition(v1.ConditionReconciling, "", "Deployment")
	wantSame(h, "whether extra exists during the rollout", h.object("ConfigMap", "extra").exists(), true)

	a.upgrade(withValues("image: web:2"))
	for name, want := range map[string]bool{"extra": false, "kept": true, "lookalike": true} {
		wantSame(h, "whether "+name+" exists", h.object("ConfigMap", name).exists(), want)
	}
}

func TestOnlyTheLastTenRevisionsAreKept(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	for i := range 12 {
		a.upgrade(withValues(fmt.Sprintf("colour: c%d", i)))
	}
	wantSame(h, "the stored revisions", a.storedRevisions(), 10)
}

func TestMissingNamespaceIsCreated(t *testing.T) {
	h := shared(t)
	h = h.in(h.name + "-new")
	h.install(webChart())
	h.object("ConfigMap", "web").wantField(".data.colour", "red")
}

func TestSuspendedAddonIsNotWrittenTo(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	chart := webChart()
	chart["templates/extra.yaml"] = extraObjects
	upgrading, idle := h.install(chart), h.in(h.name+"-idle").install(webChart(), withName(h.name+"-idle"))

	h.rulePods(allPods(node.Hold))
	upgrading.setChart(webChart(), withValues("image: web:2"))
	h.object("Deployment", "web").waitField(firstImage, "web:2")
	h.addonctl("suspend", upgrading.name).wantCode(0)
	operator.stop()
	idle.update(withSpec("suspend: true"), withValues("shape: square"))

	mark := h.mark()
	h.rulePods(nil)
	operator.start()
	for _, a := range []*testAddon{upgrading, idle} {
		a.waitCondition(v1.ConditionSuspended, "")
		a.h.object("ConfigMap", "web").patch("person", "data: {colour: pink}")
	}
	operator.restart()
	h.wantNoObjectWrites(mark)
	h.addonctl("wait", idle.name).wantCode(1)

	h.addonctl("resume", upgrading.name).wantCode(0)
	idle.upgrade(withSpec("suspend: false"))
	idle.h.object("ConfigMap", "web").wantField(".data", `{"colour":"red","shape":"square"}`)
	h.object("ConfigMap", "web").waitField(".data.colour", "red")
	h.object("ConfigMap", "extra").waitGone()
}

func TestOrphanedAddonKeepsRunningAndIsTakenBack(t *testing.T) {
	h := shared(t)
	chart := webChart()
	chart["templates/secret.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {password: {{ randAlphaNum 24 }} } }"
	a := h.install(chart)
	password, spec := h.object("Secret", "made").field(".data.password"), a.get().Spec
	mark := h.settle()

	a.delete()
	a.waitEvents(store.Deleted, 1)
	wantSame(h, "the stored revisions", a.storedRevisions(), 0)
	h.install(nil, withChart(spec.Chart))

	h.wantNoObjectWrites(mark)
	h.object("Secret", "made").wantField(".data.password", password)
}

func TestDeleteRemovesItsObjectsAndNothingElse(t *testing.T) {
	h := shared(t)
	chart := webChart()
	chart["templates/extra.yaml"] = extraObjects
	a := h.install(chart, withSpec("deletionPolicy: Delete"))
	h.apply("someone", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: lookalike, labels: {%s: %s}}}", v1.AddonLabel, a.name))

	a.delete()
	a.waitGone()

	for name, want := range map[string]bool{"web": false, "extra": false, "kept": true, "lookalike": true} {
		wantSame(h, "whether ConfigMap "+name+" exists", h.object("ConfigMap", name).exists(), want)
	}
	wantSame(h, "whether the Deployment exists", h.object("Deployment", "web").exists(), false)
	h.object("Namespace", h.namespace).wantField(".status.phase", "Active")
}

func TestBadAddonsStallByNameAndWriteNothing(t *testing.T) {
	h := shared(t)
	h.apply("someone", "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}")
	with := func(template string) chartFiles {
		chart := webChart()
		chart["templates/more.yaml"] = template
		return chart
	}
	ignoring := func(path string) addonEdit { return withSpec("ignore: [{paths: ['" + path + "']}]") }
	service := "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: %d}]}}"
	cases := []struct {
		chart        chartFiles
		edit         addonEdit
		reason, text string
	}{
		{nil, withBuiltin("corednz"), "ChartUnavailable", "corednz"},
		{with(`{{ fail "no way" }}`), nil, "RenderFailed", "more.yaml"},
		{webChart(), ignoring(".spec.ports[0]"), "InvalidSpec", ".spec.ports[0]"},
		{with(fmt.Sprintf(service, 80)), ignoring(".spec.selector.app"), "InvalidSpec", "inside .spec.selector"},
		{with("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}"), nil, "ObjectHeld", "ConfigMap " + h.namespace + "/theirs"},
		{with(fmt.Sprintf(service, 99999)), nil, "Refused", "spec.ports[0].port"},
		{with("{apiVersion: v1, kind: ConfigMap, metadata: {name: mistyped}, data: [a]}"), nil, "Refused", ".data: expected map"},
	}
	mark := h.mark()
	for i, c := range cases {
		edits := []addonEdit{withName(fmt.Sprintf("%s-%d", h.name, i))}
		if c.edit != nil {
			edits = append(edits, c.edit)
		}
		a := h.createAddon(c.chart, edits...)
		a.waitStalled(c.reason, c.text)
		wantSame(h, "the stored revisions", a.storedRevisions(), 0)
	}
	h.wantNoObjectWrites(mark)
	h.install(webChart())
}

func TestReadyFollowsHealthWithSomeTolerance(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a := h.install(webChart())
	web := h.object("Deployment", "web")
	web.scale("scaler", 2)
	web.waitField(".status.readyReplicas", "2")
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")

	old := h.list("Pod", "")[0].GetName()
	mark := h.settle()
	h.rulePods(podsWhere(node.Break, func(pod *corev1.Pod) bool { return pod.Name != old }))
	web.waitField(".status.readyReplicas", "1")
	h.before(10 * time.Second).wantNoWrites(mark)
	clock.Step(31 * time.Second)
	a.waitCondition(v1.ConditionReconciling, "Unhealthy", "Deployment")

	h.rulePods(nil)
	a.waitReady()
	h.rulePods(allPods(node.Break))
	ready := meta.FindStatusCondition(a.waitNot(v1.ConditionReady).Status.Conditions, v1.ConditionReady)
	if problem, _, _ := strings.Cut(strings.TrimPrefix(ready.Message, "Deployment "+h.namespace), "exit code"); strings.ContainsAny(problem, "0123456789") {
		t.Errorf("the message has a count: %s", ready.Message)
	}
}

func TestClaimThatAwaitsItsConsumerIsHealthy(t *testing.T) {
	h := shared(t)
	h.install(chartFiles{"templates/claim.yaml": `
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: {{ .Release.Name }} }, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: {{ .Release.Name }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`})
	h.object("PersistentVolumeClaim", "data").wantField(".status.phase", "Pending")
}

func TestDaemonSetPodOnADeadNodeIsExcused(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	h.setNodes(3)
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "node-3" }))
	a := h.createAddon(chartFiles{"values.yaml": "image: web:1", "templates/web.yaml": webWorkload("DaemonSet").yaml()})
	h.object("DaemonSet", "web").waitField(".status.numberAvailable", "2")
	a.waitCondition(v1.ConditionReconciling, "", "DaemonSet")

	h.object("Node", "node-3").patch("test", "status: {conditions: [{type: Ready, status: Unknown}]}", "status")
	a.upgrade(withSpec("timeout: 1s"))
	wantSame(h, "the failures", len(a.history(store.Failed)), 0)
}

func TestJobRemovedByItsTTLIsNotRunAgain(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(jobYAML("once", "job:1", "", "ttlSecondsAfterFinished: 0")))
	h.object("Job", "once").waitGone()
	h.wantNoRequests(h.settle())
	wantSame(h, "the applies", len(a.history(store.Applied, store.Repaired)), 1)
}
