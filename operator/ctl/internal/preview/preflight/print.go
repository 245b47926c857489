package preflight

import (
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// Report has each finding under its addon.
func Report(items []Item, many bool) output.Report {
	report := output.Report{Name: "preflight", Headings: []string{"RESULT"}, Fleet: many}
	for _, item := range items {
		entry := output.Entry{
			Context: item.Context, Name: item.Name, Verdict: item.Result, Severity: item.Result.Severity(), Code: item.Result.Code(), Item: item,
		}
		fails := func(f preview.Finding) bool { return f.Severity != preview.Warning && f.Severity != preview.Waived }
		if n := slices.IndexFunc(item.Findings, fails); n >= 0 {
			entry.Reason = item.Findings[n].Reason
			entry.Message = item.Findings[n].Message
		}
		var details []string
		for _, f := range item.Findings {
			note := output.Note{Text: f.String()}
			if f.Severity == preview.Warning {
				note.Style = output.Yellow
			}
			entry.Notes = append(entry.Notes, note)
			details = append(details, note.Text)
		}
		entry.Details = strings.Join(details, "\n")
		report.Entries = append(report.Entries, entry)
	}
	return report
}
