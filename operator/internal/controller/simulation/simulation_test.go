// Package simulation runs the real controller, in one goroutine, against a cluster in memory that has a few addons. A seed picks what
// happens, from actions_test.go. The files promises_*_test.go have what must hold throughout, and model_test.go what they judge by.
// The tests in test/e2e remain the judge of how a real API server behaves.
package simulation

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/operator/internal/core/field"
)

const actionsPerSeed = 16

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed; 0 picks one at random")
	seeds     = flag.Uint64("seeds", 160, "how many seeds to run")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // Little is kept, and collecting it was a third of the time.
	m.Run()
}

// simulate plays one seed. Half of its actions are on one addon, so that this one gets into deep trouble.
func simulate(seed uint64) (w *world, failure string) {
	w = newWorld(seed, []int{1, 2, 1, 3}[seed%4])
	return w, w.play(func() {
		owner, focus := pick(w, w.addons...), pick(w, w.addons...)
		for _, a := range w.addons {
			a.install(a == owner)
		}
		w.pause()
		for range actionsPerSeed {
			pick(w, focus, pick(w, w.addons...)).act()
		}
		w.settle()
		w.checkWayOut(focus)
	})
}

func (a *addon) install(withSharedObject bool) {
	if a.oneIn(2) {
		a.put(a.hpa, field.Tree{"spec": field.Tree{"scaleTargetRef": field.Tree{"kind": "Deployment", "name": a.name}}})
	}
	a.setValues(values{Image: good, Colour: "red", CRDVersions: pick(a.world, 0, 1, 2), Shared: withSharedObject})
	a.switchDependencies()
	a.switchDeletionPolicy()
}

func TestThePromisesHoldWhateverHappens(t *testing.T) {
	first := *firstSeed
	if first == 0 {
		first = 1 + rand.Uint64N(1<<40)
	}
	t.Logf("%d seeds from %d", *seeds, first)
	var next, failures atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < *seeds && failures.Load() < 10; i = next.Add(1) - 1 {
				w, failure := simulate(first + i)
				if failure == "" {
					continue
				}
				failures.Add(1)
				t.Errorf("%s\nreplay it with: go test ./operator/internal/controller/simulation -run Promises -seed=%d -seeds=1", failure, first+i)
				if *seeds == 1 {
					t.Log("\n" + strings.Join(w.trace, "\n"))
				}
			}
		})
	}
	workers.Wait()
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(4) {
		first, _ := simulate(seed)
		second, _ := simulate(seed)
		if diff := cmp.Diff(first.trace, second.trace); diff != "" || len(first.trace) == 0 {
			t.Fatalf("seed %d (-first +second):\n%s", seed, diff)
		}
	}
}
