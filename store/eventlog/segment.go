package eventlog

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/store"
)

const (
	segmentFormat = 2
	// maxSegmentBytes keeps a segment, in base64, under etcd's limit for one value. maxUnpackedBytes bounds what a reader unpacks.
	maxSegmentBytes, maxUnpackedBytes = 700 << 10, 64 << 20
)

// Segment is a run of events, compressed, to be kept away from the log's disk. A Copy reads segments.
type Segment struct {
	Version int `json:"version"`
	// Number orders the segments of a copy.
	Number int64 `json:"number"`
	// After is the event before the first, or zero at the very start of a log. Last is the segment's own last.
	After store.Cursor `json:"after,omitzero"`
	Last  store.Cursor `json:"last"`
	// Oldest and Newest bound the events' times, which go back when a clock does.
	Oldest time.Time `json:"oldest"`
	Newest time.Time `json:"newest"`
	Events int       `json:"events"`
	// HasState is set if Data ends with the state after the last event.
	HasState bool   `json:"hasState,omitempty"`
	Checksum uint32 `json:"checksum"`
	// Data is gzipped lines of JSON, one for each event.
	Data []byte `json:"-"`
}

// ExportOptions say which events go into a segment.
type ExportOptions struct {
	// After is the last event that is copied already. With none, Limit keeps only that many of the newest.
	After store.Cursor
	Limit int
	// Through, if it is set, is the last event to pack. Nothing is packed unless the log still holds that event.
	Through store.Cursor
	// State asks for the state too. It is added only to a segment that reaches the end of the log.
	State bool
}

// Export packs the next events, but for the Suppressed ones, and reports whether there are more. With none, the segment is zero.
func (l *Log) Export(ctx context.Context, o ExportOptions) (segment Segment, more bool, err error) {
	var state memory
	if o.State {
		l.mu.RLock()
		state = l.memory.clone()
		l.mu.RUnlock()
	}
	l.awaitWriter(ctx)
	page, err := l.pageToExport(ctx, o)
	if err != nil || len(page.Items) == 0 {
		return Segment{}, false, err
	}
	events, after := page.Items, o.After
	if first := events[0]; page.Earlier || after.Time.Before(page.Begins) {
		// Naming an event that the copy lacks tells its readers that some are missing.
		after = store.Cursor{LogID: first.LogID, Seq: first.Seq - 1, Time: first.Time}
	}
	// Events may have come since the state was taken. They are left to the next segment.
	if end := slices.IndexFunc(events, state.endsWith); end >= 0 {
		segment = pack(after, events[:end+1], &state)
		if len(segment.Data) <= maxSegmentBytes {
			return segment, page.More || end+1 < len(events), nil
		}
	}
	segment = pack(after, events, nil)
	for len(segment.Data) > maxSegmentBytes && len(events) > 1 {
		events = events[:len(events)/2]
		segment = pack(after, events, nil)
	}
	if len(segment.Data) > maxSegmentBytes {
		segment = pack(after, []store.Event{abridged(events[0])}, nil)
	}
	return segment, page.More || len(events) < len(page.Items), nil
}

func (l *Log) pageToExport(ctx context.Context, o ExportOptions) (store.Page, error) {
	copied := slices.DeleteFunc(store.Types(), func(t store.Type) bool { return t == store.Suppressed })
	query := store.Query{After: o.After, Limit: o.Limit, Types: copied}
	if o.Through == (store.Cursor{}) {
		return l.page(ctx, query)
	}
	// The time and the number identify an event: a restored backup gives its events another ID.
	isLast := func(e store.Event) bool { return e.Seq == o.Through.Seq && e.Time.Equal(o.Through.Time) }
	atThatTime, err := store.ReadAll(ctx, l, store.Query{Since: o.Through.Time, Until: o.Through.Time, Types: copied})
	if err != nil || !slices.ContainsFunc(atThatTime.Items, isLast) {
		return store.Page{}, err
	}
	page, err := l.page(ctx, query)
	last := slices.IndexFunc(page.Items, isLast)
	switch {
	case last == 0 && page.Items[0].Type == store.Gap:
		return store.Page{}, nil // The log was restored from this copy, and lacks the same events.
	case last >= 0:
		page.Items = page.Items[:last+1]
		page.More = false
	case len(page.Items) > 0 && page.Items[0].Time.After(o.Through.Time):
		return store.Page{}, nil // Limit has left it out.
	}
	return page, err
}

// abridged leaves out of an event what can make it too large for a segment.
func abridged(e store.Event) store.Event {
	const keptChanges = 50
	e.Message += fmt.Sprintf(" (It is too large for the copy, which has at most %d of its %d changes.)", keptChanges, len(e.Changes))
	e.Changes = e.Changes[:min(len(e.Changes), keptChanges)]
	e.Memo = store.Memo{UID: e.Memo.UID}
	return e
}

func pack(after store.Cursor, events []store.Event, state *memory) Segment {
	segment := Segment{
		Version: segmentFormat, After: after, Last: events[len(events)-1].Cursor(), Events: len(events), HasState: state != nil,
		Oldest: slices.MinFunc(events, byTime).Time, Newest: slices.MaxFunc(events, byTime).Time,
	}
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	encoder := json.NewEncoder(zipper)
	encoder.SetEscapeHTML(false)
	// These were decoded from JSON, and a buffer takes every write.
	for _, e := range events {
		_ = encoder.Encode(e)
	}
	if state != nil {
		_ = state.writeJSON(zipper)
	}
	_ = zipper.Close()
	segment.Data = data.Bytes()
	segment.Checksum = crc32.ChecksumIEEE(segment.Data)
	return segment
}

func byTime(a, b store.Event) int { return a.Time.Compare(b.Time) }

// flaw says why a segment cannot be read, as far as can be told without unpacking it.
func (s Segment) flaw() string {
	switch {
	case s.Version > segmentFormat:
		return fmt.Sprintf("segment %d has format %d, and this build reads up to %d", s.Number, s.Version, segmentFormat)
	case s.Version < 1 || s.Events < 1 || s.Events > maxPageEvents || crc32.ChecksumIEEE(s.Data) != s.Checksum:
		return fmt.Sprintf("segment %d is damaged", s.Number)
	}
	return ""
}

// unpack returns the events whose lines are wanted, or all if wanted is nil. With all of them comes the state, if there is one.
func (s Segment) unpack(wanted func(line []byte) bool) (events []store.Event, state *memory, err error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(s.Data))
	if err != nil {
		return nil, nil, err
	}
	text, err := io.ReadAll(io.LimitReader(unzipper, maxUnpackedBytes))
	if err != nil {
		return nil, nil, err
	}
	lines := slices.Collect(bytes.Lines(text))
	want := s.Events
	if s.HasState {
		want++
	}
	if len(lines) != want {
		return nil, nil, fmt.Errorf("it should have %d events, and has %d lines", s.Events, len(lines))
	}
	for _, line := range lines[:s.Events] {
		if wanted != nil && !wanted(line) {
			continue
		}
		// The log's file ends an addon's name and a type with a NUL.
		var e store.Event
		if err := json.Unmarshal(line, &e); err != nil || e.LogID == "" || e.Seq == 0 || strings.ContainsRune(e.Addon+string(e.Type), 0) {
			return nil, nil, errors.Join(errors.New("it has a line that is no event"), err)
		}
		events = append(events, e)
	}
	if s.HasState && wanted == nil {
		err = json.Unmarshal(lines[s.Events], &state)
	}
	return events, state, err
}
