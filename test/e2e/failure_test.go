package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func gateRolledBack(addon *v1.Addon) bool {
	return addon.Status.RolledBackTo != nil && addon.Status.Phase == "Complete"
}

func TestAnUpgradeThatNeverBecomesReadyIsRolledBackOnce(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a, web := h.install(gateChart()), h.object("Deployment", h.name)
	web.scale("some-autoscaler", 3)
	web.waitField(".status.readyReplicas", "3")
	replicas := web.watchReplicas()

	a.update(withSpec(gateBroken))
	web.waitField(gateImage, "web:broken")
	operator.kill()
	operator.start()
	h.gateWait(h.name).wantCode(1).wantOutput("Deployment "+h.namespace+"/"+h.name, "RevisionStarted")
	a.waitFor("the rollback to finish", gateRolledBack)
	web.wantField(gateImage, "web:1")
	if events := a.history(store.RolledBack); len(events) != 1 {
		t.Errorf("%d rollbacks, want 1: %+v", len(events), events)
	}

	mark := h.mark()
	operator.restart()
	operator.stop()
	h.check(os.RemoveAll(operator.DataDir))
	operator.start()
	a.waitEvents(store.Recovered, 1)
	h.wantNoObjectWrites(mark)
	h.gateWait(h.name).wantCode(1).wantOutput("RolledBack")
	if got := a.get().Status.Revision; got != 3 {
		t.Errorf("revision %d, want 3: the install, the upgrade and one rollback", got)
	}

	h.rulePods(func(*corev1.Pod) node.Fate { return node.Work })
	a.update(withSpec("timeout: 5m"))
	h.gateWait(h.name).wantCode(1)
	h.addonctl("retry", h.name).wantCode(0)
	h.gateWait(h.name).wantCode(0)
	web.wantField(gateImage, "web:broken")
	web.wantField(".spec.replicas", "3")
	replicas.wantNoDips()
}

func TestACorefileThatDoesNotStartLeavesTheOldPods(t *testing.T) {
	h := exclusive(t).in(metav1.NamespaceSystem)
	h.startOperator()
	a := h.install(nil, withChart(v1.Chart{Name: "coredns"}))
	const checksum = "checksum/corefile"
	before := h.list("Pod", "k8s-app=kube-dns")
	good, corefile := before[0].GetAnnotations()[checksum], h.object("ConfigMap", "coredns").field(".data.Corefile")
	h.rulePods(func(pod *corev1.Pod) node.Fate {
		if sum, isDNS := pod.Annotations[checksum]; isDNS && sum != good {
			return node.Break
		}
		return node.Work
	})

	a.update(withSpec(`{timeout: 3s, values: {corefile: ".:53 { nonsense }"}}`))
	h.gateWait(h.name).wantCode(1).wantOutput("Deployment kube-system/coredns")
	a.waitFor("the rollback to finish", gateRolledBack)
	h.object("ConfigMap", "coredns").wantField(".data.Corefile", corefile)
	for _, pod := range before {
		h.object("Pod", pod.GetName()).wantField(".metadata.deletionTimestamp", "")
	}

	h.rulePods(nil)
	a.update(withSpec(`{timeout: 5m, values: {extraConfig: "example.org { whoami }"}}`))
	h.gateWait(h.name).wantCode(0)
}

func TestAHeldFailureStaysUntilItIsRolledBackWithItsHooks(t *testing.T) {
	h := shared(t)
	chart := gateChart()
	chart["templates/hooks.yaml"] = `{{ range list "pre-rollback" "post-rollback" }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}
{{ end }}`
	a, web := h.install(chart, withSpec("onFailure: Hold")), h.object("Deployment", h.name)
	a.update(withSpec(gateBroken))
	h.gateWait(h.name).wantCode(1).wantOutput("TimedOut", "Deployment")
	a.update(withSpec("timeout: 5m"))
	h.wantNoObjectWrites(h.settle())
	web.wantField(gateImage, "web:broken")
	if h.object("Job", "pre-rollback").exists() {
		h.fail("a rollback hook ran without a rollback")
	}

	mark := h.mark()
	h.addonctl("rollback", h.name).wantCode(0).wantOutput("to revision 1")
	web.wantField(gateImage, "web:1")
	var written []string
	for _, request := range h.objectWrites(mark).Verb("patch", "create") {
		written = append(written, request.Name)
	}
	if diff := cmp.Diff([]string{"pre-rollback", h.name, "post-rollback"}, slices.Compact(written)); diff != "" {
		t.Errorf("the order of writes (-want +got):\n%s", diff)
	}
}

func TestAFailedFirstInstallStaysAndRecovers(t *testing.T) {
	h := shared(t)
	a := h.createAddon(gateChart(), withSpec(gateBroken))
	h.gateWait(h.name).wantCode(1).wantOutput("TimedOut")
	h.object("Deployment", h.name).wantField(gateImage, "web:broken")

	h.rulePods(func(*corev1.Pod) node.Fate { return node.Work })
	a.waitRevision(1)
	h.gateWait(h.name).wantCode(0)
	if deletes := h.objectWrites(h.began).Verb("delete"); len(deletes) > 0 {
		t.Errorf("the operator deleted:\n%v", deletes)
	}
}

func TestAnUpgradeWithOneDeniedObjectWritesNothing(t *testing.T) {
	h := shared(t)
	a, web, settings := h.install(gateChart()), h.object("Deployment", h.name), h.object("ConfigMap", h.name)
	web.gateDeny("deployments", `object.spec.template.spec.containers[0].image != "web:2"`, func(object *unstructured.Unstructured) {
		containers := []any{map[string]any{"name": "web", "image": "web:2"}}
		h.check(unstructured.SetNestedSlice(object.Object, containers, "spec", "template", "spec", "containers"))
	})

	mark := h.mark()
	a.update(withValues("{image: web:2, colour: red}"))
	h.gateWait(h.name).wantCode(1).wantOutput("Refused", "Deployment "+h.namespace+"/"+h.name, "forbidden by policy")
	h.wantNoObjectWrites(mark)

	settings.patch("rival", "data: {colour: green}")
	settings.waitField(".data.colour", "blue")
}
