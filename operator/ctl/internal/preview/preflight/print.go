package preflight

import (
	"cmp"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// Print shows one table, with each finding under its addon.
func Print(p *output.Printer, items []Item, many bool) {
	table := output.NewFleetTable(many, "NAME", "RESULT")
	for _, item := range items {
		row := table.Row(item.Context, cmp.Or(item.Name, "-"), string(item.Result)).Style(2, item.Result.Style())
		for _, f := range item.Findings {
			if f.Severity == preview.Warning {
				row.Note(output.Yellow, f.String())
			} else {
				row.Note(output.Plain, f.String())
			}
		}
	}
	p.Table(table)
}

// Suites gives a JUnit suite for each cluster.
func Suites(items []Item) (suites []output.JUnitSuite) {
	for _, item := range items {
		c := output.JUnitCase{Name: cmp.Or(item.Name, "cluster"), Code: item.Result.Code()}
		fails := func(f preview.Finding) bool { return f.Severity != preview.Warning && f.Severity != preview.Waived }
		if n := slices.IndexFunc(item.Findings, fails); n >= 0 {
			c.Reason, c.Message = item.Findings[n].Reason, item.Findings[n].Message
		}
		var details []string
		for _, f := range item.Findings {
			details = append(details, f.String())
		}
		c.Details = strings.Join(details, "\n")
		suites = output.AddJUnitCase(suites, cmp.Or(item.Context, "preflight"), c)
	}
	return suites
}
