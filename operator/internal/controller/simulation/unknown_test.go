package simulation

import (
	"testing"
	"time"
)

func TestAWorkloadThatCannotBeReadIsNotDownAndSoGetsItsTrial(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchSuspension()
		web.stripLabel()
		web.setValues(values{Image: huge, Colour: "red", Trial: true})
		web.wait(5 * time.Second)
		web.switchSuspension()
		web.drain()
		web.startOperator() // It does not know to watch the Deployment by name.
		web.unanswered = func(r request) bool { return r.id == web.deployment && !r.writes() && len(web.newest().Trials) > 0 }
		web.wait(10 * time.Second)
		web.unanswered = nil
		web.wait(10 * time.Second)
		web.wantImage(good + "-2")
	})
}
