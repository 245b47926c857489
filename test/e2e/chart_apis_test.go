package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func (h *harness) gadgetCRD(versions ...string) string {
	return crdYAML(h.apiGroup(), "Gadget", versions...)
}

func (h *harness) gadgetYAML(version, name string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: Gadget\nmetadata: {name: %s}\nspec: {colour: red, sizes: [1, 2]}\n", h.apiGroup(), version, name)
}

func (h *harness) gadget(name string) *testObject { return h.object("Gadget."+h.apiGroup(), name) }

func (h *harness) gadgetDefinition() *testObject {
	return h.object("CustomResourceDefinition", "gadgets."+h.apiGroup())
}

func TestACRDSurvivesMovingAndLeavingTheChart(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, h.gadgetCRD("v1")))
	h.apply("user", h.gadgetYAML("v1", "theirs"))
	uid := h.gadget("theirs").field(".metadata.uid")
	for _, next := range []chartFiles{
		chartOf(chartSetting).With(chartFiles{"crds/gadgets.yaml": h.gadgetCRD("v1")}),
		chartOf(chartSetting).With(chartFiles{"crds/gadgets.yaml": h.gadgetCRD("v2", "v1")}),
		chartOf(chartSetting),
	} {
		a.setChart(next)
		a.waitReady()
		h.gadgetDefinition().wantField(".metadata.deletionTimestamp", "")
		h.gadget("theirs").wantField(".metadata.uid", uid)
	}
	h.gadgetDefinition().wantField(".spec.versions[*].name", "v2 v1")
}

func TestACRDThatDropsAStoredVersionStallsBeforeAnyWrite(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, h.gadgetCRD("v1")))
	mark := h.settle()
	a.setChart(chartOf(chartSetting, h.gadgetCRD("v2")), withValues("setting: new"))
	a.waitStalled("", "gadgets."+h.apiGroup(), "v1", "storage migration")
	h.wantNoObjectWrites(mark)
}

func TestACustomResourceIsRepairedOnceAndFollowsItsCRDToANewVersion(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(h.gadgetYAML("v1", "ours")).With(chartFiles{"crds/gadgets.yaml": h.gadgetCRD("v1")}))
	ours := h.gadget("ours")
	uid, mark := ours.field(".metadata.uid"), h.settle()
	ours.patch("someone", "spec: {colour: blue}")
	ours.waitField(".spec.colour", "red")
	h.wantNoRequests(h.settle())
	if writes, repairs := h.objectWrites(mark), a.history(store.Repaired); len(writes) != 1 || len(repairs) != 1 {
		h.fail("want one repair, got %d, by:\n%v", len(repairs), writes)
	}

	a.setChart(chartOf(h.gadgetYAML("v2", "ours")).With(chartFiles{"crds/gadgets.yaml": h.gadgetCRD("v1", "v2")}))
	a.waitReady()
	ours.wantField(".metadata.uid", uid)
	ours.patch("someone", "spec: {sizes: [3]}")
	ours.waitField(".spec.sizes", "[1,2]")
}

func TestAChangedAPIVersionIsNotPrunedAndAGoneKindBlocksNothing(t *testing.T) {
	h := shared(t)
	autoscaler := webHPA("apps/v1", "Deployment")
	h.apply("another-installer", h.gadgetCRD("v1"))
	a := h.install(chartOf(strings.Replace(autoscaler, "autoscaling/v2", "autoscaling/v1", 1), h.gadgetYAML("v1", "ours")))
	hpa := h.object("HorizontalPodAutoscaler", "web")
	uid := hpa.field(".metadata.uid")
	h.gadgetDefinition().delete()
	h.gadgetDefinition().waitGone()

	a.setChart(chartOf(autoscaler))
	a.waitReady()
	hpa.wantField(".metadata.uid", uid)
	h.wantNoRequests(h.settle())
}

func TestAMissingKindIsNamedAndInstalledOnceItIsServed(t *testing.T) {
	h := shared(t)
	a := h.createAddon(chartOf(chartSetting, h.gadgetYAML("v1", "ours")))
	a.waitStalled("KindNotServed", "Gadget", h.apiGroup())
	h.wantEmpty("writes by the stalled addon", h.objectWrites(h.began))
	// Until now nothing could tell the render that the kind has no namespace.
	h.apply("another-installer", strings.Replace(h.gadgetCRD("v1"), "Namespaced", "Cluster", 1))
	a.waitReady()
	h.gadget("ours").wantField(".spec.colour", "red")
	h.wantNoRequests(h.settle())
}

func TestAnAPIServiceWithNoBackendStopsNoAddonAndPrunesNothing(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	h.apply("another-installer", h.gadgetCRD("v1"))
	h.apply("another-installer", h.gadgetYAML("v1", "served"))
	a := h.install(chartOf(chartSetting, fmt.Sprintf(`{{ if .Capabilities.APIVersions.Has "%s/v1/Gadget" }}%s{{ end }}`, h.apiGroup(), chartConfigMap("gated", ""))))
	gated := h.object("ConfigMap", "gated")
	gated.waitExists() // the first render may be older than the operator's knowledge of the CRD
	uid := gated.field(".metadata.uid")

	mend := h.failDiscovery(h.apiGroup(), "v1")
	defer mend()
	a.upgrade(withValues("setting: new"))
	operator.restart()
	a.upgrade(withValues("setting: newer"))
	gated.wantField(".metadata.uid", uid)
	h.install(chartOf(chartConfigMap("other", "")), withName(h.name+"-other"))
}

func TestDeleteTakesACustomResourceBeforeItsOperator(t *testing.T) {
	h := shared(t)
	webhook := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: ` + h.name + `},
  webhooks: [{name: check.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: ` + h.name + `, name: none}}}]}`
	a := h.install(chartOf(workload{name: "operator"}.yaml(), webhook, h.gadgetCRD("v1"), h.gadgetYAML("v1", "ours")), withSpec("deletionPolicy: Delete"))
	ours, operator := h.gadget("ours"), h.object("Deployment", "operator")
	ours.patch("gadget-operator", "metadata: {finalizers: [example.com/tidy]}")

	a.delete()
	a.waitCondition(v1.ConditionReconciling, "", "Gadget "+h.name+"/ours", "example.com/tidy")
	h.settle()
	if ours.get().GetDeletionTimestamp() == nil {
		h.fail("the Gadget was not deleted")
	}
	ours.wantField(".metadata.finalizers", `["example.com/tidy"]`)
	operator.wantField(".metadata.deletionTimestamp", "")

	ours.patch("gadget-operator", "metadata: {finalizers: null}")
	a.waitGone()
	operator.waitGone()
	h.object("ValidatingWebhookConfiguration", h.name).waitGone()
	h.gadgetDefinition().wantField(".metadata.deletionTimestamp", "")
}

func TestDeleteOfAnAddonThatNeverInstalledIsImmediate(t *testing.T) {
	h := shared(t)
	a := h.createAddon(chartOf(`{{ fail "never" }}`), withSpec("deletionPolicy: Delete"))
	a.waitStalled("RenderFailed", "never")
	h.repo.Close()
	a.delete()
	a.waitGone()
}
