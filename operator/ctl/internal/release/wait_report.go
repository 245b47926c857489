package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/check"
)

// WaitItems is how a wait ended in every cluster. Each has at least one item.
type WaitItems []WaitItem

// Gather lists the clusters' answers.
func Gather(results []cluster.Answer[[]WaitItem]) (items WaitItems) {
	for _, result := range results {
		if result.Err != nil || len(result.Value) == 0 {
			why, code := view.OfCluster(result.Err)
			items = append(items, WaitItem{Context: result.Context, View: view.Absent("", why), clusterCode: code})
			continue
		}
		for _, item := range result.Value {
			item.Context = result.Context
			items = append(items, item)
		}
	}
	return items
}

// Report has an entry for each addon, and in it a part for each check.
func (items WaitItems) Report(many bool) output.Report {
	report := output.Report{Name: "addons", Headings: []string{"STATE", "REVISION", "REASON"}, Fleet: many}
	for _, item := range items {
		report.Entries = append(report.Entries, item.entry())
	}
	return report
}

func (i WaitItem) entry() output.Entry {
	entry := i.Entry(i.Context)
	entry.Code = i.Code()
	entry.Item = i
	entry.Time = i.took
	entry.Cells = []string{i.RevisionText(), cmp.Or(i.Reason, "-")}
	for _, note := range view.CheckNotes(i.unmentionedChecks(), i.Message) {
		entry.Notes = append(entry.Notes, note.Printed())
	}
	var details strings.Builder
	p := output.New(&details)
	i.Warn(p, "")
	details.WriteString(strings.Join(i.Warnings, "\n"))
	if !i.Ready {
		i.explain(p)
	}
	entry.Details = details.String()
	for _, c := range i.Checks {
		part := output.Entry{Name: i.Name + ": " + check.Title(c), Reason: string(c.Verdict), Message: c.Message, Details: view.CheckLine(c)}
		// A check fails only along with its addon, so that the report and the exit code agree. It passes only if it did.
		if i.failed() && view.CheckFails(c) {
			part.Code = exit.No
		} else {
			part.Skipped = c.Verdict != v1.VerdictPassed
		}
		entry.Parts = append(entry.Parts, part)
	}
	return entry
}

// unmentionedChecks leaves out the checks that the item's message or warnings already report.
func (i WaitItem) unmentionedChecks() []v1.CheckStatus {
	mentioned := i.Message + strings.Join(i.Warnings, "\n")
	return slices.DeleteFunc(slices.Clone(i.Checks), func(c v1.CheckStatus) bool {
		if c.Target != v1.TargetTrial {
			c.Target = "" // One mention may stand for both the pods and the Service.
		}
		return c.Verdict != v1.VerdictPassed && strings.Contains(mentioned, check.Title(c))
	})
}

// Explain says why each addon that has failed is not ready, and reports whether there is any.
func (items WaitItems) Explain(p *output.Printer) (printed bool) {
	for _, item := range items {
		if item.needsExplaining() {
			p.Linef("")
			item.explain(p)
			printed = true
		}
	}
	return printed
}

// Warn shows what did not fail the wait, and says of each cluster if its statuses may be stale.
func (items WaitItems) Warn(p *output.Printer) {
	for i, item := range items {
		if i == 0 || items[i-1].Context != item.Context {
			item.Warn(p, item.Context)
		}
		for _, warning := range item.Warnings {
			p.Warnf("%s: %s", item.title(), warning)
		}
	}
}

func (i WaitItem) title() string { return cmp.Or(cluster.Title(i.Context, i.Name), "The wait") }

func (i WaitItem) headline() string {
	switch {
	case i.State == output.Unverified:
		return i.title() + " is Ready, but passes only with --allow-unverified"
	case i.TimedOut:
		return fmt.Sprintf("%s timed out (%s)", i.title(), i.Reason)
	case i.pending():
		return fmt.Sprintf("%s was not ready when another addon failed (%s)", i.title(), i.Reason)
	default:
		return fmt.Sprintf("%s failed (%s)", i.title(), i.Reason)
	}
}

// explain prints why an addon is not ready, and what led there.
func (i WaitItem) explain(p *output.Printer) {
	p.Linef("%s %s", p.Paint(output.Red, i.headline()+":"), i.Message)
	if i.NoEvents != "" {
		p.Paragraph(2, output.Faint, "Its last events could not be read: "+i.NoEvents)
	}
	if len(i.Events) > 0 {
		p.Linef("")
		// The last events tend to give the same cause as the line above, which can be several lines of a pod's log.
		events := slices.Clone(i.Events)
		for n := range events {
			if strings.Contains(i.Message, strings.TrimSuffix(events[n].Cause, ".")) {
				events[n].Cause = ""
			}
		}
		writer := eventfmt.Writer{Printer: p}
		writer.Write(events)
	}
	if i.EventsWarning != "" {
		p.Paragraph(2, output.Faint, i.EventsWarning)
	}
}
