package store

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Reader answers questions about the past. Client is one, and so are package eventlog's Log, Archive and Copy.
type Reader interface {
	// Query returns the first page of an answer.
	Query(ctx context.Context, query Query) (Page, error)
	// At returns the state as it was at a time.
	At(ctx context.Context, t time.Time) (Moment, error)
}

// Query selects events. What is left out matches anything. Unless Types leaves them out, Gaps
// match whatever the addon and the object, since they may hide any event.
type Query struct {
	Addon string
	// Addons keeps only the events of these.
	Addons []string
	// Since and Until are both included.
	Since, Until time.Time
	Types        []Type
	// Object is a pattern, as in Object.Matches.
	Object Object
	// Bookkeeping includes those types when Types is empty.
	Bookkeeping bool
	// Limit keeps only the newest events; 0 keeps all.
	Limit int
	// After goes on from where a Page ended. Limit then has no effect.
	After Cursor
	// Wait holds back an empty page for up to half a minute, until there is an event for it.
	Wait bool
}

// Cursor is a place in a log. In another log that lacks that event, its Time is used.
type Cursor struct {
	LogID string    `json:"logID"`
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time,omitzero"`
}

// Page is part of an answer, oldest first.
type Page struct {
	Items []Event `json:"items"`
	// Next is where to go on, and More says whether there is anything there yet.
	Next Cursor `json:"next"`
	More bool   `json:"more,omitempty"`
	// Earlier is set if Limit left events out.
	Earlier bool `json:"earlier,omitempty"`
	// Begins is set if retention has removed the events up to that time. Ends is set if nothing after that time is known.
	Begins time.Time `json:"begins,omitzero"`
	Ends   time.Time `json:"ends,omitzero"`
	// Problem says why the log cannot be written. While it is set, the events may be incomplete.
	Problem string `json:"problem,omitempty"`
}

// Moment is the state at a past time.
type Moment struct {
	// Addons holds each addon that existed then. The Status of one that is Stale may be out of date.
	Addons map[string]State `json:"addons,omitempty"`
	// Unknown, if set, says why the log cannot tell. Addons is then empty.
	Unknown string `json:"unknown,omitempty"`
}

// Summary describes a whole log file.
type Summary struct {
	LogID  string `json:"logID"`
	Events int64  `json:"events"`
	Gaps   int64  `json:"gaps"`
	// Addons counts those that exist after the last event.
	Addons int       `json:"addons"`
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
	Bytes  int64     `json:"bytes"`
}

// ReadAll returns all the pages of an answer as one.
func ReadAll(ctx context.Context, reader Reader, query Query) (Page, error) {
	all, err := reader.Query(ctx, query)
	for err == nil && all.More {
		var page Page
		query.After = all.Next
		page, err = reader.Query(ctx, query)
		page.Items = append(all.Items, page.Items...)
		page.Earlier = all.Earlier
		all = page
	}
	return all, err
}

// Admits reports whether the query selects an event, as far as can be told without parsing it.
func (q Query) Admits(addon string, kind Type, t time.Time) bool {
	switch {
	case addon != "" && q.Addon != "" && addon != q.Addon:
		return false
	case addon != "" && len(q.Addons) > 0 && !slices.Contains(q.Addons, addon):
		return false
	case t.Before(q.Since), !q.Until.IsZero() && t.After(q.Until):
		return false
	case len(q.Types) > 0:
		return slices.Contains(q.Types, kind)
	}
	return q.Bookkeeping || !kind.Bookkeeping()
}

// AdmitsObject reports whether the query selects an event's object.
func (q Query) AdmitsObject(e Event) bool { return e.Type == Gap || q.Object.Matches(e.Object) }

// Matches reports whether an object fits o as a pattern: what o leaves out matches anything, and kinds match in any case.
func (o Object) Matches(other Object) bool {
	same := func(want, got string) bool { return want == "" || want == got }
	sameKind := o.Kind == "" || strings.EqualFold(o.Kind, other.Kind)
	return sameKind && same(o.Group, other.Group) && same(o.Namespace, other.Namespace) && same(o.Name, other.Name)
}
