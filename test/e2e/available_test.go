package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

// waitAvailability waits until the condition Available has a status and a reason.
func (a *testAddon) waitAvailability(status metav1.ConditionStatus, reason string) *v1.Addon {
	a.h.t.Helper()
	return a.waitFor("Available to be "+string(status)+", with the reason "+reason, func(addon *v1.Addon) bool {
		available := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionAvailable)
		return available != nil && available.Status == status && available.Reason == reason
	})
}

func TestAnAddonThatIsStalledByItsSpecStillSaysWhetherItServes(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	a.update(func(addon *v1.Addon) { addon.Spec.Chart.Version = "9.9.9" })
	stalled := a.waitStalled("")

	h.rulePods(allPods(node.Break))
	a.waitAvailability("False", "NoReadyPods")
	h.rulePods(nil)
	a.waitAvailability("True", "Serving")
	a.waitStalled(stalled.Reason)
	a.waitEvents(store.Unavailable, 1)
	a.waitEvents(store.Available, 1)
}

func TestWhatRunsIsStillWatchedAfterAFailedTrial(t *testing.T) {
	h := shared(t)
	b := h.startBackends()
	a := h.install(b.checkedChart(""), withChecks("{name: page, http: {service: web}, every: 1s}"), withSpec("trial: [{kind: Deployment}]"))
	a.update(withValues("image: 'web:broken'"))
	a.waitStalled("TrialFailed", "nothing live was changed")

	b.broken.Store(true)
	a.waitEvents(store.CheckFailed, 2) // The trial was the first.
	a.waitAvailability("False", "CheckFailing")
	h.rulePods(allPods(node.Break))
	if stalled := a.waitStalled("TrialFailed", "has no ready pod"); strings.Contains(stalled.Message, "nothing live") {
		h.fail("the message reassures: %s", stalled.Message)
	}

	b.broken.Store(false)
	h.rulePods(nil)
	a.waitAvailability("True", "Serving")
}

func TestRevertingAFailedTrialInAFreezeNamesTheFreeze(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec("trial: [{kind: Deployment}]"))
	a.update(withValues("image: 'web:broken'"))
	a.waitStalled("TrialFailed", "nothing live was changed")

	h.addonctl("freeze", a.name).wantCode(0)
	a.update(withValues("image: 'web:1'"))
	a.waitCondition(v1.ConditionReconciling, "Deferred", "frozen")
}

func TestAWorkloadThatAnUpgradeAddsIsNotDownWhileItStarts(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(workload{}.yaml()))
	a.setChart(chartOf(workload{}.yaml(), workload{name: "extra", image: "extra:broken"}.yaml()))
	a.waitNotReady("extra")
	a.waitAvailability("True", "Serving")
	wantSame(h, "the losses", len(a.history(store.Unavailable)), 0)
}
