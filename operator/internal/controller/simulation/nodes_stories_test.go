package simulation

import (
	"strings"
	"testing"
	"time"
)

// tellsOfAgents plays a story on two agents that run well on four nodes. The promises are checked throughout, as they are in a seed.
func tellsOfAgents(t *testing.T, story func(web, dns *agent)) {
	t.Helper()
	w := newNodeWorld(0, 2, 4, true)
	if failure := w.play(func() {
		w.install()
		story(w.agents[0], w.agents[1])
	}); failure != "" {
		t.Fatalf("%s\n%s", failure, strings.Join(w.trace, "\n"))
	}
}

func TestEachBadAgentReachesOneNodeAndIsRolledBack(t *testing.T) {
	for _, flaw := range append([]string{broken}, harms...) {
		t.Run(flaw, func(t *testing.T) {
			tellsOfAgents(t, func(web, _ *agent) {
				web.upgradeTo(flaw)
				web.cluster.run(3 * time.Minute)
				web.wantReason("RolledBack")
				if !strings.Contains(web.standing(), "node-001") || len(web.excused) > 0 {
					web.failf("it says %s, and %v are excused", web.standing(), web.excused)
				}
				web.cluster.settle()
			})
		})
	}
}

// install gives each agent a good first revision.
func (w *nodeWorld) install() {
	for _, a := range w.agents {
		a.upgradeTo(good)
	}
	w.run(10 * time.Second)
	for _, a := range w.agents {
		a.wantReason("Healthy")
	}
}
