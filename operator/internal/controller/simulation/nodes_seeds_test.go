package simulation

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var nodeSeeds = flag.Uint64("node-seeds", 40, "how many seeds to run on a cluster with nodes")

// simulateNodes plays one seed. One operator in five has no probe pods.
func simulateNodes(seed uint64) (w *nodeWorld, failure string) {
	w = newNodeWorld(seed, []int{1, 2, 1, 3}[seed%4], 4, seed%5 != 0)
	return w, w.play(func() {
		w.install()
		focus := pick(w.world, w.agents...)
		focus.upgradeIntoCanary()
		for range actionsPerSeed {
			pick(w.world, focus, pick(w.world, w.agents...)).act()
		}
		w.settle()
		w.checkWayOut()
	})
}

func TestNoBadAgentGetsPastItsCanaryWhateverHappens(t *testing.T) {
	t.Parallel()
	first := *firstSeed
	if first == 0 {
		first = 1 + rand.Uint64N(1<<40)
	}
	t.Logf("%d seeds from %d", *nodeSeeds, first)
	failures := 0
	for seed := first; seed < first+*nodeSeeds && failures < 20; seed++ {
		w, failure := simulateNodes(seed)
		if failure == "" {
			continue
		}
		failures++
		t.Errorf("%s\nreplay it with: go test ./operator/internal/controller/simulation -run NoBadAgent -seed=%d -node-seeds=1", failure, seed)
		if *nodeSeeds == 1 {
			t.Log("\n" + strings.Join(w.trace, "\n"))
		}
	}
}

func TestASeedWithNodesReplaysExactly(t *testing.T) {
	first, _ := simulateNodes(1)
	second, _ := simulateNodes(1)
	if diff := cmp.Diff(first.trace, second.trace); diff != "" || len(first.trace) == 0 {
		t.Fatalf("(-first +second):\n%s", diff)
	}
}
