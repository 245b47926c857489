package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"ballast.sh/ballast/store"
)

// Copy is a log as some segments hold it. Where a segment is missing or cannot be read, it has a Gap.
type Copy struct {
	parts []part
	// WholeUntil, if it is known, is a time up to which the log had no other event worth copying.
	WholeUntil time.Time
}

// part is one segment. If gap is set, it stands for missing events up to and including Last, and gap says why they are missing.
type part struct {
	Segment

	// before is the last event of the part before.
	before store.Cursor
	gap    string
	// absent is set if the gap is for segments that are not there at all.
	absent bool
}

// NewCopy puts segments in order, and passes over those that only repeat others.
func NewCopy(segments []Segment) *Copy {
	parts := make([]part, len(segments))
	for i, s := range segments {
		parts[i] = part{Segment: s, gap: s.flaw()}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.gap, b.gap)) })
	c, seen := &Copy{}, logEnds{}
	add := func(p part) {
		p.before = c.Last()
		seen[p.Last.LogID] = p.Last.Seq
		if p.gap != "" {
			p.Segment = Segment{Last: p.Last, Oldest: p.Last.Time, Newest: p.Last.Time, Events: 1}
		}
		c.parts = append(c.parts, p)
	}
	for _, p := range parts {
		if p.Last.LogID == "" || seen.has(p.Last) {
			continue
		}
		if p.gap == "" && p.After.LogID != "" && !seen.has(p.After) {
			add(part{Segment: Segment{Last: p.After}, absent: true, gap: fmt.Sprintf("it has no segment that leads up to number %d", p.Number)})
		}
		add(p)
	}
	return c
}

// logEnds has, by a log's ID, the number of the last event that has been seen of it.
type logEnds map[string]uint64

func (ends logEnds) has(event store.Cursor) bool {
	last, known := ends[event.LogID]
	return known && event.Seq <= last
}

// Last is the copy's newest event, or zero if it is empty.
func (c *Copy) Last() store.Cursor {
	if len(c.parts) == 0 {
		return store.Cursor{}
	}
	return c.parts[len(c.parts)-1].Last
}

// Has reports whether the copy reaches as far as an event.
func (c *Copy) Has(event store.Cursor) bool {
	return slices.ContainsFunc(c.parts, func(p part) bool { return p.Last.LogID == event.LogID && p.Last.Seq >= event.Seq })
}

// read returns a part's events, and the state after them if it has that. Given types, it may leave out the others, and the state.
func (p part) read(types ...store.Type) (events []store.Event, state *memory) {
	if p.gap == "" {
		var wanted func([]byte) bool
		if types != nil {
			wanted = func(line []byte) bool {
				return slices.ContainsFunc(types, func(t store.Type) bool { return bytes.Contains(line, []byte(`"type":"`+t+`"`)) })
			}
		}
		var err error
		if events, state, err = p.unpack(wanted); err != nil {
			p.gap = fmt.Sprintf("segment %d is damaged", p.Number)
		}
	}
	if p.gap != "" {
		events = []store.Event{p.gapEvent()}
		state = nil
	}
	// The first Gap of a log that started empty has no beginning. In the copy, it begins at the event before it.
	for i, e := range events {
		if e.Type == store.Gap && e.Addon == "" && e.Memo.Since.IsZero() {
			events[i].Memo.Since = p.before.Time
		}
	}
	return slices.DeleteFunc(events, func(e store.Event) bool { return e.LogID == p.before.LogID && e.Seq <= p.before.Seq }), state
}

// gapEvent is the Gap that stands in for a part's events.
func (p part) gapEvent() store.Event {
	e := store.Event{Version: store.EventVersion, LogID: p.Last.LogID, Seq: p.Last.Seq, Time: p.Last.Time, Type: store.Gap}
	if p.absent && p.before.LogID == "" {
		e.Message = "The copy of history in the API server keeps nothing older."
		return e
	}
	e.Message = "The copy of history in the API server lacks some events."
	e.Cause = p.gap
	return e
}

// Query returns the whole answer as one page. It never waits.
func (c *Copy) Query(ctx context.Context, query store.Query) (store.Page, error) {
	page := store.Page{Items: []store.Event{}, Next: c.Last(), Ends: c.WholeUntil}
	after := query.After
	if after.LogID != "" {
		query.Limit = 0
	}
	// Where the copy lacks the cursor's event, the cursor's time stands in for it.
	exact := c.Has(after)
	if !exact && !page.Next.Time.After(after.Time) {
		page.Next = after // It is from the log itself, which is ahead.
	}
	if !exact && after.Time.After(query.Since) {
		query.Since = after.Time
	}
	for e := range c.newestFirst(ctx, query, exact) {
		if !query.Admits(e.Addon, e.Type, e.Time) || !query.AdmitsObject(e) {
			continue
		}
		if query.Limit > 0 && len(page.Items) == query.Limit {
			page.Earlier = true
			break
		}
		page.Items = append(page.Items, e)
	}
	slices.Reverse(page.Items)
	return page, ctx.Err()
}

// newestFirst walks back to the query's cursor, and unpacks only the parts that overlap its times. exact says that the copy has that cursor.
func (c *Copy) newestFirst(ctx context.Context, query store.Query, exact bool) iter.Seq[store.Event] {
	seen := logEnds{query.After.LogID: query.After.Seq}
	return func(yield func(store.Event) bool) {
		for _, p := range slices.Backward(c.parts) {
			tooLate := !query.Until.IsZero() && p.Oldest.After(query.Until)
			if tooLate || p.Newest.Before(query.Since) || ctx.Err() != nil {
				continue
			}
			events, _ := p.read(query.Types...)
			for _, e := range slices.Backward(events) {
				if seen.has(e.Cursor()) || !yield(e) {
					return
				}
			}
			if exact && seen.has(p.before) {
				return
			}
		}
	}
}

// At returns the state as it was at a time. Up to a minute after the copy's end, that is the last that it knows.
func (c *Copy) At(ctx context.Context, t time.Time) (store.Moment, error) {
	if !c.WholeUntil.IsZero() && t.Sub(c.WholeUntil) > time.Minute {
		return store.Moment{Unknown: "the copy is known to be whole only until " + c.WholeUntil.Format(time.RFC3339)}, nil
	}
	gaps, err := c.Query(ctx, store.Query{Since: t, Types: []store.Type{store.Gap}})
	for _, gap := range gaps.Items {
		if unknown := hides(gap, t); unknown != "" {
			return store.Moment{Unknown: unknown}, err
		}
	}
	if len(c.parts) == 0 || c.parts[0].Oldest.After(t) {
		return store.Moment{Unknown: "the copy has no event that early"}, err
	}
	return c.stateAt(t).moment(), err
}

// stateAt folds the events up to a time, or with zero all of them, on top of the last state before.
func (c *Copy) stateAt(t time.Time) (m memory) {
	tooLate := func(at time.Time) bool { return !t.IsZero() && at.After(t) }
	from := 0
	for i, p := range c.parts {
		if p.HasState && !tooLate(p.Newest) {
			from = i
		}
	}
	m.Partial = from > 0 || c.parts[0].gap != ""
	for _, p := range c.parts[from:] {
		events, state := p.read()
		for _, e := range events {
			if tooLate(e.Time) {
				return m
			}
			m.fold(e)
		}
		if state != nil {
			m = *state
		}
	}
	return m
}
