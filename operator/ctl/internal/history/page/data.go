package page

import (
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/store"
)

// These types are what the scripts read, and web/types.js repeats them. Times are in milliseconds since 1970.

// document is all that a page starts with, and each answer to a live one.
type document struct {
	// Live is set if the page is to ask its server for updates.
	Live bool `json:"live"`
	// Time is now, or the end of a log file.
	Time     int64    `json:"time"`
	Scope    scope    `json:"scope"`
	Clusters []update `json:"clusters"`
}

// update is what was last read of a cluster, with the events that the page does not have yet.
type update struct {
	Context string       `json:"context"`
	States  states       `json:"states"`
	History historyState `json:"history"`
	Events  []event      `json:"events,omitempty"`
}

// reading says how fresh something is. What was last read stays when a later read fails.
type reading struct {
	// Read is when the last read that succeeded was answered, and is zero until there is one.
	Read    int64    `json:"read,omitempty"`
	Problem *trouble `json:"problem,omitempty"`
}

type states struct {
	reading

	// Operator is empty for a log file. Unless it is up, Stale says why the states may have been out of date even when they were read.
	Operator view.Liveness `json:"operator,omitempty"`
	Stale    *trouble      `json:"stale,omitempty"`
	Addons   []view.View   `json:"addons,omitempty"`
}

type historyState struct {
	reading

	// Through is the time after which nothing is known.
	Through int64 `json:"through,omitempty"`
	// Notes say why the events may be incomplete.
	Notes []string `json:"notes,omitempty"`
	Gaps  []gap    `json:"gaps,omitempty"`
}

// gap is a time of which the page has no events. A zero Since or Until leaves that end open.
type gap struct {
	ID    string  `json:"id"`
	Type  gapType `json:"type"`
	Addon string  `json:"addon,omitempty"`
	Since int64   `json:"since,omitempty"`
	Until int64   `json:"until,omitempty"`
	Why   string  `json:"why"`
	Cause string  `json:"cause,omitempty"`
}

type gapType string

const (
	// gapInLog is missing from history, and gapOmitted was not asked for.
	gapInLog   gapType = "Gap"
	gapOmitted gapType = "Omitted"
)

type event struct {
	ID       string     `json:"id"`
	Time     int64      `json:"time"`
	Addon    string     `json:"addon,omitempty"`
	Type     store.Type `json:"type"`
	Revision int64      `json:"revision,omitempty"`
	Message  string     `json:"message"`
	Cause    string     `json:"cause,omitempty"`
	Object   string     `json:"object,omitempty"`
	store.Author
	// Diff has the changes as lines. Each starts with + or - for a value that comes or goes, a space for one that stays, or @ for a field.
	Diff  []string    `json:"diff,omitempty"`
	Moves []move      `json:"moves,omitempty"`
	Pods  *store.Pods `json:"pods,omitempty"`
	Fight *fight      `json:"fight,omitempty"`
}

type move struct {
	From    *int64 `json:"from,omitempty"`
	To      int64  `json:"to"`
	Manager string `json:"manager"`
}

type fight struct {
	Path     string   `json:"path"`
	Managers []string `json:"managers"`
}

func milliseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
