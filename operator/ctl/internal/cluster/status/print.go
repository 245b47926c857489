package status

import (
	"io"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Printer says how rows are shown.
type Printer struct {
	Out, Err io.Writer
	Format   output.Format
	// Fleet adds the context to each row.
	Fleet bool
	// Single encodes the only row by itself, not in a list.
	Single bool
}

// Print shows the rows, and warns of each cluster whose statuses may be stale.
func (p Printer) Print(items []Item) error {
	defer p.warnStale(items)
	if !p.Fleet && items[0].Name == "" {
		output.New(p.Err).Linef("Not ready: %s.", items[0].Message)
		items = nil
	}
	switch {
	case p.Format.Structured() && p.Single && len(items) == 1:
		return p.Format.Encode(p.Out, items[0])
	case !p.Format.Structured() && len(items) == 0:
		return nil
	}
	report := Report(items, p.Fleet)
	return p.Format.Print(p.Out, report.Items(), report.Print)
}

func (p Printer) warnStale(items []Item) {
	for i, item := range items {
		if i == 0 || items[i-1].Context != item.Context {
			item.Warn(output.New(p.Err), item.Context)
		}
	}
}
