package store

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store/internal/journal"
	"ballast.sh/ballast/store/internal/record"
)

// sample is what testdata/format-1.json says that format-1.db holds. Neither file may ever change.
type sample struct {
	Events []Event          `json:"events"`
	Addons map[string]State `json:"addons"`
}

func TestFormat1IsStillRead(t *testing.T) {
	f := newFixture(t)
	var want sample
	var compact bytes.Buffer
	f.must(json.Compact(&compact, f.read("testdata/format-1.json")))
	decoder := json.NewDecoder(&compact)
	decoder.DisallowUnknownFields()
	f.must(decoder.Decode(&want))
	f.must(os.WriteFile(f.path(), f.read("testdata/format-1.db"), 0o600))

	f.advance(time.Hour)
	l := f.open()
	equal(t, "the sample", want, sample{f.events(l, Query{Bookkeeping: true}), states(l)})
	l.Append(repair("coredns", 9))
	f.reopen(l)
}

func TestANewerFormatIsLeftUntouched(t *testing.T) {
	f := newFixture(t)
	newer := f.read("testdata/format-255.db")
	f.must(os.WriteFile(f.path(), newer, 0o600))
	l := f.open()
	l.Append(repair("a", 1))
	if problem := l.Health().Problem; !strings.Contains(problem, "written by a newer Ballast: it has format 255, and this build reads up to 1. It is left untouched") {
		t.Errorf("the problem is %q", problem)
	}
	equal(t, "the events in memory", []int64{1}, revisions(f.events(l, Query{})))
	if err := l.Close(); err == nil {
		t.Error("Close hides that an event was lost")
	}
	entries, _ := os.ReadDir(f.Dir)
	if len(entries) != 1 || !bytes.Equal(newer, f.read(f.path())) {
		t.Errorf("the folder changed: %v", entries)
	}
}

// FuzzDecodeEvent tries each input as a whole record, and under a good checksum to reach what lies behind.
func FuzzDecodeEvent(f *testing.F) {
	var key []byte
	for i := range 20 {
		event, body := encodeEvent(anyEvent.Example(i))
		event.Seq, event.Time = 1, epoch
		var value []byte
		key, value = queued{event: event, body: body}.entry().Encode()
		f.Add(value)
		f.Add(value[5:])
		f.Add(value[5 : 5+i])
	}
	f.Add([]byte("12345678a\x00Scaled\x00" + `{"changes":[{"from":null}],"memo":{"record":{},"yields":[{}],"fights":[null]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, value := range [][]byte{data, record.Seal(record.Format, key, data)} {
			entry, err := journal.Decode(key, value)
			if err != nil {
				continue
			}
			event, err := decodeEvent("", entry)
			if err != nil {
				continue
			}
			new(memory).fold(event)
			once, first := encodeEvent(event)
			_, second := encodeEvent(once)
			equal(t, "an event that is written twice", string(first), string(second))
		}
	})
}

func TestTypesListsEveryType(t *testing.T) {
	var declared []Type
	for _, match := range regexp.MustCompile(`Type = "(\w+)"`).FindAllSubmatch(newFixture(t).read("event.go"), -1) {
		declared = append(declared, Type(match[1]))
	}
	equal(t, "the types", declared, Types())
}
