package eventlog

import (
	"encoding/json"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	"pgregory.net/rapid"
)

// export adds to some segments all that a log has after them.
func (f *fixture) export(l *Log, segments []Segment, withState bool) []Segment {
	f.Helper()
	for more := true; more; {
		segment, next, err := l.Export(f.Context(), ExportOptions{After: NewCopy(segments).Last(), State: withState})
		if f.must(err); segment.Events > 0 {
			segment.Number = int64(len(segments) + 1)
			segments = append(segments, segment)
		}
		more = next
	}
	return segments
}

// newDisk opens an empty log with a copy, on the same clock.
func (f *fixture) newDisk(segments []Segment) *Log {
	f.Dir, f.Restore = f.TempDir(), func(func(store.Cursor) bool) *Copy { return NewCopy(segments) }
	return f.open()
}

// copied makes a log of three segments, with ten repairs in each.
func (f *fixture) copied() (l *Log, segments []Segment) {
	l = f.open()
	for range 3 {
		f.fill(l, 10, 2)
		segments = f.export(l, segments, len(segments) == 1)
	}
	return l, segments
}

var everything = store.Query{Bookkeeping: true}

func TestANewDiskCarriesOnFromTheCopy(t *testing.T) {
	f := newFixture(t)
	old, segments := f.copied()
	want, state, copiedUntil := f.events(old, everything), states(old), f.Now()
	f.fill(old, 1, 1)
	f.advance(time.Minute)

	l := f.newDisk(segments)
	for name, s := range states(l) {
		if s.Stale = false; !l.State(name).Stale {
			t.Errorf("%s is not to be checked against the cluster", name)
		}
		equal(t, "the state", state[name], s)
	}
	got := f.events(l, everything)
	equal(t, "the events", want, got[:len(got)-1])
	gap, last := got[len(got)-1], want[len(want)-1]
	if gap.Type != store.Gap || !gap.Memo.Since.Equal(copiedUntil) || gap.LogID == last.LogID || gap.Seq <= last.Seq {
		t.Errorf("after %+v came %+v", last, gap)
	}
	equal(t, "a past moment", f.at(old, epoch.Add(15*time.Second)), f.at(l, epoch.Add(15*time.Second)))
	equal(t, "what follows an old event", got[8:], f.events(l, store.Query{After: want[7].Cursor()}))
	l = f.reopen(l)
	equal(t, "the events after a restart", got, f.events(l, everything))
	equal(t, "the copy", got, f.events(NewCopy(f.export(l, segments, false)), everything))
}

func TestALeaderThatComesBackTakesInWhatAnotherHasLogged(t *testing.T) {
	f := newFixture(t)
	first, segments := f.copied()
	f.fill(first, 5, 1) // These are never copied, and the next log uses their numbers.
	own, dir := f.events(first, everything), f.Dir
	f.must(first.Close())
	second := f.newDisk(segments)
	f.fill(second, 3, 1)
	segments = f.export(second, segments, false)
	others := f.events(second, store.Query{After: segments[2].Last})

	f.Dir, f.Restore = dir, func(func(store.Cursor) bool) *Copy { return NewCopy(segments) }
	back := f.open()
	got := f.events(back, everything)
	equal(t, "the events", slices.Concat(own, others), got[:len(got)-1])
	equal(t, "the next segment's events", 1, f.export(back, segments, false)[len(segments)].Events)
	f.reopen(back)
}

func TestABadSegmentIsAGapOrIsPassedOver(t *testing.T) {
	changed := func(change func(*Segment)) func([]Segment) []Segment {
		return func(all []Segment) []Segment {
			change(&all[1])
			return all
		}
	}
	for name, test := range map[string]struct {
		harm func([]Segment) []Segment
		gap  string
	}{
		"missing": {func(all []Segment) []Segment { return slices.Delete(all, 1, 2) }, "no segment that leads up to number 3"},
		"damaged": {changed(func(s *Segment) { s.Data = s.Data[:len(s.Data)/2] }), "segment 2 is damaged"},
		"not JSON": {changed(func(s *Segment) {
			s.Data = []byte("text")
			s.Checksum = crc32.ChecksumIEEE(s.Data)
		}), "segment 2 is damaged"},
		"miscounted": {changed(func(s *Segment) { s.Events++ }), "segment 2 is damaged"},
		"headless":   {changed(func(s *Segment) { *s = Segment{Number: 2} }), "no segment that leads up to number 3"},
		"newer":      {changed(func(s *Segment) { s.Version = 3 }), "segment 2 has format 3"},
		"repeated":   {func(all []Segment) []Segment { return append(all, all[1], all[0]) }, ""},
		"renumbered": {func(all []Segment) []Segment { return append(all, Segment{Number: 9, Last: all[0].Last}) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			old, segments := f.copied()
			want, from, until := f.events(old, everything), segments[0].Last, segments[1].Last
			segments = test.harm(segments)
			restored := f.newDisk(segments)
			for _, reader := range []store.Reader{NewCopy(segments), restored} {
				got := slices.DeleteFunc(f.events(reader, everything), func(e store.Event) bool { return e.LogID != from.LogID })
				if test.gap == "" {
					equal(t, "the events", want, got)
					continue
				}
				gap := got[11]
				if gap.Type != store.Gap || !strings.Contains(gap.Cause, test.gap) || !gap.Memo.Since.Equal(from.Time) || !gap.Time.Equal(until.Time) {
					t.Fatalf("in place of the segment there is %+v", gap)
				}
				equal(t, "the other events", slices.Concat(want[:11], want[21:]), slices.Delete(got, 11, 12))
				if f.at(reader, until.Time.Add(-time.Second)).Unknown == "" {
					t.Error("the state inside the gap is said to be known")
				}
			}
			f.reopen(restored)
		})
	}
}

