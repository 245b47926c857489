package preflight

import (
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

var planTexts = map[preview.Plan]output.Verdict{
	preview.NothingToDo: "nothing to do", preview.Follows: "follows by itself", preview.UpgradeFirst: "upgrade it first",
	preview.Blocks: "blocks", preview.NotKnown: "not known",
}

// planText is the plan as the table shows it.
func (i Item) planText() output.Verdict {
	text := planTexts[i.Plan]
	if i.UpgradeTo != "" {
		text += output.Verdict(", to " + i.UpgradeTo)
	}
	return text
}

// severity is a warning for what passes and is not fine: a plan that is not known, or a blocker that is waived.
func (i Item) severity() output.Severity {
	if i.Plan == preview.NothingToDo || i.Plan == preview.Follows {
		return i.Result.Severity()
	}
	return max(i.Result.Severity(), output.SeverityWarning)
}

// Report has each addon's plan, with its findings under it.
func Report(items []Item, many bool) output.Report {
	report := output.Report{Name: "preflight", Headings: []string{"PLAN"}, Fleet: many}
	for _, item := range items {
		entry := output.Entry{
			Context: item.Context, Name: item.Name, Verdict: item.planText(), Severity: item.severity(), Code: item.Result.Code(), Item: item,
			Reason: string(item.Plan), Message: item.Why,
		}
		fails := func(f preview.Finding) bool { return f.Severity != preview.Warning && f.Severity != preview.Waived }
		if n := slices.IndexFunc(item.Findings, fails); n >= 0 {
			entry.Reason = item.Findings[n].Reason
			entry.Message = item.Findings[n].Message
		}
		var details []string
		if item.Why != "" {
			entry.Notes = []output.Note{{Style: output.Faint, Text: item.Why}}
			details = []string{item.Why}
		}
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
