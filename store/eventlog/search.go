package eventlog

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// A page is bounded, so that reading a whole log takes little of the operator's memory.
const maxPageEvents, maxPageBytes = 2000, 2 << 20

// search answers a query from a file, and from the events that could not be written to it.
type search struct {
	store.Query
	// end is the newest event's place.
	end store.Cursor
	// view is nil if there is no file.
	view      *journal.View
	unwritten []queued
}

func (s search) page(ctx context.Context) (store.Page, error) {
	page := store.Page{Items: []store.Event{}, Next: s.end}
	from, err := s.first(ctx, &page)
	if err != nil {
		return store.Page{}, err
	}
	if s.view != nil && s.view.Base > 0 {
		page.Begins = s.view.BaseTime()
	}
	size, last := 0, s.end
	for entry := range s.candidates(ctx, from, false) {
		if len(page.Items) == maxPageEvents || size > maxPageBytes {
			page.Next = last
			page.More = true
			break
		}
		event, err := decodeEvent(s.end.LogID, entry)
		if err != nil {
			return store.Page{}, err
		}
		if s.AdmitsObject(event) {
			page.Items = append(page.Items, event)
			size += len(entry.Body)
			last.Seq = entry.Seq
			last.Time = entry.Time
		}
	}
	return page, ctx.Err()
}

// first returns the number at which the page begins.
func (s *search) first(ctx context.Context, page *store.Page) (uint64, error) {
	switch {
	case s.After.LogID == s.end.LogID:
		return s.After.Seq + 1, nil
	case s.After.LogID != "":
		if place, err := s.find(ctx, s.After); place > 0 || err != nil {
			return place + 1, err
		}
		if s.After.Time.After(s.Since) {
			s.Since = s.After.Time
		}
		return 0, nil
	case s.Limit <= 0:
		return 0, nil
	}
	from, count := s.end.Seq+1, 0
	for entry := range s.candidates(ctx, 0, true) {
		if s.Object != (store.Object{}) {
			event, err := decodeEvent(s.end.LogID, entry)
			if err != nil {
				return 0, err
			}
			if !s.AdmitsObject(event) {
				continue
			}
		}
		if count == s.Limit {
			page.Earlier = true
			break
		}
		from = entry.Seq
		count++
	}
	return from, nil
}

// find returns the place of an event that has been restored from another log, or 0.
func (s search) find(ctx context.Context, event store.Cursor) (uint64, error) {
	s.Query = store.Query{Since: event.Time, Until: event.Time, Bookkeeping: true}
	if event.Time.IsZero() {
		return 0, nil
	}
	for entry := range s.candidates(ctx, 0, false) {
		// The time and the number identify it: a restored backup gives its events another ID.
		if found, err := decodeEvent(s.end.LogID, entry); err != nil || found.Seq == event.Seq {
			return entry.Seq, err
		}
	}
	return 0, nil
}

// candidates walks the entries from a number on that match as far as can be told without parsing them.
func (s search) candidates(ctx context.Context, from uint64, backward bool) iter.Seq[journal.Entry] {
	sources := []iter.Seq[journal.Entry]{s.fromFile(from, backward), s.fromMemory(from, backward)}
	if backward {
		slices.Reverse(sources)
	}
	var name []byte
	if s.Object.Name != "" {
		name, _ = marshal(s.Object.Name) // Any string encodes.
	}
	return func(yield func(journal.Entry) bool) {
		for _, source := range sources {
			for entry := range source {
				kind := store.Type(entry.Type)
				if ctx.Err() != nil {
					return
				}
				if !s.Admits(entry.Addon, kind, entry.Time) {
					continue
				}
				mayMatch := kind == store.Gap || bytes.Contains(entry.Body, name)
				if mayMatch && !yield(entry) {
					return
				}
			}
		}
	}
}

func (s search) fromFile(from uint64, backward bool) iter.Seq[journal.Entry] {
	if s.view == nil {
		return slices.Values([]journal.Entry(nil))
	}
	r := s.view.Span(s.Since, s.Until)
	r.From = max(r.From, from)
	r.To = min(r.To, s.end.Seq)
	r.Backward = backward
	if len(s.unwritten) > 0 {
		// They may have been committed since they were listed.
		r.To = min(r.To, s.unwritten[0].event.Seq-1)
	}
	if s.Addon != "" {
		r.Addons = []string{s.Addon, ""}
	}
	return s.view.Entries(r)
}

func (s search) fromMemory(from uint64, backward bool) iter.Seq[journal.Entry] {
	walk := slices.All(s.unwritten)
	if backward {
		walk = slices.Backward(s.unwritten)
	}
	return func(yield func(journal.Entry) bool) {
		for _, next := range walk {
			if next.event.Seq >= from && !yield(next.entry()) {
				return
			}
		}
	}
}

// searchFile answers from a file alone.
func searchFile(ctx context.Context, v journal.View, query store.Query) (store.Page, error) {
	return search{Query: query, view: &v, end: store.Cursor{LogID: v.ID, Seq: v.Last, Time: v.Time}}.page(ctx)
}
