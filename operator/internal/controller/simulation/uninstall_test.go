package simulation

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestAnUninstallLeavesNoPreInstallHookRunning(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setDeletionPolicy(v1.DeletionDelete)
		web.setValues(values{Image: good, Colour: "red", Hook: hangs})
		web.wait(10 * time.Second)
		if len(web.runningHooks()) != 1 {
			web.failf("the hook has not started")
		}

		web.deleteAddon()
		web.wait(2 * timeout)
		if running := web.runningHooks(); web.exists() || len(running) > 0 {
			web.failf("the Addon exists: %t; these hooks run: %v", web.exists(), running)
		}
	})
}

func TestAnAddonThatIsMadeAgainInMidUpgradeStillPrunes(t *testing.T) {
	tells(t, func(web *addon) {
		web.setValues(values{Image: good, Colour: "red", Extra: "extra-a"})
		web.wait(timeout)
		web.setValues(values{Image: broken, Colour: "red"})
		web.wait(10 * time.Second)

		web.deleteAddon()
		web.wait(time.Minute)
		web.setValues(values{Image: good + "-3", Colour: "red"})
		web.settle()
		web.wantReason("Healthy")
	})
}

func TestAnOverduePreDeleteHookIsNotRunAgainAfterALostLog(t *testing.T) {
	tells(t, func(web *addon) {
		web.setDeletionPolicy(v1.DeletionDelete)
		web.setValues(values{Image: good, Colour: "red", Hook: good})
		web.wait(timeout)
		web.deleteAddon()
		web.drain()
		if len(web.runningHooks()) != 1 {
			web.failf("the hook has not started")
		}

		web.clock.Step(2 * timeout)
		web.loseLog()
		web.settle()
	})
}

func TestAnUninstallDeletesWhatWasAppliedJustBeforeTheLogWasLost(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setValues(values{Image: good, Colour: "red", Hook: good})
		web.setDeletionPolicy(v1.DeletionDelete)
		for web.image() == "" {
			web.wait(100 * time.Millisecond)
		}
		web.loseLog()
		web.deleteAddon()
		web.settle()
	})
}
