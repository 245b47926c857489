package simulation

import (
	"fmt"
	"maps"
	"slices"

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
	case is(image, good) && a.hasSettledOn(image):
		a.passing = true
		a.checked = a.annotationIn(a.newest(), v1.ChecksAnnotation) != ""
	}
}

// hasSettledOn reports whether the newest revision has the image, and the status says that it is live and serves.
func (a *addon) hasSettledOn(image string) bool {
	newest := a.newest()
	isNewest := image == imageOf(newest.object(a.deployment)) && a.status().Revision == newest.Number
	hasRollbackTarget := a.status().HealthyRevision != nil // A restored Addon has none until its revision has been through its phases.
	return isNewest && hasRollbackTarget && a.saysLive() && a.says(v1.ConditionAvailable)
}

func (a *addon) annotationIn(r *revision, key string) string {
	return field.At[string](r.object(a.deployment), "metadata", "annotations", key)
}

// witnessDeployment ends passing if another writer changes the image, since the checks then ask pods that are not the revision's.
func (a *addon) witnessDeployment(c change) {
	byOther := a.serving == nil && imageOf(c.old) != imageOf(c.next)
	if byOther || readyPods(c.next) == 0 {
		a.passing = false
	}
}

// witnessVerification ends passing at a bad revision that no check is sure to catch. One that is right now and then may pass by luck,
// unless it has a soak. A rollback that someone has asked for is not checked.
func (a *addon) witnessVerification(r *revision) {
	if previous := a.newest(); a.passing && answersBadly(imageOf(previous.object(a.deployment))) {
		a.condemned[previous.Number] = true
	}
	delete(a.condemned, r.Number) // A new Addon counts from 1 again.

	image := imageOf(r.object(a.deployment))
	hasChecks := a.annotationIn(r, v1.ChecksAnnotation) != ""
	unchecked := !hasChecks && !a.checked
	mayBeLucky := is(image, erratic) && a.annotationIn(r, v1.SoakAnnotation) == ""
	if answersBadly(image) && (unchecked || mayBeLucky || r.isRollback()) {
		a.passing = false
	}
	// Nor can anything be done if that rollback is to pods which never replace the bad ones.
	if r.isRollback() && a.rollbackIsPending() && leavesOldPods(image) {
		a.passing = false
	}
	a.checked = a.checked && hasChecks
}

// checkRollbackTarget wants no automatic rollback to a revision that fails a check which passed before it.
func (a *addon) checkRollbackTarget(r *revision) {
	if !r.isRollback() || a.rollbackIsPending() {
		return
	}
	// While a rollback holds, other changes make revisions that restore the same one.
	holds := a.newest().isRollback() && *a.newest().Restores == *r.Restores
	if a.condemned[*r.Restores] && !holds {
		a.failf("it rolled back to revision %d, which fails a check that passed before", *r.Restores)
	}
}

// checkRolledBack wants no such revision to stay live under onFailure: Rollback.
func (a *addon) checkRolledBack() {
	a.wantWithin(noticeFailure, func() string {
		mayRollBack := a.isManaged() && a.spec.OnFailure != v1.FailureHold && !a.webhookDown
		if mayRollBack && a.passing && answersBadly(a.liveImage()) {
			return fmt.Sprintf("the image %s stays live, and fails a check that passed before", a.liveImage())
		}
		return ""
	})
}

func (a *addon) isManaged() bool { return a.installed() && !a.resource().Suspended() }

// checkAvailable wants the condition Available to be true to the pods, whatever has become of the spec.
func (a *addon) checkAvailable() {
	if !a.installed() || a.newest().Number == 0 || a.flaky {
		return
	}
	a.wantWithin(writeStatus, func() string {
		if a.says(v1.ConditionAvailable) && a.liveImage() == "" && !a.mayWantNoPods() {
			return "it is Available with no pods"
		}
		return ""
	})
	delay := noticeRecovery
	if a.clock.Since(a.seen.erraticAt) < forgetWrongAnswers+noticeRecovery {
		delay += forgetWrongAnswers
	}
	a.wantWithin(delay, func() string {
		available := a.condition(v1.ConditionAvailable)
		if available.Status != metav1.ConditionTrue && is(a.behaviour(a.liveImage()), good) && !a.podsUnreachable {
			return fmt.Sprintf("its pods answer rightly, and it is not Available: %s: %s", available.Reason, available.Message)
		}
		return ""
	})
}

// mayWantNoPods reports whether the Deployment is scaled to 0, as an adoption may have found it.
func (a *addon) mayWantNoPods() bool {
	wasFound := func(r *revision) bool { return r.Spec == nil }
	return a.isScaledToZero() && slices.ContainsFunc(slices.Collect(maps.Values(a.revisions)), wasFound)
}

// checkFailingIsShown wants wrong answers to cost the addon that condition.
func (a *addon) checkFailingIsShown() {
	a.wantWithin(noticeFailure, func() string {
		behaviour := a.behaviour(a.liveImage())
		answersWrongly := is(behaviour, wrong) || is(behaviour, erratic)
		if answersWrongly && a.installed() && a.isAsked() && a.says(v1.ConditionAvailable) {
			return "it is Available, and its pods give wrong answers"
		}
		return ""
	})
}

// isAsked reports whether the addon has checks that reach its pods, whichever of its recent revisions they come from.
func (a *addon) isAsked() bool {
	for _, r := range a.revisions {
		applies := r == a.newest() || imageOf(r.object(a.deployment)) == a.liveImage()
		if applies && a.annotationIn(r, v1.ChecksAnnotation) == "" {
			return false
		}
	}
	return a.hasRevisionWith(a.liveImage()) && a.spec.Checks == nil && !a.podsUnreachable
}

// checkFix wants the spec of an addon that is down to go live, unless its users or its surroundings forbid any revision.
func (a *addon) checkFix() {
	heldByUsers := !a.isManaged() || a.restrained() || a.rollbackIsPending() || a.spec.DependsOn != nil || a.wantsWhatIsAnothers()
	if heldByUsers || a.isScaledToZero() || a.webhookDown || a.flaky || !a.isDown() {
		return
	}
	a.wait(3 * timeout)
	// A rollback in the meantime may have taken away the only check that showed the outage.
	seemsWell := a.liveImage() != "" && !a.isAsked() && a.says(v1.ConditionAvailable)
	// Pods that cannot be reached look like pods that hang, so a check that used to pass may roll the fix back.
	seemsBad := a.podsUnreachable && a.rolledOut[a.values().Image]
	if a.liveImage() != a.values().Image && len(a.status().Contested) == 0 && !seemsWell && !seemsBad {
		ready := a.condition(v1.ConditionReady)
		a.failf("it is down, and its fix has not gone live: %s: %s", ready.Reason, ready.Message)
	}
}

func (a *addon) isScaledToZero() bool {
	return a.image() != "" && field.At[int64](a.get(a.deployment), "spec", "replicas") == 0
}

// isDown reports whether the addon has no ready pod, is about to have none, or says that it does not serve.
func (a *addon) isDown() bool {
	losesPods := a.image() == "" || a.isScaledToZero()
	return losesPods || a.liveImage() == "" || a.condition(v1.ConditionAvailable).Status == metav1.ConditionFalse
}
