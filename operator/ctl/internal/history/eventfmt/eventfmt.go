// Package eventfmt prints events for people: what changed, from what to what, who did it and why.
package eventfmt

import (
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

const (
	// detailIndent puts what belongs to an event under its first column after the time.
	detailIndent = len(time.TimeOnly) + 4
	// maxAddonWidth is the most that names push the messages of other addons to the right.
	maxAddonWidth = 24
	// minMessageWidth is the least room in which a message starts on its event's own line.
	minMessageWidth = 36
)

var styles = map[store.Type]output.Style{
	store.RevisionStarted: output.Bold, store.Healthy: output.Green, store.Uncontested: output.Green,
	store.Yielded: output.Cyan, store.Scaled: output.Cyan, store.Reclaimed: output.Cyan,
	store.Repaired: output.Yellow, store.Drifted: output.Yellow, store.Suspended: output.Yellow, store.Gap: output.Yellow,
	store.Edited: output.Yellow, store.Availability: output.Yellow,
	store.CheckPassed: output.Green, store.CanaryPassed: output.Green, store.Unverified: output.Yellow, store.CheckFailed: output.Red,
	store.RepairFailed: output.Red, store.HookStopped: output.Red,
	store.Contested: output.Red, store.Unhealthy: output.Red, store.Stalled: output.Red, store.Failed: output.Red,
	store.RolledBack: output.Red, store.Suppressed: output.Faint,
}

// Writer prints events in the order given, under a heading for each day.
type Writer struct {
	Printer *output.Printer
	// Named adds a column with the addon's name.
	Named bool

	day                   string
	addonWidth, typeWidth int
}

// Write prints events.
func (w *Writer) Write(events []store.Event) {
	for _, e := range events {
		w.addonWidth = min(max(w.addonWidth, runewidth.StringWidth(output.Text(e.Addon))), maxAddonWidth)
		w.typeWidth = max(w.typeWidth, len(e.Type))
	}
	for _, e := range events {
		w.event(e)
	}
}

func (w *Writer) event(e store.Event) {
	p, at := w.Printer, e.Time.Local()
	if day := at.Format("Monday 2006-01-02 MST"); day != w.day {
		if w.day != "" {
			p.Linef("")
		}
		w.day = day
		p.Linef("%s", p.Paint(output.Bold, day))
	}
	w.headline(at, e)
	if since := e.Memo.Since; e.Type == store.Gap && !since.IsZero() && e.Time.Sub(since) >= time.Second {
		p.Paragraph(detailIndent, output.Plain, "Events may be missing since "+since.Local().Format(time.DateTime)+".")
	}
	if e.Cause != "" {
		p.Hanging(detailIndent, output.Faint, output.Text("why: "+e.Cause))
	}
	if by := author(e); by != "" {
		p.Hanging(detailIndent, output.Plain, output.Text(by))
	}
	for _, change := range e.Changes {
		Change(p, detailIndent, change, Byline(e, change.Manager))
	}
}

// author names who caused an event and why, unless its own words already do.
func author(e store.Event) string {
	var parts []string
	said := len(e.Changes) > 0 && strings.Contains(e.Message+e.Cause, e.Actor)
	if e.Actor != "" && !said {
		parts = append(parts, "by: "+e.Actor)
	}
	if e.Reason != "" {
		parts = append(parts, "reason: "+e.Reason)
	}
	if e.Commit != "" {
		parts = append(parts, "commit: "+e.Commit)
	}
	return strings.Join(parts, ", ")
}

func (w *Writer) headline(at time.Time, e store.Event) {
	p := w.Printer
	lead := at.Format(time.TimeOnly) + "  "
	if w.Named {
		lead += runewidth.FillRight(output.Text(e.Addon), w.addonWidth) + "  "
	}
	style := styles[e.Type]
	if e.Type.Bookkeeping() {
		style = output.Faint
	}
	kind := runewidth.FillRight(output.Text(string(e.Type)), w.typeWidth)
	indent := runewidth.StringWidth(lead+kind) + 2
	if p.Width-indent < minMessageWidth || e.Message == "" {
		p.Linef("%s%s", lead, p.Paint(style, string(e.Type)))
		if e.Message != "" {
			p.Paragraph(detailIndent, output.Plain, e.Message)
		}
		return
	}
	first, more, _ := strings.Cut(output.Lines(e.Message), "\n")
	lines := output.Wrap(first, p.Width-indent)
	p.Linef("%s%s  %s", lead, p.Paint(style, kind), lines[0])
	for _, line := range lines[1:] {
		p.Linef("%*s%s", indent, "", line)
	}
	if more != "" {
		p.Paragraph(indent, output.Plain, more)
	}
}

// Byline says what a change's manager did, unless the event has already named the only one there is.
// Apart from those in Scaled and Edited events, a change is Ballast's, and undoes the manager's.
func Byline(e store.Event, manager string) string {
	alone := !slices.ContainsFunc(e.Changes, func(c store.Change) bool { return c.Manager != manager })
	switch {
	case manager == "", manager == field.Unknown, alone && strings.Contains(e.Message+e.Cause, manager):
		return ""
	case e.Type == store.Scaled || e.Type == store.Edited:
		return "by " + manager
	}
	return WasSetBy(manager)
}

// WasSetBy is the note for a change that undoes a manager's, and is empty if that is not known.
func WasSetBy(manager string) string {
	if manager == "" || manager == field.Unknown {
		return ""
	}
	return "was set by " + manager
}
