package eventlog

import (
	"os"
	"slices"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

// keepCopy has the log read these segments whenever it asks for its copy.
func (f *fixture) keepCopy(segments *[]Segment) {
	f.Restore = func(func(store.Cursor) bool) *Copy { return NewCopy(*segments) }
}

func TestALogThatIsLostWhileOpenGetsItsPastBackFromTheCopy(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(path string) error{
		"deleted": os.Remove,
		"damaged": func(path string) error { return os.Truncate(path, int64(2*pageSize)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var segments []Segment
			f.keepCopy(&segments)
			l := f.open()
			f.fill(l, 100, 1)
			segments = f.export(l, nil, false)
			past, copiedUntil := f.events(l, everything), f.Now()
			then := f.at(l, epoch.Add(50*time.Second))
			f.fill(l, 1, 2) // The copy never gets this one.

			f.must(harm(f.path()))
			f.advance(time.Second)
			l.Append(repair("b", 7))
			f.eventually("a Gap is logged", func() bool { return l.State("a0").Stale })
			f.sync(l)

			got := f.events(l, everything)
			equal(t, "the number of events", len(past)+2, len(got))
			equal(t, "the past", past, got[:len(past)])
			equal(t, "the event that waited", []int64{7}, revisions(got[len(past):]))
			equal(t, "the start of the Gap", copiedUntil, got[len(got)-1].Memo.Since)
			equal(t, "a past moment", then, f.at(l, epoch.Add(50*time.Second)))
			equal(t, "the state, which is newer than the copy's", 0, l.State("a0").Progress.Revision)
			if !slices.IsSortedFunc(got, func(a, b store.Event) int { return int(a.Seq) - int(b.Seq) }) {
				t.Errorf("the numbers fall: %+v", got[len(past)-1:])
			}
			equal(t, "the copy", got, f.events(NewCopy(f.export(l, segments, false)), everything))
			equal(t, "the events after a restart", got, f.events(f.reopen(l), everything))
		})
	}
}

func TestEventsThatWereCopiedFromMemoryAreRestoredOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var segments []Segment
	f.keepCopy(&segments)
	f.must(os.WriteFile(f.path(), f.read("testdata/format-255.db"), 0o600))
	l := f.open()
	l.Append(repair("a", 1))
	segments = f.export(l, nil, false)
	l.Append(repair("a", 2))

	f.must(os.Remove(f.path()))
	f.sync(l)
	equal(t, "the events", []int64{1, 2}, revisions(f.events(l, everything)))
	equal(t, "the copy", []int64{1, 2}, revisions(f.events(NewCopy(f.export(l, segments, false)), everything)))
	f.reopen(l)
}
