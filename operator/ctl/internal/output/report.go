package output

import (
	"cmp"
	"slices"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Report is a command's verdicts. Its table, JSON, JUnit file and exit code are made from the same entries, so they agree.
type Report struct {
	// Name is the JUnit suite of the entries that have no context.
	Name string
	// Headings are those of the verdict, and then of an entry's cells.
	Headings []string
	// Fleet adds the context to each row.
	Fleet   bool
	Entries []Entry
}

// Entry is the verdict on one addon or, without a name, on a cluster that has none to show.
type Entry struct {
	Context, Name string
	Verdict       Verdict
	Severity      Severity
	// Code is Yes for a pass. JUnit calls No and TimedOut failures, and the others errors.
	Code exit.Code
	// Item is the entry in JSON and YAML.
	Item any

	// Stale marks the verdict in a table.
	Stale bool
	Cells []string
	Notes []Note

	// The rest is for JUnit.

	// Skipped is set for what has neither passed nor failed.
	Skipped bool
	// Reason is one word, and Message one line. Both are shown only for what did not pass.
	Reason, Message string
	// Details is the body of a failure or an error, or the output of a pass.
	Details string
	Time    time.Duration
	// Parts are test cases of their own, such as an addon's checks.
	Parts []Entry
}

// VerdictText is the verdict as a table shows it.
func (e Entry) VerdictText() string {
	if e.Stale {
		return string(e.Verdict) + " (stale)"
	}
	return string(e.Verdict)
}

// Note is a paragraph under a row.
type Note struct {
	Style Style
	Text  string
}

// Code is the highest of the entries' exit codes.
func (r Report) Code() exit.Code {
	code := exit.Yes
	for _, e := range r.Entries {
		code = max(code, e.Code)
	}
	return code
}

// Items is the report as JSON or YAML show it.
func (r Report) Items() List[any] {
	var items []any
	for _, e := range r.Entries {
		items = append(items, e.Item)
	}
	return Items(items)
}

// Print shows a row for each entry.
func (r Report) Print(p *Printer) {
	table := NewFleetTable(r.Fleet, slices.Concat([]string{"NAME"}, r.Headings)...)
	for _, e := range r.Entries {
		row := table.Row(e.row()...).Style(2, e.Severity.Style())
		row.notes = e.Notes
	}
	p.Table(table)
}

func (e Entry) row() []string {
	return slices.Concat([]string{e.Context, cmp.Or(e.Name, "-"), e.VerdictText()}, e.Cells)
}
