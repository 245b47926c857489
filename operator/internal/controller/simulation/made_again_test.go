package simulation

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestThePodsOfASuspendedWorkloadAreDryRunInAnAdoption(t *testing.T) {
	tells(t, func(web *addon) {
		web.deleteAddon()
		web.wait(time.Second)
		web.setValues(values{Image: privileged, Colour: "red"})
		web.suspendDeployment()
		web.settle()
		web.wantImage(good + "-2")
	})
}

func TestAnUninstallThatIsGivenUpForgetsNoLeftover(t *testing.T) {
	tells(t, func(web *addon) {
		web.setDeletionPolicy(v1.DeletionDelete)
		web.editValues(func(v *values) { v.Extra = "extra-a" })
		web.wait(20 * time.Second)
		web.setValues(values{Image: fatal, Colour: "red", Trial: true, Hook: good})
		web.wait(20 * time.Second)
		web.deleteAddon()
		web.drain()
		web.setDeletionPolicy(v1.DeletionOrphan)
		web.drain()
		web.setValues(values{Image: good + "-3", Colour: "red"})
		web.settle()
		web.wantReason("Healthy")
	})
}
