package simulation

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

func TestAStuckUpgradeDoesNotHideTheWrongAnswersOfAnUnprovenRevision(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setValues(values{Image: wrong, Colour: "red", Checks: true})
		web.wait(2 * timeout)
		web.editValues(func(v *values) { v.Hook = hangs })
		web.settle()
	})
}

func TestPodsAreAvailableWhileAnotherObjectCannotBeWritten(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.switchWebhook()
		web.setValues(values{Image: good, Colour: "red"})
		web.rest()
		if !web.says(v1.ConditionAvailable) {
			web.failf("it is not Available")
		}
	})
}

func TestAnAdoptionWhoseTrialHasFailedMakesNoRequests(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setValues(values{Image: good, Colour: "red"})
		web.wait(timeout)
		web.deleteAddon()
		web.wait(time.Minute)
		web.adoptSharedObject()
		web.setValues(values{Image: fatal, Colour: "red", Checks: true, Trial: true})
		web.wait(timeout)
		web.wantReason("TrialFailed")

		web.edit(web.deployment, "rival", func(deployment field.Tree) { field.Remove(deployment, field.Named("metadata", "labels")) })
		web.settle()
	})
}

func TestARollbackToAnAdoptionWithNoWorkloadIsNotAvailable(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.put(sharedID, field.Tree{})
		web.adoptSharedObject()
		web.setValues(values{Image: privileged, Colour: "red", Shared: true})
		web.settle()
		web.wantReason("RolledBack")
	})
}

func TestAnAddonThatIsSuspendedHalfAppliedMakesNoRequests(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchWebhook()
		web.setValues(values{Image: good + "-3", Colour: "blue"})
		web.wait(10 * time.Second)
		web.switchSuspension()
		web.stripLabel()
		web.settle()
	})
}

func TestThePodsOfAHalfAppliedInstallStayWatchedUnderTheNextRevision(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.switchWebhook()
		web.setValues(values{Image: good, Colour: "red"})
		web.rest()
		web.setValues(values{Image: good + "-2", Colour: "red", Hook: broken})
		web.rest()
		web.fallIll(evicted)
		web.rest()
	})
}

func TestAnAddonIsAvailableAgainWhileItsFixIsHeldUp(t *testing.T) {
	tells(t, func(web *addon) {
		web.editValues(func(v *values) { v.Checks = true })
		web.wait(20 * time.Second)
		web.fallIll(wrong)
		web.rest()
		web.switchWebhook()
		web.setValues(values{Image: good + "-3", Colour: "blue", Checks: true})
		web.wait(timeout - 10*time.Second)
		web.wantImage(good + "-3")
		web.wantReason("Progressing")
		web.checkAvailable()
	})
}

func TestAHalfAppliedInstallMayStartToServeUnderTheNextRevision(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.switchWebhook()
		web.setValues(values{Image: broken, Colour: "red"})
		web.rest()
		web.editValues(func(v *values) { v.Hook = hangs })
		web.wait(20 * time.Second)
		web.setImageAs("migration", good)
		web.settle()
	})
}

func TestTheRevisionAfterARollbackToNoWorkloadIsLikeAFirstInstall(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.put(sharedID, field.Tree{})
		web.adoptSharedObject()
		web.setValues(values{Image: privileged, Colour: "red", Shared: true})
		web.rest()
		web.setValues(values{Image: huge, Colour: "red", Shared: true})
		web.wait(20 * time.Second)
		web.checkAvailable()
		web.settle()
	})
}

func TestALuckyAnswerDoesNotMakeTheFixForAnOutageWaitForItsTrial(t *testing.T) {
	tells(t, func(web *addon) {
		web.editValues(func(v *values) { v.Checks = true })
		web.wait(20 * time.Second)
		web.fallIll(erratic)
		web.rest()
		web.shortage = noQuota
		web.setValues(values{Image: good + "-3", Colour: "red", Checks: true, Trial: true})
		web.wait(1900 * time.Millisecond) // The revision starts after 2 seconds.
		for address := range web.asked {
			web.asked[address] = 3 // Each fourth answer is right.
		}
		web.checkFix()
	})
}

func TestAnAddonThatHasServedIsNotAvailableOnceRolledBackToNoWorkload(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.put(sharedID, field.Tree{})
		web.adoptSharedObject()
		web.setValues(values{Image: good, Colour: "red", Shared: true})
		web.rest()
		web.askForRollback(0)
		web.settle()
		web.wantReason("RolledBack")
	})
}

func TestTheChecksOfWhatAnAdoptionFindsCountAtOnce(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setValues(values{Image: good, Colour: "red", Checks: true})
		web.rest()
		web.deleteAddon()
		web.fallIll(wrong)
		web.wait(time.Minute)
		web.setValues(values{Image: good, Colour: "red", Checks: true, Hook: hangs})
		web.wait(30 * time.Second)
		web.wantAvailable(false)
	})
}

func TestARecoveryIsSeenInASuspensionThatBeganInTheBaseline(t *testing.T) {
	tells(t, func(web *addon) {
		web.editValues(func(v *values) { v.Checks = true })
		web.wait(20 * time.Second)
		web.fallIll(wrong)
		web.rest()
		web.cure()
		web.editValues(func(v *values) { v.Colour = "blue" })
		web.wait(2500 * time.Millisecond)
		web.switchSuspension()
		web.rest()
	})
}

func TestWrongAnswersAreSeenWhileAHookRuns(t *testing.T) {
	tells(t, func(web *addon) {
		web.editValues(func(v *values) { v.Checks = true })
		web.wait(20 * time.Second)
		web.editValues(func(v *values) { v.Hook = hangs })
		web.wait(5 * time.Second)
		web.fallIll(wrong)
		web.wait(30 * time.Second)
		web.wantAvailable(false)
	})
}

func TestARecoveryIsSeenWhileAPruneIsHeldUp(t *testing.T) {
	tells(t, func(web *addon) {
		web.editValues(func(v *values) {
			v.Checks = true
			v.Extra = "extra-a"
		})
		web.wait(20 * time.Second)
		web.fallIll(wrong)
		web.rest()
		web.editValues(func(v *values) { v.Extra = "" })
		web.wait(10 * time.Second)
		web.annotate(v1.SuspendObjectsAnnotation, `[{"name": "web-extra-a"}]`)
		web.rest()
		web.cure()
		web.rest()
	})
}

func TestAnUpgradeDoesNotExcuseAFailingCheckThatTheHealthyRevisionWasMadeWithout(t *testing.T) {
	tells(t, func(web *addon) {
		web.editSpec(func(spec *v1.AddonSpec) { spec.Checks = []v1.Check{{Name: "answers", Skip: true}} })
		web.editValues(func(v *values) { v.Checks = true })
		web.wait(20 * time.Second)
		web.editSpec(func(spec *v1.AddonSpec) { spec.Checks = nil })
		web.fallIll(wrong)
		web.rest()
		web.editValues(func(v *values) { v.Hook = hangs })
		web.wait(30 * time.Second)
		web.wantAvailable(false)
	})
}

func (a *addon) wantAvailable(want bool) {
	if a.says(v1.ConditionAvailable) != want {
		a.failf("its condition Available is %+v", a.condition(v1.ConditionAvailable))
	}
}
