package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
)

func dependingOn(names ...string) addonEdit {
	return func(a *v1.Addon) {
		a.Spec.DependsOn = nil
		for _, name := range names {
			a.Spec.DependsOn = append(a.Spec.DependsOn, v1.Dependency{Name: name})
		}
	}
}

func TestAddonsAppliedTogetherUpgradeInOrder(t *testing.T) {
	h := shared(t)
	cni, dns, app := h.name+"-cni", h.name+"-dns", h.name+"-app"
	h.createAddon(gateChart(), withName(cni))
	h.createAddon(gateChart(), withName(dns), dependingOn(cni))
	h.createAddon(gateChart(), withName(app), dependingOn(dns))
	h.gateWait(app).wantCode(0)

	h.rulePods(func(pod *corev1.Pod) node.Fate {
		if pod.Labels["app"] == cni && pod.Spec.Containers[0].Image == "web:2" {
			return node.Hold
		}
		return node.Work
	})
	mark := h.mark()
	// The dependents go first, as they may in a folder that kubectl applies.
	for _, name := range []string{app, dns, cni} {
		h.addon(name).update(withSpec(gateFixed))
	}
	h.object("Deployment", cni).waitField(gateImage, "web:2")
	h.addon(dns).waitCondition(v1.ConditionReconciling, "", cni)
	h.addon(app).waitCondition(v1.ConditionReconciling, "", dns)
	h.object("Deployment", dns).wantField(gateImage, "web:1")

	h.rulePods(nil)
	h.gateWait(cni, dns, app).wantCode(0)
	if writes := h.objectWrites(mark); len(writes) != 3 || writes[0].Name != cni || writes[1].Name != dns || writes[2].Name != app {
		t.Errorf("want one write for each addon, in order:\n%v", writes)
	}
}

func TestAFailureHoldsBackDependentsButNotTheirRepairs(t *testing.T) {
	h := shared(t)
	cni := h.install(gateChart(), withName(h.name+"-cni"))
	dns, settings := h.install(gateChart(), dependingOn(cni.name)), h.object("ConfigMap", h.name)
	cni.update(withSpec(gateBroken))
	dns.update(withValues("colour: red"))
	h.gateWait(dns.name).wantCode(1).wantOutput("DependencyFailed", cni.name)

	settings.wantField(".data.colour", "blue")
	settings.patch("rival", "data: {colour: green}")
	settings.waitField(".data.colour", "blue")

	cni.update(withSpec(gateFixed))
	h.gateWait(dns.name).wantCode(0)
	settings.wantField(".data.colour", "red")
}

func TestMissingDependenciesAndCyclesAreNamed(t *testing.T) {
	h := shared(t)
	first, second := h.name+"-first", h.name+"-second"
	h.createAddon(gateChart(), withName(first), dependingOn(second))
	h.gateWait(first).wantCode(1).wantOutput("DependencyMissing", second)

	h.createAddon(gateChart(), withName(second), dependingOn(first))
	for _, name := range []string{first, second} {
		h.addon(name).waitStalled("DependencyCycle", first, second)
	}
	h.gateWait(first).wantCode(1)
	if writes := h.objectWrites(h.began); len(writes) > 0 {
		t.Errorf("the operator wrote:\n%v", writes)
	}

	h.addon(second).update(dependingOn())
	h.gateWait(first, second).wantCode(0)
}
