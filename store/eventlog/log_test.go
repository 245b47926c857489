package eventlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

func TestAppendStampsFoldsAndObservesInOrder(t *testing.T) {
	f := newFixture(t)
	var observed []store.Event
	f.Observe = func(e store.Event) { observed = append(observed, e) }
	l := f.open()
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for n := range int64(20) {
				addon := fmt.Sprint("a", worker)
				l.Append(repair(addon, int(n)))
				if got := l.State(addon).Progress.Revision; got != n {
					t.Errorf("right after event %d, the state is at %d", n, got)
				}
				_ = l.Sync(t.Context())
			}
		})
	}
	group.Wait()
	f.sync(l)
	events := f.events(l, store.Query{Bookkeeping: true})
	equal(t, "the number of events, with the first Gap", 161, len(events))
	for i, e := range events {
		if e.Seq != uint64(i+1) || e.Version != 1 || e.LogID == "" || !e.Time.Equal(epoch) {
			t.Fatalf("event %d is stamped wrongly: %+v", i+1, e)
		}
	}
	equal(t, "the observed events", events, observed)
}

func TestBeginLogsAGapOnlyWhenAnotherLeaderCameBetween(t *testing.T) {
	f := newFixture(t)
	gaps := 0
	for _, step := range []struct {
		term   int64
		gap    bool
		reason string
	}{
		{7, true, "a new log has one Gap, not two"},
		{7, false, "the same term goes on"},
		{8, false, "the lease passed from this log's operator to the next process"},
		{10, true, "term 9 was someone else's"},
		{1, true, "the lease was made again"},
	} {
		last := f.Now()
		f.advance(time.Hour)
		l := f.open()
		l.BeginAfter(step.term, time.Time{})
		got := f.gaps(l)
		if step.gap {
			gaps++
		}
		equal(t, step.reason, gaps, len(got))
		if step.gap && gaps > 1 {
			equal(t, "when the Gap began", last, got[gaps-1].Memo.Since)
		}
		f.must(l.Close())
	}
}

func TestSuppressedPassesAreLoggedEveryFiveMinutes(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	for range 3600 {
		l.Suppress("a", 3)
		f.advance(time.Second)
	}
	equal(t, "the passes in Health", 3600, l.Health().Suppressed)
	events := f.events(f.reopen(l), store.Query{Types: []store.Type{store.Suppressed}})
	var passes int64
	for i, e := range events {
		passes += e.Memo.Passes
		if i > 0 && i < len(events)-1 && e.Time.Sub(events[i-1].Time) < 5*time.Minute {
			t.Errorf("two events are only %s apart", e.Time.Sub(events[i-1].Time))
		}
	}
	equal(t, "the events for an hour", 12, len(events))
	equal(t, "the passes that they stand for, with those left at shutdown", 3600, passes)
}

func TestSuppressedPassesAreLoggedBeforeAQueryButNotForAFollower(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	l.Suppress("a", 1)
	page, err := l.Query(t.Context(), store.Query{Types: []store.Type{store.Suppressed}})
	f.must(err)
	equal(t, "the events before a query", 1, len(page.Items))
	l.Suppress("a", 1)
	f.sync(l)
	equal(t, "the events after a cursor", 0, len(f.events(l, store.Query{After: page.Next})))

	f.advance(5 * time.Minute)
	page, err = l.Query(t.Context(), store.Query{After: page.Next, Wait: true})
	f.must(err)
	equal(t, "the events once the count is old, with no further pass", 1, len(page.Items))
}

func TestValuesKeepTheirBytesAndBadOnesLoseNoEvent(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	changes := []store.Change{{From: json.RawMessage(`"a<b"`), To: json.RawMessage(`"a\u003cb"`)}, {From: json.RawMessage(`{oops`)}}
	l.Append(store.Event{Addon: "a", Type: store.Applied, Changes: changes})
	want := []store.Change{changes[0], {From: json.RawMessage(`"{oops"`)}}
	equal(t, "the changes", want, f.events(f.reopen(l), store.Query{Types: []store.Type{store.Applied}})[0].Changes)
}

func TestAHungDiskHoldsUpOnlyTheFirstSync(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hang := make(chan struct{})
	f.Observe = func(store.Event) { <-hang }
	l := f.open()
	l.Append(repair("a", 1))
	if err := l.Sync(t.Context()); !errors.Is(err, errSlow) {
		t.Errorf("Sync = %v, want it to give up", err)
	}
	l.Append(repair("a", 2))
	equal(t, "the problem", errSlow.Error(), l.Health().Problem)
	equal(t, "the state meanwhile", 2, l.State("a").Progress.Revision)
	close(hang)
	f.sync(l)
	equal(t, "the events", []int64{1, 2}, revisions(f.events(f.reopen(l), store.Query{})))
}
