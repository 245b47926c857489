package e2e

import (
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestAnUpgradeThatNeverBecomesReadyIsRolledBackOnce(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a, web := h.install(namedChart()), h.object("Deployment", h.name)
	web.scale("some-autoscaler", 3)
	web.waitField(".status.readyReplicas", "3")
	replicas := web.watchReplicas()

	a.update(withSpec(brokenUpgrade))
	web.waitField(firstImage, "web:broken")
	operator.kill()
	operator.start()
	h.addonctlWait(h.name).wantCode(1).wantOutput("Deployment "+h.namespace+"/"+h.name, "RevisionStarted")
	a.waitRolledBack()
	web.wantField(firstImage, "web:1")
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
	h.addonctlWait(h.name).wantCode(1).wantOutput("RolledBack")
	if got := a.get().Status.Revision; got != 3 {
		t.Errorf("revision %d, want 3: the install, the upgrade and one rollback", got)
	}

	h.rulePods(allPods(node.Work))
	a.update(withSpec("timeout: 5m"))
	h.addonctlWait(h.name).wantCode(1)
	h.addonctl("retry", h.name).wantCode(0)
	h.addonctlWait(h.name).wantCode(0)
	web.wantField(firstImage, "web:broken")
	web.wantField(".spec.replicas", "3")
	replicas.wantNoDips()
}

func TestACorefileThatDoesNotStartLeavesTheOldPods(t *testing.T) {
	h := exclusive(t).in(metav1.NamespaceSystem)
	h.startOperator()
	a := h.install(nil, withBuiltin("coredns"))
	const checksum = "checksum/corefile"
	before := h.list("Pod", "k8s-app=kube-dns")
	good, corefile := before[0].GetAnnotations()[checksum], h.object("ConfigMap", "coredns").field(".data.Corefile")
	h.rulePods(podsWhere(node.Break, func(pod *corev1.Pod) bool {
		return pod.Annotations[checksum] != "" && pod.Annotations[checksum] != good
	}))

	a.update(withSpec(`{timeout: 3s, values: {corefile: ".:53 { nonsense }"}}`))
	h.addonctlWait(h.name).wantCode(1).wantOutput("TrialFailed", "exit code 1")
	h.object("ConfigMap", "coredns").wantField(".data.Corefile", corefile)

	a.update(withSpec("trial: []"))
	h.addonctlWait(h.name).wantCode(1).wantOutput("Deployment kube-system/coredns")
	a.waitRolledBack()
	h.object("ConfigMap", "coredns").wantField(".data.Corefile", corefile)
	for _, pod := range before {
		h.object("Pod", pod.GetName()).wantField(".metadata.deletionTimestamp", "")
	}

	h.rulePods(nil)
	a.update(withSpec(`{timeout: 5m, values: {extraConfig: "example.org { whoami }"}}`))
	h.addonctlWait(h.name, "--allow-unverified").wantCode(0)
}

func TestAHeldFailureStaysUntilItIsRolledBackWithItsHooks(t *testing.T) {
	h := shared(t)
	chart := namedChart()
	for _, event := range []string{"pre-rollback", "post-rollback"} {
		chart["templates/"+event+".yaml"] = chartHookJob(event, "job", event)
	}
	a, web := h.install(chart, withSpec("onFailure: Hold")), h.object("Deployment", h.name)
	a.update(withSpec(brokenUpgrade))
	h.addonctlWait(h.name).wantCode(1).wantOutput("TimedOut", "Deployment")
	mark := h.settle()
	a.update(withSpec("timeout: 5m"))
	a.waitStalled("TimedOut")
	h.wantNoObjectWrites(mark)
	web.wantField(firstImage, "web:broken")
	if h.object("Job", "pre-rollback").exists() {
		h.fail("a rollback hook ran without a rollback")
	}

	mark = h.mark()
	h.addonctl("rollback", h.name).wantCode(0).wantOutput("to revision 1")
	web.wantField(firstImage, "web:1")
	var written []string
	for _, request := range h.objectWrites(mark).Verb("patch", "create") {
		written = append(written, request.Name)
	}
	wantSame(h, "the order of writes", slices.Compact(written), []string{"pre-rollback", h.name, "post-rollback"})
}

func TestAFailedFirstInstallStaysAndRecovers(t *testing.T) {
	h := shared(t)
	a := h.createAddon(namedChart(), withSpec(brokenUpgrade))
	h.addonctlWait(h.name).wantCode(1).wantOutput("TimedOut")
	h.object("Deployment", h.name).wantField(firstImage, "web:broken")

	h.rulePods(allPods(node.Work))
	a.waitRevision(1)
	h.addonctlWait(h.name).wantCode(0)
	h.wantEmpty("the operator's deletions", h.objectWrites(h.began).Verb("delete"))
}

func TestAnUpgradeWithOneDeniedObjectWritesNothing(t *testing.T) {
	h := shared(t)
	a, web, settings := h.install(namedChart()), h.object("Deployment", h.name), h.object("ConfigMap", h.name)
	web.denyUpdates("deployments", `object.spec.template.spec.containers[0].image != "web:2"`, func(object *unstructured.Unstructured) {
		containers := []any{map[string]any{"name": "web", "image": "web:2"}}
		h.check(unstructured.SetNestedSlice(object.Object, containers, "spec", "template", "spec", "containers"))
	})

	mark := h.mark()
	a.update(withValues("{image: web:2, colour: red}"))
	h.addonctlWait(h.name).wantCode(1).wantOutput("Refused", "Deployment "+h.namespace+"/"+h.name, "forbidden by policy")
	h.wantNoObjectWrites(mark)

	settings.patch("rival", "data: {colour: green}")
	settings.waitField(".data.colour", "blue")
}
