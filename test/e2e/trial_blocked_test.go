package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

func TestATrialPodThatCannotRunBlocksTheUpgradeUntilRetryNow(t *testing.T) {
	t.Parallel()
	for cause, block := range map[string]func(*harness){
		"Insufficient cpu": func(h *harness) { h.rulePods(podsWhere(node.StayUnscheduled, isTrialPod)) },
		"ImagePullBackOff": func(h *harness) { h.rulePods(podsWhere(node.FailToPull, isTrialPod)) },
		"exceeded quota": func(h *harness) {
			h.apply("admin", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: '1'}}}")
			h.object("ResourceQuota", "full").waitField(".status.used.pods", "1")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			h := shared(t)
			a := h.install(h.startBackends().checkedChart(""), withTrial)
			settings := h.object("ConfigMap", "web")
			block(h)

			a.update(withValues("colour: blue"), withSpec("timeout: 5s"))
			a.waitStalled("TrialBlocked", "nothing live was changed", cause, "--now")
			a.waitTrialGone(0)
			settings.wantField(".data.colour", "red")
			h.wantNoRequests(h.settle())

			h.addonctl("retry", a.name, "--now", "--reason=urgent").wantCode(0)
			a.waitCondition(v1.ConditionUnverified, "", "the trial of Deployment", "retry --now")
			settings.waitField(".data.colour", "blue")
			wantSame(h, "the rollbacks", len(a.history(store.RolledBack)), 0)

			// The request was about that one change.
			a.update(withValues("colour: green"))
			a.waitStalled("TrialBlocked")
			settings.wantField(".data.colour", "blue")
		})
	}
}

func TestATrialOutlastsARegistryThatIsBusyForAWhile(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a := h.install(h.startBackends().checkedChart(""), withTrial)
	h.rulePods(podsWhere(node.FailToPull, isTrialPod))
	a.update(withValues("colour: blue"))
	a.waitCondition(v1.ConditionReconciling, "", "waiting for the trial", "ImagePullBackOff")
	clock.Step(time.Minute)
	h.settle()
	h.rulePods(nil)
	a.waitRevision(2)
	wantSame(h, "the verdicts", verdicts(a.get()), []string{"Deployment " + h.name + "/web Trial Passed"})
}

func TestATrialDoesNotHoldUpAnAddonThatGoesDown(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withTrial)
	h.rulePods(podsWhere(node.StayUnscheduled, isTrialPod))
	a.update(withValues("colour: blue"))
	a.waitCondition(v1.ConditionReconciling, "", "waiting for the trial", "has no node")

	h.rulePods(func(*corev1.Pod) node.Fate { return node.StayUnscheduled })
	h.object("ConfigMap", "web").waitField(".data.colour", "blue")
	a.waitCondition(v1.ConditionUnverified, "", "the addon is down")
}
