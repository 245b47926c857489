package eventlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

// blockDir puts a file where the folder should be, which stops root too, as permissions do not.
func (f *fixture) blockDir() (unblock func()) {
	f.Dir = filepath.Join(f.Dir, "data")
	f.must(os.WriteFile(f.Dir, nil, 0o600))
	return func() { f.must(os.Remove(f.Dir)) }
}

func TestALogThatCannotBeMadeWorksFromMemoryAndRecovers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	unblock := f.blockDir()
	observed := make(chan store.Event, 10)
	f.Observe = func(e store.Event) { observed <- e }
	l := f.open()
	l.Append(repair("a", 1))
	if err := l.Sync(t.Context()); err == nil || !strings.Contains(l.Health().Problem, "not a directory") {
		t.Errorf("Sync = %v and Health = %+v; both should name the cause", err, l.Health())
	}
	equal(t, "the observed types", []store.Type{store.Gap, store.Repaired}, []store.Type{(<-observed).Type, (<-observed).Type})
	page, err := serve(t, l).Query(t.Context(), store.Query{})
	f.must(err)
	equal(t, "the problem that readers see", l.Health().Problem, page.Problem)
	equal(t, "the events in memory", []int64{1}, revisions(page.Items))

	unblock()
	f.eventually("the log is well", func() bool { return l.Health().Problem == "" })
	equal(t, "the next observed type, with none repeated", store.Gap, (<-observed).Type)
	equal(t, "the events on the disk", []int64{1}, revisions(f.events(f.reopen(l), store.Query{})))
}

func TestADegradedLogKeepsOnlyTheNewestEvents(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	unblock := f.blockDir()
	l := f.open()
	l.Append(repair("early", 7))
	for n := range 40 {
		f.advance(time.Second)
		l.Append(store.Event{Addon: "a", Type: store.Applied, Revision: int64(n), Message: strings.Repeat("x", maxQueueBytes/32)})
	}
	kept := revisions(f.events(l, store.Query{}))
	equal(t, "the first and last events in memory", []int64{9, 39}, []int64{kept[0], kept[len(kept)-1]})

	unblock()
	f.sync(l)
	equal(t, "the state from a dropped event, after a restart", 7, f.reopen(l).State("early").Progress.Revision)
}

func TestALockedLogIsWaitedForAndThenContinued(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.open()
	f.fill(first, 2, 1)
	last := f.Now()
	f.advance(time.Minute)
	second := f.open()
	if problem := second.Health().Problem; !strings.Contains(problem, ErrLocked.Error()) {
		t.Errorf("the problem is %q", problem)
	}
	second.Append(repair("b", 2))

	f.must(first.Close())
	f.sync(second)
	equal(t, "the events of both", []int64{0, 1, 2}, revisions(f.events(second, store.Query{})))
	gaps := f.gaps(second)
	equal(t, "when the last Gap began", last, gaps[len(gaps)-1].Memo.Since)
	equal(t, "the files set aside", 0, len(f.setAside()))
	f.reopen(second)
}
