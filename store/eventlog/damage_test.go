package eventlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/probe"
)

var pageSize = os.Getpagesize()

// closedLog returns a file's bytes and events.
func closedLog(t *testing.T, count int) ([]byte, []store.Event) {
	f := newFixture(t)
	l := f.open()
	f.fill(l, count, 3)
	events := f.events(l, store.Query{})
	f.must(l.Close())
	return f.read(f.path()), events
}

// everywhere changes each copy of a text, since a freed page can hold an old one.
func everywhere(data []byte, text string) []byte {
	return bytes.ReplaceAll(data, []byte(text), append([]byte{text[0] ^ 1}, text[1:]...))
}

// loopBranches makes each of bbolt's branch pages its own child, in at most its first few places.
func loopBranches(data []byte, places int) []byte {
	const branchFlag, header, element = 1, 16, 16
	for id := 2; (id+1)*pageSize <= len(data); id++ {
		page := data[id*pageSize:]
		if binary.NativeEndian.Uint64(page) == uint64(id) && binary.NativeEndian.Uint16(page[8:]) == branchFlag {
			for i := range min(places, int(binary.NativeEndian.Uint16(page[10:]))) {
				binary.NativeEndian.PutUint64(page[header+i*element+8:], uint64(id))
			}
		}
	}
	return data
}

func TestADamagedLogIsSetAsideAndAGapIsLogged(t *testing.T) {
	t.Parallel()
	whole, _ := closedLog(t, 200)
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":                 func([]byte) []byte { return []byte{} },
		"cut in half":             func(data []byte) []byte { return data[:len(data)/2] },
		"cut to its first page":   func(data []byte) []byte { return data[:pageSize] },
		"zeroed in the middle":    func(data []byte) []byte { clear(data[len(data)/3 : len(data)/3*2]); return data },
		"a bit in an event":       func(data []byte) []byte { return everywhere(data, "Repair number 17.") },
		"a bit in the head":       func(data []byte) []byte { return everywhere(data, `"last":`) },
		"a bit in an index key":   func(data []byte) []byte { return everywhere(data, "a1\x00\x00\x00\x00\x00\x00\x00\x00\x06") },
		"a bit in the first root": func(data []byte) []byte { data[40] ^= 1; return data },
		"a bit in the other root": func(data []byte) []byte { data[pageSize+40] ^= 1; return data },
		"pages in a circle":       func(data []byte) []byte { return loopBranches(data, pageSize) },
		"not a log at all":        func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 5000) },
	} {
		t.Run(name, func(t *testing.T) {
			f, damaged := newFixture(t), damage(bytes.Clone(whole))
			f.must(os.WriteFile(f.path(), damaged, 0o600))
			if _, err := Verify(t.Context(), f.path()); !errors.Is(err, ErrDamaged) {
				t.Errorf("Verify = %v, want damage", err)
			}
			l := f.open()
			l.BeginAfter(4, time.Time{})
			l.Append(repair("a", 1))
			f.sync(l)
			if aside := f.setAside(); len(aside) != 1 || !bytes.Equal(f.read(aside[0]), damaged) {
				t.Fatalf("the damaged file was not kept as it was: %v", aside)
			}
			if gaps := f.gaps(l); len(gaps) != 1 || !strings.Contains(gaps[0].Message, "events.db.damaged-20260301T120000Z") || gaps[0].Cause == "" {
				t.Errorf("want one Gap that names the file and the damage, got %+v", gaps)
			}
			equal(t, "the addons", []string{"a"}, l.Addons())
		})
	}
}

func TestALogCutAtAnyLengthIsDamaged(t *testing.T) {
	t.Parallel()
	whole, _ := closedLog(t, 5)
	f := newFixture(t)
	for length := 0; length < 5*pageSize; length += pageSize / 2 {
		for _, length := range []int{length, length + 100} {
			f.must(os.WriteFile(f.path(), whole[:length], 0o600))
			if _, err := Verify(t.Context(), f.path()); !errors.Is(err, ErrDamaged) {
				t.Errorf("at %d bytes, Verify = %v", length, err)
			}
		}
	}
}

func TestNoFlippedBitGivesAWrongHistory(t *testing.T) {
	t.Parallel()
	whole, events := closedLog(t, 60)
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for range 60 {
		f, data := newFixture(t), bytes.Clone(whole)
		// The start of a page holds bbolt's own structure, which has no checksums.
		at := random.IntN(len(data)/pageSize)*pageSize + random.IntN(1<<random.IntN(13))
		data[at] ^= 1 << random.IntN(8)
		f.must(os.WriteFile(f.path(), data, 0o600))
		l := f.open()
		if got := f.events(l, store.Query{}); len(f.setAside()) > 0 {
			noticed++
		} else {
			equal(t, "the events after a flip that was not noticed", events, got)
		}
		f.must(l.Close())
	}
	if noticed < 10 {
		t.Errorf("only %d flips hit anything", noticed)
	}
}

