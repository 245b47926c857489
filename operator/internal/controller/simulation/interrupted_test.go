package simulation

import (
	"testing"
	"time"
)

func TestARollbackThatIsHeldUpDoesNotExcuseTheNextRevision(t *testing.T) {
	tells(t, func(web *addon) {
		web.setValues(values{Image: good + "-3", Colour: "red", Checks: true})
		web.wait(35 * time.Second)
		web.editValues(func(v *values) { v.Image = wrong })
		web.wait(3 * time.Second)
		web.suspendDeployment()
		web.wait(20 * time.Second)

		// This starts as the suspension ends, and still has the wrong image.
		web.editValues(func(v *values) { v.Image = wrong + "-2" })
		web.wait(aWhile + 3*timeout)
		web.wantImage(good + "-3")
	})
}

func TestARollbackToTheRunningRevisionKeepsThatAsTheWayBack(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		web.setValues(values{Image: good, Colour: "red"})
		web.wait(35 * time.Second)
		web.switchWebhook()
		web.setColourAs("rival", "rival")
		web.askForRollback(1)
		web.wait(5 * time.Second)

		web.setValues(values{Image: wrong, Colour: "red", Checks: true})
		web.wait(10 * time.Second)
		web.switchWebhook()
		web.wait(3 * timeout)
		web.wantImage(good)
	})
}
