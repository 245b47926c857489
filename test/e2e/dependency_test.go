package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
)

func TestAddonsAppliedTogetherUpgradeInOrder(t *testing.T) {
	h := shared(t)
	cni, dns, app := h.name+"-cni", h.name+"-dns", h.name+"-app"
	h.createAddon(namedChart(), withName(cni))
	h.createAddon(namedChart(), withName(dns), dependingOn(cni))
	h.createAddon(namedChart(), withName(app), dependingOn(dns))
	h.addonctlWait(app).wantCode(0)

	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool {
		return pod.Labels["app"] == cni && pod.Spec.Containers[0].Image == "web:2"
	}))
	mark := h.mark()
	// The dependents go first, as they may in a folder that kubectl applies.
	for _, name := range []string{app, dns, cni} {
		h.addon(name).update(withSpec(soundUpgrade))
	}
	h.object("Deployment", cni).waitField(firstImage, "web:2")
	h.addon(dns).waitCondition(v1.ConditionReconciling, "", cni)
	h.addon(app).waitCondition(v1.ConditionReconciling, "", dns)
	h.object("Deployment", dns).wantField(firstImage, "web:1")

	h.rulePods(nil)
	h.addonctlWait(cni, dns, app).wantCode(0)
	if writes := h.objectWrites(mark); len(writes) != 3 || writes[0].Name != cni || writes[1].Name != dns || writes[2].Name != app {
		t.Errorf("want one write for each addon, in order:\n%v", writes)
	}
}

func TestAFailureHoldsBackDependentsButNotTheirRepairs(t *testing.T) {
	h := shared(t)
	cni := h.install(namedChart(), withName(h.name+"-cni"))
	dns, settings := h.install(namedChart(), dependingOn(cni.name)), h.object("ConfigMap", h.name)
	cni.update(withSpec(brokenUpgrade))
	dns.update(withValues("colour: red"))
	h.addonctlWait(dns.name).wantCode(1).wantOutput("DependencyFailed", cni.name)

	settings.wantField(".data.colour", "blue")
	settings.patch("rival", "data: {colour: green}")
	settings.waitField(".data.colour", "blue")

	cni.update(withSpec(soundUpgrade))
	h.addonctlWait(dns.name).wantCode(0)
	settings.wantField(".data.colour", "red")
}

func TestMissingDependenciesAndCyclesAreNamed(t *testing.T) {
	h := shared(t)
	first, second := h.name+"-first", h.name+"-second"
	h.createAddon(namedChart(), withName(first), dependingOn(second))
	h.addonctlWait(first).wantCode(1).wantOutput("DependencyMissing", second)

	h.createAddon(namedChart(), withName(second), dependingOn(first))
	for _, name := range []string{first, second} {
		h.addon(name).waitStalled("DependencyCycle", first, second)
	}
	h.addonctlWait(first).wantCode(1)
	h.wantEmpty("the operator's writes", h.objectWrites(h.began))

	h.addon(second).update(dependingOn())
	h.addonctlWait(first, second).wantCode(0)
}