// largeLog returns a file that a start does not check in full. Addon a is at revision 11 in it.
func largeLog(t *testing.T) []byte {
	f := newFixture(t)
	l := f.open()
	for n := range 12 {
		f.advance(time.Second)
		l.Append(repair("a", n), store.Event{Addon: "b", Type: store.Applied, Message: strings.Repeat("x", 1<<20)})
		f.sync(l)
	}
	// The check reads each addon's last event. Without this, the log's own is its very first.
	l.BeginAfter(0, time.Time{})
	f.must(l.Close())
	return f.read(f.path())
}

func TestDamageBeyondTheStartUpCheckIsHandledWhenItIsMet(t *testing.T) {
	t.Parallel()
	whole := largeLog(t)
	record, circle := everywhere(whole, "Repair number 2."), loopBranches(bytes.Clone(whole), 1)
	query := func(f *fixture, l *Log) {
		if _, err := l.Query(f.Context(), store.Query{Addon: "a"}); !errors.Is(err, ErrDamaged) {
			f.Errorf("Query = %v, want damage", err)
		}
	}
	for name, test := range map[string]struct {
		damaged []byte
		meet    func(*fixture, *Log)
	}{
		"a record, by a query":   {record, query},
		"a record, by retention": {record, func(f *fixture, _ *Log) { f.advance(2 * defaultMaxAge) }},
		"a circle, unasked":      {circle, func(*fixture, *Log) {}},
		// The log may have found the circle first. Then the query reads the new file.
		"a circle, by a query": {circle, func(f *fixture, l *Log) { _, _ = l.Query(f.Context(), store.Query{}) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.must(os.WriteFile(f.path(), test.damaged, 0o600))
			if err := probe.Check(t.Context(), f.path(), wholeCheckBytes); err != nil {
				t.Fatalf("the check at a start, which reads only the end, gave %v", err)
			}
			l := f.open()
			test.meet(f, l)
			f.eventually("the file is replaced", func() bool { return len(f.setAside()) == 1 && l.State("a").Stale })
			f.sync(l)
			equal(t, "the state, which memory still had", 11, l.State("a").Progress.Revision)
			equal(t, "the Gaps", 1, len(f.gaps(f.reopen(l))))
		})
	}
}

func TestAnArchiveWhoseOldPagesLeadInACircleIsDamaged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.must(os.WriteFile(f.path(), loopBranches(largeLog(t), 1), 0o600))
	archive, err := OpenArchive(t.Context(), f.path())
	f.must(err)
	defer func() { f.must(archive.Close()) }()
	if _, err := archive.Query(t.Context(), store.Query{}); !errors.Is(err, ErrDamaged) {
		t.Errorf("Query = %v, want damage", err)
	}
	if _, err := archive.At(t.Context(), epoch.Add(time.Second)); !errors.Is(err, ErrDamaged) {
		t.Errorf("At = %v, want damage", err)
	}
}

func TestALogThatIsHarmedWhileOpenIsReplaced(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		harm  func(path string) error
		aside int
	}{
		"deleted":   {os.Remove, 0},
		"truncated": {func(path string) error { return os.Truncate(path, int64(2*pageSize)) }, 1},
		"emptied":   {func(path string) error { return os.Truncate(path, 0) }, 1},
		"zeroed": {func(path string) error {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err == nil {
				info, _ := file.Stat()
				_, err = file.WriteAt(make([]byte, int(info.Size())-2*pageSize), int64(2*pageSize))
			}
			return errors.Join(err, file.Close())
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			l := f.open()
			f.fill(l, 100, 1)
			f.must(test.harm(f.path()))
			// This reads pages that are no longer there.
			_, _ = l.Query(t.Context(), store.Query{})
			l.Append(repair("a0", 100))
			f.eventually("a Gap is logged", func() bool { return l.State("a0").Stale })
			f.sync(l)
			equal(t, "the files set aside", test.aside, len(f.setAside()))
			equal(t, "the events", []int64{100}, revisions(f.events(l, store.Query{})))
			if f.at(l, epoch.Add(time.Second)).Unknown == "" {
				t.Error("the state at a time that the lost file covered is said to be known")
			}
			f.reopen(l)
		})
	}
}
