package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
)

// outline is what two sound runs have in common at their end.
func (a *agent) outline() []string {
	daemonSet := a.get(a.daemonSet)
	outline := []string{a.reason(), fmt.Sprint(daemonSet["spec"]), modeOf(a.get(a.settings))}
	for _, n := range a.cluster.nodes {
		_, pod := a.podOn(n)
		outline = append(outline, fmt.Sprint(n.name, " ", imageOfPod(pod), " ", settingsOf(pod), " ", isReady(pod)))
	}
	for _, id := range slices.DeleteFunc(a.list(""), object.ID.IsDaemonSet) {
		if !id.Is("Pod") || id.Namespace != namespace {
			outline = append(outline, id.String())
		}
	}
	return outline
}

func TestACrashAtAnyWriteOfACanaryEndsAsTheCleanRunDoes(t *testing.T) {
	for reason, image := range map[string]string{"Healthy": good + "-2", "RolledBack": breaksRules} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			run := func(planned faults) (web *agent, writes int) {
				w := newNodeWorld(0, 1, 3, true)
				web = w.agents[0]
				if failure := w.play(func() {
					w.install()
					before := w.writes
					w.faults = planned
					w.crashAt += before
					web.spec.Canary = &v1.Canary{Duration: &metav1.Duration{Duration: 2 * tick}}
					web.change(func(v *agentValues) { *v = agentValues{Image: image, Mode: good + "-2"} })
					w.run(2 * time.Minute)
					writes = w.writes - before
					web.wantReason(reason)
					web.checkAtRest()
					w.checkLog()
				}); failure != "" {
					t.Fatalf("with %+v: %s\n%s", planned, failure, strings.Join(w.trace, "\n"))
				}
				return web, writes
			}
			clean, writes := run(faults{})
			t.Logf("it takes %d writes", writes)
			for at := 1; at <= writes; at++ {
				for _, planned := range []faults{{crashAt: at}, {crashAt: at, crashAfter: true}, {crashAt: at, crashAfter: true, crashLosesLog: true}} {
					crashed, _ := run(planned)
					if diff := cmp.Diff(clean.outline(), crashed.outline()); diff != "" {
						t.Fatalf("with %+v (-clean +crashed):\n%s\n%s", planned, diff, strings.Join(crashed.trace, "\n"))
					}
				}
			}
		})
	}
}
