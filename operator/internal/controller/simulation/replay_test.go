package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
	"ballast.sh/ballast/store/progress"
)

// snapshotEvery is how many events lie between the snapshots that are replayed from.
const snapshotEvery = 40

// TestStoredEventsReplayToTheLiveState goes on with more seeds until it has met every type of event. The live state is the fold of
// events that were never encoded, so a field that is lost on the way to the disk shows as a difference.
func TestStoredEventsReplayToTheLiveState(t *testing.T) {
	unseen := map[string]bool{}
	for _, e := range progress.Events() {
		unseen[progress.NameOf(e)] = true
	}
	replay := func(w *world) {
		stored := throughTheDisk(t, w.log.events)
		for _, e := range stored {
			if event := e.Memo.Rollout.Event; event != nil {
				delete(unseen, progress.NameOf(event))
			}
		}
		checkReplays(t, stored, w.log.states)
	}
	// No seed moves a chart to another repository.
	tells(t, func(web *addon) {
		web.editSpec(func(spec *v1.AddonSpec) { spec.Chart.Repository = "oci://mirror.example.com" })
		web.wait(5 * time.Second)
		replay(web.world)
	})
	// Few seeds keep an Addon with spec.adopt from rendering while another prunes.
	tellsOfTwo(t, func(web, dns *addon) {
		dns.setValues(values{Image: good, Colour: "red"})
		web.setValues(values{Image: good, Colour: "red", Extra: "extra-a"})
		web.wait(35 * time.Second)
		dns.editSpec(func(spec *v1.AddonSpec) { spec.Adopt, spec.ValuesYAML = true, "a: [" })
		web.setValues(values{Image: good, Colour: "red"})
		web.wait(time.Minute)
		dns.editSpec(func(spec *v1.AddonSpec) { spec.Adopt, spec.ValuesYAML = false, "" })
		web.wait(time.Minute)
		replay(web.world)
	})
	// Those seeds have no nodes.
	tellsOfAgents(t, func(web, _ *agent) {
		web.upgradeTo(good + "-2")
		web.cluster.run(2 * time.Minute)
		replay(web.world)
	})
	for seed := uint64(1); len(unseen) > 0 && seed <= 160 && !t.Failed(); seed++ {
		w, _ := simulate(seed)
		replay(w)
	}
	if len(unseen) > 0 {
		t.Errorf("no run had these events: %v", slices.Sorted(maps.Keys(unseen)))
	}
}

// throughTheDisk writes events to a real log, and reads them back from its file.
func throughTheDisk(t *testing.T, events []store.Event) []store.Event {
	var now atomic.Pointer[time.Time]
	now.Store(&events[0].Time)
	options := eventlog.Options{Dir: t.TempDir(), Now: func() time.Time { return *now.Load() }}
	log := eventlog.Open(options)
	for _, e := range events {
		now.Store(&e.Time)
		log.Append(e)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	log = eventlog.Open(options)
	defer log.Close()
	page, err := store.ReadAll(t.Context(), log, store.Query{Bookkeeping: true})
	if err != nil {
		t.Fatal(err)
	}
	return page.Items
}

func checkReplays(t *testing.T, stored []store.Event, live map[string]store.State) {
	soFar := &eventLog{states: map[string]store.State{}}
	for i, e := range stored {
		if i%snapshotEvery == 0 {
			var replayed eventLog
			snapshot, _ := json.Marshal(soFar.states)
			if err := json.Unmarshal(snapshot, &replayed.states); err != nil {
				t.Fatal(err)
			}
			for _, later := range stored[i:] {
				replayed.fold(later)
			}
			if diff := cmp.Diff(live, replayed.states, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("the state, from a snapshot after %d events (-live +replayed):\n%s", i, diff)
			}
		}
		soFar.fold(e)
	}
}
