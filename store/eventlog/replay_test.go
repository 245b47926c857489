package eventlog

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	"pgregory.net/rapid"

	"ballast.sh/ballast/store/eventlog/internal/journal"
	"ballast.sh/ballast/store/progress"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// anyEvent draws from few objects, paths and values, so that events meet each other's state.
var anyEvent = rapid.Custom(func(t *rapid.T) store.Event {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "text") }
	maybe := func() bool { return rapid.Bool().Draw(t, "set") }
	value := func() json.RawMessage { return json.RawMessage(pick("1", "2", "1", "2", `{ "a": "<b>" }`, "null", "")) }
	object := rapid.SampledFrom([]store.Object{deployment, configMap}).Draw(t, "object")
	path := pick(".spec.replicas", ".spec.replicas", ".data")
	types := append(store.Types(), store.Repaired, store.Repaired, store.Scaled, store.Scaled, store.Scaled, store.Yielded, store.Yielded, store.Contested)
	e := store.Event{Addon: pick("a", "a", "b"), Type: rapid.SampledFrom(types).Draw(t, "type"), Object: object}
	if e.Type == store.Gap || e.Type == store.Started {
		return store.Event{Type: e.Type, Memo: store.Memo{Term: rapid.Int64Range(0, 3).Draw(t, "term")}}
	}
	for range rapid.IntRange(0, 3).Draw(t, "changes") {
		e.Changes = append(e.Changes, store.Change{Path: path, From: value(), To: value(), Manager: pick("x", "y")})
	}
	e.Memo = store.Memo{
		UID: pick("", "", "", "", "u", "u", "u", "v"), Generation: rapid.Int64Range(0, 9).Draw(t, "generation"),
		Yields: []store.Yield{{Object: object, Path: path, To: pick("x", "y")}},
		Fights: []store.Fight{{Object: object, Path: path, Managers: []string{pick("x", "y")}}},
	}
	if maybe() {
		started := progress.Started{Revision: e.Memo.Generation, Healthy: new(int64(0))}
		e.Memo.Rollout.Event = rapid.SampledFrom(append(progress.Events(), started)).Draw(t, "event")
	} else if maybe() {
		format1 := fmt.Appendf(nil, `{"progress": {"revision": %d, "hooksDone": [], "healthy": 0}}`, e.Memo.Generation)
		if err := json.Unmarshal(format1, &e.Memo); err != nil {
			t.Fatal(err)
		}
	}
	if maybe() {
		e.Memo.Record = &store.Record{Object: object, UID: pick("1", "2"), Sent: pick("s", "t"), Drift: []string{path}}
	}
	if maybe() {
		e.Memo.Status = json.RawMessage(pick(`{"revision": 1}`, "1", ""))
		e.Memo.StatusChanges = json.RawMessage(pick(`{"phase": "<b>"}`, `{"revision": null}`, "null", ""))
	}
	return e
})

// anyBatch has a fight somewhere in it, which chance alone would hardly ever make.
var anyBatch = rapid.Custom(func(t *rapid.T) []store.Event {
	const path = ".spec.replicas"
	one, two := json.RawMessage("1"), json.RawMessage("2")
	moves := []store.Change{{Path: path, From: one, To: two, Manager: "x"}, {Path: path, From: two, To: one, Manager: "y"}}
	memo := store.Memo{Yields: []store.Yield{{Object: deployment, Path: path}}, Fights: []store.Fight{{Object: deployment, Path: path}}}
	var fight []store.Event
	for _, kind := range []store.Type{store.Yielded, store.Scaled, store.Contested, store.Scaled, store.Applied} {
		fight = append(fight, store.Event{Addon: "a", Type: kind, Object: deployment, Changes: moves, Memo: memo})
	}
	events := rapid.SliceOfN(anyEvent, 5, 20).Draw(t, "events")
	return slices.Insert(events, rapid.IntRange(0, len(events)).Draw(t, "place"), fight...)
})

func TestReplayFromAnySnapshotGivesTheLiveState(t *testing.T) {
	t.Parallel()
	snapshots := 0
	rapid.Check(t, func(r *rapid.T) {
		f := newFixture(t)
		f.MaxBytes = 1 << 20
		l := f.open()
		defer func() { _ = l.Close() }()
		past := map[time.Time]map[string]store.State{}
		for _, batch := range rapid.SliceOfN(anyBatch, 1, 4).Draw(r, "batches") {
			for _, e := range batch {
				f.advance(time.Duration(rapid.IntRange(1, 70).Draw(r, "minutes")) * time.Minute)
				l.Append(e)
				if e.Type == store.Gap {
					clear(past) // it has no Since, so it covers them all
				}
			}
			// A large event makes a snapshot due.
			l.Append(store.Event{Addon: "a", Type: store.Intended, Message: string(slices.Repeat([]byte("x"), 64<<10))})
			f.sync(l)
			past[f.Now()] = states(l)
		}
		for at, want := range past {
			equal(r, "the state at "+at.String(), want, maps.Collect(maps.All(f.at(l, at).Addons)))
		}
		f.must(l.file.View(func(v journal.View) error {
			for seq, found := uint64(0), true; found; seq, found = v.SnapshotAfter(seq) {
				snapshots++
				state, err := replay(v, v.SnapshotAt(seq), v.Last)
				if err != nil || state.Term != l.memory.Term {
					r.Errorf("replay from %d: term %d, want %d; error %v", seq, state.Term, l.memory.Term, err)
				}
				equal(nonFatal{r}, "the replayed state", states(l), maps.Collect(maps.All(state.Addons)))
			}
			return nil
		}))
	})
	if snapshots < 200 {
		t.Errorf("only %d snapshots were replayed", snapshots)
	}
}

// nonFatal keeps rapid's panic out of a View, which would take it for damage.
type nonFatal struct{ *rapid.T }

func (n nonFatal) Fatalf(format string, args ...any) { n.Errorf(format, args...) }

func TestFoldLeavesEarlierStatesAlone(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		var history []store.State
		var encoded []string
		var state store.State
		for i, e := range slices.Concat(rapid.SliceOfN(anyBatch, 2, 3).Draw(r, "batches")...) {
			e, _ = encodeEvent(e)
			e.Time = epoch.Add(time.Duration(i) * 10 * time.Minute)
			state = state.Fold(e)
			data, _ := json.Marshal(state)
			history, encoded = append(history, state), append(encoded, string(data))
		}
		for i, state := range history {
			data, _ := json.Marshal(state)
			equal(r, "an earlier state", encoded[i], string(data))
		}
	})
}

func TestStateAtIsUnknownInsideAGapAndBeforeTheLog(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	l.BeginAfter(1, time.Time{})
	known := f.advance(time.Minute)
	l.Append(repair("a", 1))
	f.advance(time.Minute)
	l.Append(repair("a", 2))
	hidden := f.advance(time.Hour)
	after := f.advance(time.Hour)
	l.BeginAfter(5, time.Time{})

	equal(t, "before the log", store.Moment{Unknown: "the log has a gap until 2026-03-01T12:00:00Z"}, f.at(l, epoch.Add(-time.Second)))
	equal(t, "between two events", 1, f.at(l, known.Add(time.Second)).Addons["a"].Progress.Revision)
	equal(t, "in the gap", store.Moment{Unknown: "the log has a gap from 2026-03-01T12:02:00Z to 2026-03-01T14:02:00Z"}, f.at(l, hidden))
	equal(t, "stale after the gap", true, f.at(l, after).Addons["a"].Stale)
}
