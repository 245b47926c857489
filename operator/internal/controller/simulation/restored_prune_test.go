package simulation

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// The status is the same before and after the prune, so the log and the restored cluster seem to agree.
func TestALeftoverThatARestoreOfEtcdBringsBackIsPrunedAgain(t *testing.T) {
	for _, checks := range []bool{false, true} {
		t.Run(fmt.Sprint("with checks: ", checks), func(t *testing.T) {
			tells(t, func(web *addon) {
				web.setValues(values{Image: good + "-3", Colour: "red", Checks: checks, CRDVersions: 1})
				web.wait(time.Minute)
				var restore func()
				web.unanswered = func(r request) bool {
					if r.method == http.MethodDelete && r.id == web.widget {
						restore = web.saveEtcd()
					}
					return restore != nil && r.id == web.id
				}
				web.setValues(values{Image: good + "-4", Colour: "red", Checks: checks})
				for waited := 0; restore == nil && waited < 60; waited++ {
					web.wait(time.Second)
				}

				web.unanswered = nil
				restore()
				web.wait(time.Minute)
				web.wantReason("Healthy")
				if web.get(web.widget) != nil {
					web.failf("%s is still there", web.widget)
				}
			})
		})
	}
}
