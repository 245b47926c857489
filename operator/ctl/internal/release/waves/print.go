package waves

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

var headings = []string{"WAVE", "CONTEXT", "SOAK", "RESULT", "ADDON", "RUNS", "CHART", "STATE"}

func (i Item) rows() (rows [][]string) {
	own := []string{strconv.Itoa(i.Wave), i.Context, i.Soak, string(i.State)}
	if len(i.Addons) == 0 {
		return [][]string{append(own, "-", "unknown", "-", "-")}
	}
	for _, a := range i.Addons {
		rows = append(rows, append(slices.Clone(own), a.Name, a.runs(), a.ChartVersion(), a.Entry("").VerdictText()))
	}
	return rows
}

// runs says which spec the newest revision is from.
func (a Addon) runs() string {
	switch {
	case a.Revision == 0:
		return "nothing"
	case a.RolledBackTo != nil:
		return fmt.Sprintf("old (back to %d)", *a.RolledBackTo)
	case a.Running != nil && a.Running.Revision != a.Revision:
		return fmt.Sprintf("old (%d)", a.Running.Revision)
	case !a.HasSpec:
		return fmt.Sprintf("old (%d)", a.Revision)
	case a.State != output.Ready:
		return fmt.Sprintf("new spec, at %d", a.Revision)
	}
	return fmt.Sprintf("new (%d)", a.Revision)
}

func (i Item) notes() (notes []string) {
	if i.Message != "" {
		notes = append(notes, i.Message)
	}
	if i.UndoFailure != "" {
		notes = append(notes, "It could not be rolled back: "+i.UndoFailure)
	}
	list := func(title string, addons []string) {
		if addons != nil {
			notes = append(notes, title+": "+strings.Join(addons, ", "))
		}
	}
	list("Left with a change that has not passed", i.NotPassed)
	list("Deleted", i.Deleted)
	list("Yet to be deleted", i.NotDeleted)
	if len(i.Results) > 0 && i.Results[0].Operator == view.Unknown {
		notes = append(notes, "Warning: its status may be stale: "+i.Results[0].Stale)
	}
	for _, result := range i.Results {
		for _, warning := range result.Warnings {
			notes = append(notes, fmt.Sprintf("Warning: %s: %s", result.Name, warning))
		}
	}
	return notes
}

// diffs has them all after a dry run, and otherwise only those with findings.
func (r Report) diffs() (all []diff.Item) {
	for _, item := range r.Items {
		for _, d := range item.Diffs {
			d.Context = item.Context
			if !r.dryRun {
				d = diff.Item{Context: d.Context, Result: output.Unchanged, Diff: preview.Diff{Name: d.Name, Findings: d.Findings}}
			}
			all = append(all, d)
		}
	}
	return all
}

func (i Item) waited() release.WaitItems {
	return release.Gather([]cluster.Answer[[]release.WaitItem]{{Context: cmp.Or(i.Context, "cluster"), Value: i.Results}})
}

// Print shows what went wrong, or after a dry run what would change, and then the table.
func (r Report) Print(p *output.Printer) {
	diff.PrintDetails(p, r.diffs())
	table := output.NewTable(headings...)
	for _, item := range r.Items {
		if item.Results != nil && item.waited().Explain(p) {
			p.Linef("")
		}
		var last *output.Row
		for _, cells := range item.rows() {
			last = table.Row(cells...).Style(3, item.State.Style())
		}
		for _, note := range item.notes() {
			last.Note(output.Plain, note)
		}
	}
	p.Table(table)
	p.Linef("")
	p.Linef("%s", r.Message)
}

// markdown is a summary for a CI job's page.
func (r Report) markdown() string {
	var rows []output.MarkdownRow
	var notes []output.MarkdownBlock
	for _, item := range r.Items {
		for _, cells := range item.rows() {
			rows = append(rows, output.MarkdownRow{Rank: item.State.Rank(), Cells: cells})
		}
		if lines := item.notes(); lines != nil {
			rank := max(item.State.Rank(), output.RankWarning)
			notes = append(notes, output.CodeBlock(item.Context, "text", output.MarkdownLines(rank, "", strings.Join(lines, "\n"))))
		}
	}
	top := []output.MarkdownBlock{output.ParagraphBlock(r.Message), output.TableBlock(headings, rows)}
	return output.Comment(slices.Concat(top, notes, diff.Sections(r.diffs(), len(r.Items)))...)
}

// WriteJUnit writes a suite for each cluster. One that has no result is skipped, and never a pass.
func (r Report) WriteJUnit(path string) error {
	report := output.Report{Name: "cluster"}
	for _, item := range r.Items {
		// The results of an earlier wait do not stand for a cluster that has since stopped answering, or has deletions to come.
		waited := item.waited().Report(true)
		unfinished := item.NotDeleted != nil && waited.Code() == exit.Yes
		if item.Results != nil && waited.Code() >= item.code && !unfinished {
			report.Entries = append(report.Entries, waited.Entries...)
			continue
		}
		report.Entries = append(report.Entries, output.Entry{
			Context: item.Context, Code: item.code, Skipped: item.code == exit.Yes,
			Reason: string(item.State), Message: cmp.Or(item.Message, r.Message),
		})
	}
	return report.WriteJUnit(path)
}