func TestATrimmedCopyKnowsTheStateOnlyFromItsFirstSnapshotOn(t *testing.T) {
	f := newFixture(t)
	old, segments := f.copied()
	for _, reader := range []store.Reader{NewCopy(segments[1:]), f.newDisk(segments[1:])} {
		if gap := f.events(reader, everything)[0]; gap.Type != store.Gap || !gap.Memo.Since.IsZero() {
			t.Errorf("it begins with %+v", gap)
		}
		if f.at(reader, epoch.Add(15*time.Second)).Unknown == "" {
			t.Error("a state is told that rests on events which are gone")
		}
		equal(t, "a later moment", f.at(old, epoch.Add(25*time.Second)), f.at(reader, epoch.Add(25*time.Second)))
	}
}

func TestTheCopyAnswersAsTheLogDoes(t *testing.T) {
	f := newFixture(t)
	l, segments := f.copied()
	all, c := f.events(l, everything), NewCopy(segments)
	moment := rapid.Map(rapid.IntRange(0, 32), func(s int) time.Time { return epoch.Add(time.Duration(s) * time.Second) })
	rapid.Check(t, func(t *rapid.T) {
		query := store.Query{
			Addon: rapid.SampledFrom([]string{"", "a0", "a1"}).Draw(t, "addon"), Limit: rapid.IntRange(0, 12).Draw(t, "limit"),
			Since: rapid.OneOf(rapid.Just(time.Time{}), moment).Draw(t, "since"), Until: rapid.OneOf(rapid.Just(time.Time{}), moment).Draw(t, "until"),
			Types: rapid.SampledFrom([][]store.Type{nil, {store.Gap}, {store.Repaired}}).Draw(t, "types"),
		}
		if rapid.Bool().Draw(t, "goes on") {
			query.After = rapid.SampledFrom(all).Draw(t, "after").Cursor()
		}
		equal(t, "the events", f.events(l, query), f.events(c, query))
		at := moment.Draw(t, "at")
		equal(t, "the state", f.at(l, at), f.at(c, at))
	})
}

func TestNoSegmentIsTooLargeForTheAPIServer(t *testing.T) {
	f := newFixture(t)
	l, random := f.open(), rand.NewChaCha8([32]byte{})
	for _, changes := range []int{100, 100, 100, 400} {
		e := repair("a", changes)
		for range changes {
			value := make([]byte, 3000)
			_, _ = random.Read(value)
			text, _ := json.Marshal(value)
			e.Changes = append(e.Changes, store.Change{Path: ".data.key", To: text})
		}
		l.Append(e)
	}
	segments := f.export(l, nil, true)
	for _, s := range segments {
		if len(s.Data) > maxSegmentBytes {
			t.Errorf("segment %d has %d bytes", s.Number, len(s.Data))
		}
	}
	events := f.events(NewCopy(segments), store.Query{Types: []store.Type{store.Repaired}})
	equal(t, "the events", []int64{100, 100, 100, 400}, revisions(events))
	equal(t, "the whole ones", f.events(l, store.Query{Types: []store.Type{store.Repaired}})[:3], events[:3])
	if last := events[3]; len(last.Changes) != 50 || !strings.Contains(last.Message, "too large for the copy") {
		t.Errorf("the largest has %d changes, and says %q", len(last.Changes), last.Message)
	}
}

// sampleSegment is a segment with its data, as testdata/segments-1.json has it. That file may never change.
type sampleSegment struct {
	Segment

	Data []byte `json:"data"`
}

func TestALogOfFormat1IsCopiedAndSegmentsOfFormat1AreStillRead(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(f.path(), f.read("testdata/format-1.db"), 0o600))
	f.advance(time.Hour)
	l := f.open()
	want := slices.DeleteFunc(f.events(l, everything), func(e store.Event) bool { return e.Type == store.Suppressed })
	fresh := f.export(l, nil, true)
	var sample []sampleSegment
	f.must(json.Unmarshal(f.read("testdata/segments-1.json"), &sample))
	sample[0].Segment.Data = sample[0].Data
	for _, c := range []*Copy{NewCopy(fresh), NewCopy([]Segment{sample[0].Segment})} {
		got := f.events(c, everything)
		equal(t, "the events", want, got[len(got)-len(want):])
		equal(t, "the state", states(l), f.at(c, f.Now()).Addons)
	}
}

func BenchmarkRestoreAFullCopy(b *testing.B) {
	f := newFixture(b)
	l := f.open()
	var segments []Segment
	for i := range 150 {
		f.fill(l, 2000, 100)
		segments = f.export(l, segments, i%10 == 0)
	}
	for b.Loop() {
		began := time.Now()
		restored := f.newDisk(segments)
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms-until-open")
		f.events(restored, store.Query{Limit: 1})
	}
}
