package simulation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// notePassing notes that the addon runs well, so that its checks pass if they are asked. Only what would keep anyone from telling a
// bad revision from a good one ends that: the pods are down, ailing or unreachable, or the user has skipped the checks.
// One wrong answer does not, and nor does a bad revision that was checked, a restart or a lost log.
func (a *addon) notePassing() {
	image := a.liveImage()
	switch {
	case image == "", a.isAiling(image), a.podsUnreachable, a.spec.Checks != nil:
		a.passing = false
	case is(image, good) && image == imageOf(a.newest().object(a.deployment)) && a.status().Revision == a.newest().Number && a.saysLive():
		a.passing = true
	}
}

// witnessDeployment ends passing if another writer changes the image, since the checks then ask pods that are not the revision's.
func (a *addon) witnessDeployment(c change) {
	byOther := a.serving == nil && imageOf(c.old) != imageOf(c.next)
	if byOther || readyPods(c.next) == 0 {
		a.passing = false
	}
}

func (a *addon) isManaged() bool { return a.installed() && !a.resource().Suspended() }

// checkFix wants the spec of an addon that is down to go live, unless its users or its surroundings forbid any revision.
func (a *addon) checkFix() {
	heldByUsers := !a.isManaged() || a.restrained() || a.rollbackIsPending() || a.spec.DependsOn != nil || a.wantsWhatIsAnothers()
	if heldByUsers || a.isScaledToZero() || a.webhookDown || a.flaky || !a.isDown() {
		return
	}
	a.wait(3 * timeout)
	if a.liveImage() != a.values().Image && len(a.status().Contested) == 0 {
		ready := a.condition(v1.ConditionReady)
		a.failf("it is down, and its fix has not gone live: %s: %s", ready.Reason, ready.Message)
	}
}

func (a *addon) isScaledToZero() bool {
	return a.image() != "" && field.At[int64](a.get(a.deployment), "spec", "replicas") == 0
}

// isDown reports whether the addon has no ready pod, or says that it does not serve.
func (a *addon) isDown() bool {
	return a.liveImage() == "" || a.condition(v1.ConditionAvailable).Status == metav1.ConditionFalse
}
