package simulation

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// In these stories etcd is restored to a moment since the last write of the status, so the log and the cluster seem to agree.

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

func TestOldPodsThatARestoreOfEtcdBringsBackPassNoCheckForTheNewOnes(t *testing.T) {
	tells(t, func(web *addon) {
		web.setValues(values{Image: good + "-3", Colour: "red", Checks: true})
		web.wait(time.Minute)
		web.setValues(values{Image: wrong, Colour: "red", Checks: true})
		for range 4 {
			web.drain()
			web.clock.Step(time.Second)
		}
		web.drain()
		web.wantImage(wrong)
		restore := web.saveEtcd()
		web.wait(500 * time.Millisecond)
		if web.liveImage() != wrong {
			web.failf("its pods have the image %s", web.liveImage())
		}

		restore()
		web.wait(time.Minute)
		web.wantReason("RolledBack")
	})
}
