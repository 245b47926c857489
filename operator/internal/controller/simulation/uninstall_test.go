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
