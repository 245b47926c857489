package eventlog

import (
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

func TestRetentionByAgeKeepsTheState(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.maxAge = 24 * time.Hour
	l := f.open()
	l.Append(repair("old", 100))
	for hour := range 48 {
		f.advance(time.Hour)
		l.Append(repair("a", hour))
	}
	f.eventually("the first day is gone", func() bool { return len(f.events(l, store.Query{})) == 25 })
	l = f.reopen(l)
	equal(t, "the state of an addon with no event left", 100, l.State("old").Progress.Revision)
	equal(t, "a time before retention", "the log keeps nothing from before 2026-03-02T11:00:00Z", f.at(l, epoch.Add(time.Hour)).Unknown)
	equal(t, "the first time that is kept", 22, f.at(l, epoch.Add(23*time.Hour)).Addons["a"].Progress.Revision)

	f.advance(48 * time.Hour)
	f.eventually("every event is gone", func() bool { return len(f.events(l, store.Query{})) == 0 })
	equal(t, "the state of an empty log", 47, f.at(f.reopen(l), f.Now()).Addons["a"].Progress.Revision)
}

func TestRetentionBySizeBoundsTheFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.MaxBytes = 2 << 20
	l := f.open()
	l.Append(repair("old", 100))
	const events = 6000 // about five times what fits
	for n := range events {
		e := repair("a", n)
		e.Cause = strings.Repeat("x", n%2000)
		if l.Append(e); n%20 == 0 {
			f.sync(l)
		}
	}
	l = f.reopen(l)
	if size := int64(len(f.read(f.path()))); size > f.MaxBytes || size != l.Health().Bytes {
		t.Errorf("the file has %d bytes, Health says %d, and the limit is %d", size, l.Health().Bytes, f.MaxBytes)
	}
	kept := revisions(f.events(l, store.Query{Addon: "a"}))
	if len(kept) < 200 || kept[len(kept)-1] != events-1 || kept[0] != int64(events-len(kept)) {
		t.Errorf("want the newest events without holes, got %d from %d to %d", len(kept), kept[0], kept[len(kept)-1])
	}
	equal(t, "the state of an addon with no event left", 100, l.State("old").Progress.Revision)
}
