package page

import (
	"cmp"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// diffWidth is how long a change may be to stay on one line.
const diffWidth = 90

func idOf(e store.Event) string { return fmt.Sprintf("%s/%d", e.LogID, e.Seq) }

// eventOf spells out whatever could reorder or hide text in a browser, as the terminal's output does.
func eventOf(e store.Event, moves []eventfmt.Move) event {
	text := problem.Legible
	out := event{
		ID: idOf(e), Time: e.Time.UnixMilli(), Addon: text(e.Addon), Type: e.Type, Revision: e.Revision,
		Message: text(e.Message), Cause: text(e.Cause), Author: store.Author{Actor: text(e.Actor), Reason: text(e.Reason), Commit: text(e.Commit)},
	}
	if e.Object != (store.Object{}) {
		out.Object = text(v1.ObjectRef(e.Object).String())
	}
	for _, change := range e.Changes {
		for _, line := range linesOf(e, change) {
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

// linesOf gives each value of a repair, or of reported drift, a line of its own, which the page labels as found or restored.
func linesOf(e store.Event, change store.Change) []eventfmt.Line {
	byline := eventfmt.Byline(e, change.Manager)
	if e.Type != store.Repaired && e.Type != store.Drifted {
		return eventfmt.Lines(change, byline, diffWidth)
	}
	lines := eventfmt.Lines(change, byline, 0)
	switch {
	case change.From == nil && change.To != nil:
		return slices.Insert(lines, 1, eventfmt.Line{Mark: '-', Text: "(none)"})
	case change.From != nil && change.To == nil:
		return append(lines, eventfmt.Line{Mark: '+', Text: "(none)"})
	}
	return lines
}

// gapOf is for a gap in the whole log. One that has an event has that event's ID, so a link to either finds it.
func gapOf(g history.Gap) gap {
	out := gap{Type: gapInLog, Since: milliseconds(g.Since), Until: milliseconds(g.Until), Why: problem.Legible(g.Why)}
	out.ID = fmt.Sprintf("gap/%d", out.Until)
	if g.Event != nil {
		out.ID = idOf(*g.Event)
		out.Addon = problem.Legible(g.Event.Addon)
		out.Cause = problem.Legible(g.Event.Cause)
	}
	return out
}
