package page

import (
	"cmp"
	"fmt"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// These types are what app.js reads, and its typedefs repeat them. Times are in milliseconds since 1970.

// document is all that a page starts with.
type document struct {
	// Live is set if the page is to ask its server for updates.
	Live     bool     `json:"live"`
	Clusters []update `json:"clusters"`
}

// update is a cluster's addons as they are now, and its events from some point on.
type update struct {
	Context string `json:"context"`
	// Time is when it was read, and is zero until it has been. Since and Until are set if the events were limited to a range.
	Time  int64 `json:"time"`
	Since int64 `json:"since,omitempty"`
	Until int64 `json:"until,omitempty"`
	// Problems say what could not be read, and Notes why what was read may be out of date.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Addons   []addon  `json:"addons,omitempty"`
	Gaps     []gap    `json:"gaps,omitempty"`
	// First counts the events before these.
	First  int     `json:"first"`
	Events []event `json:"events,omitempty"`
}

type addon struct {
	Name     string `json:"name"`
	State    string `json:"state"`
	Message  string `json:"message,omitempty"`
	Revision int64  `json:"revision"`
	Chart    string `json:"chart,omitempty"`
}

type gap struct {
	Since int64  `json:"since,omitempty"`
	Until int64  `json:"until,omitempty"`
	Why   string `json:"why"`
}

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

// diffWidth is how long a change may be to stay on one line.
const diffWidth = 90

func milliseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func gapOf(h history.Gap) gap {
	return gap{milliseconds(h.Since), milliseconds(h.Until), problem.Legible(h.Why)}
}

// eventOf spells out whatever could reorder or hide text in a browser, as the terminal's output does.
func eventOf(e store.Event, moves []eventfmt.Move) event {
	text := problem.Legible
	out := event{
		ID: fmt.Sprintf("%s/%d", e.LogID, e.Seq), Time: e.Time.UnixMilli(), Addon: text(e.Addon), Type: e.Type, Revision: e.Revision,
		Message: text(e.Message), Cause: text(e.Cause), Author: store.Author{Actor: text(e.Actor), Reason: text(e.Reason), Commit: text(e.Commit)},
	}
	if e.Object != (store.Object{}) {
		out.Object = text(v1.ObjectRef(e.Object).String())
	}
	for _, change := range e.Changes {
		for _, line := range eventfmt.Lines(change, eventfmt.Byline(e, change.Manager), diffWidth) {
			out.Diff = append(out.Diff, string(cmp.Or(line.Mark, '@'))+text(line.Text))
		}
	}
	for _, m := range moves {
		out.Moves = append(out.Moves, move{m.From, m.To, text(m.Manager)})
	}
	if seen := e.Memo.Observation; seen != nil && e.Type != store.Edited {
		out.Pods = seen.Pods
	}
	if e.Type == store.Contested || e.Type == store.Uncontested {
		for _, f := range e.Memo.Fights {
			out.Fight = &fight{Path: text(f.Path), Managers: []string{}}
			for _, manager := range f.Managers {
				out.Fight.Managers = append(out.Fight.Managers, text(manager))
			}
		}
	}
	return out
}
