package simulation

import (
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/object"
)

// A backup tool restores the revisions and the copy of history before it restores the Addon.
func TestRevisionsWaitAnHourForAnAddonThatWasMissingAtTheStart(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		web := newWorld(0, 1).named("web")
		wantKept := func(want bool) {
			if kept := web.get(object.Core("Secret", operatorNamespace, "ballast.web.v1")) != nil; kept != want {
				web.failf("the revision is kept: %t, want %t", kept, want)
			}
		}
		if failure := web.play(func() {
			web.setValues(values{Image: good, Colour: "red"})
			web.wait(timeout)
			if web.delete(web.id); restarts {
				web.startOperator()
			}
			web.wait(59 * time.Minute)
			wantKept(restarts)
			web.wait(2 * time.Minute)
			wantKept(false)
		}); failure != "" {
			t.Errorf("with a restart %t: %s\n%s", restarts, failure, strings.Join(web.trace, "\n"))
		}
	}
}
