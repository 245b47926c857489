package status

import (
	"io"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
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

// Write prints the answers of the clusters, and their warnings. Its error has the exit code of the status.
func (p Printer) Write(results []cluster.Answer[view.Snapshot], strict bool) error {
	if !p.Fleet && results[0].Err != nil {
		return results[0].Err
	}
	for _, result := range results {
		if warning := result.Value.Warning; warning != "" {
			output.New(p.Err).Paragraph(0, output.Faint, strings.TrimPrefix(result.Context+": "+warning, ": "))
		}
	}
	items := Items(results, strict)
	if err := p.Print(items); err != nil {
		return err
	}
	return Report(items, p.Fleet).Code().Silently()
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
