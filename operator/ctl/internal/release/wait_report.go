package release

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/check"
)

// WaitReport is how the wait ended in every cluster. Each has at least one row.
type WaitReport struct {
	Items []WaitItem
	// codes holds each row's exit code.
	codes []exit.Code
}

// NewWaitReport gathers the clusters' answers.
func NewWaitReport(results []cluster.Answer[[]WaitItem]) WaitReport {
	var r WaitReport
	for _, result := range results {
		if result.Err != nil || len(result.Value) == 0 {
			v, code := view.OfCluster(result.Err)
			r.Items, r.codes = append(r.Items, WaitItem{Context: result.Context, Result: v}), append(r.codes, code)
			continue
		}
		for _, item := range result.Value {
			item.Context = result.Context
			r.Items, r.codes = append(r.Items, item), append(r.codes, item.Code())
		}
	}
	return r
}

// Code is the highest of the rows' exit codes.
func (r WaitReport) Code() exit.Code {
	code := exit.Yes
	for _, c := range r.codes {
		code = max(code, c)
	}
	return code
}

// Print shows the table, and then what went wrong.
func (r WaitReport) Print(p *output.Printer, many bool) {
	table := output.NewFleetTable(many, "NAME", "STATE", "REVISION", "REASON")
	for _, item := range r.Items {
		revision := "-"
		if item.Revision > 0 {
			revision = strconv.FormatInt(item.Revision, 10)
		}
		row := table.Row(item.Context, cmp.Or(item.Name, "-"), string(item.State), revision, cmp.Or(item.Reason, "-")).Style(2, item.State.Style())
		view.AddCheckNotes(row, item.unmentionedChecks(), false)
	}
	p.Table(table)
	r.Explain(p)
}

// unmentionedChecks leaves out the checks that the item's message or warnings already report.
func (i WaitItem) unmentionedChecks() []v1.CheckStatus {
	mentioned := i.Message + strings.Join(i.Warnings, "\n")
	return slices.DeleteFunc(slices.Clone(i.Checks), func(c v1.CheckStatus) bool {
		return c.Verdict != v1.VerdictPassed && strings.Contains(mentioned, check.Title(c))
	})
}

// Explain says why each addon that has failed is not ready, and reports whether there is any.
func (r WaitReport) Explain(p *output.Printer) (printed bool) {
	for _, item := range r.Items {
		if item.needsExplaining() {
			p.Linef("")
			item.explain(p)
			printed = true
		}
	}
	return printed
}

// Warn shows what did not fail the wait, but would have with --strict.
func (r WaitReport) Warn(p *output.Printer) {
	for _, item := range r.Items {
		for _, warning := range item.Warnings {
			p.Warnf("%s: %s", item.title(), warning)
		}
	}
}

// Suites gives a JUnit suite for each cluster.
func (r WaitReport) Suites() []output.JUnitSuite {
	var suites []output.JUnitSuite
	for i, item := range r.Items {
		var details strings.Builder
		details.WriteString(strings.Join(item.Warnings, "\n"))
		if !item.Ready {
			item.explain(output.New(&details))
		}
		suites = output.AddJUnitCase(suites, cmp.Or(item.Context, "addons"), output.JUnitCase{
			Name: cmp.Or(item.Name, "cluster"), Time: item.took, Code: r.codes[i],
			Reason: item.Reason, Message: item.Message, Details: details.String(),
		})
		for _, c := range item.Checks {
			// A check's case fails only along with the addon's, so that the report and the exit code agree.
			code := exit.Yes
			if item.failed() && view.CheckFails(c) || item.State == view.Unverified && c.Verdict == v1.VerdictUnverified && !c.Optional {
				code = exit.No
			}
			suites = output.AddJUnitCase(suites, cmp.Or(item.Context, "addons"), output.JUnitCase{
				Name: item.Name + ": " + check.Title(c), Code: code, Reason: string(c.Verdict), Message: c.Message, Details: view.CheckLine(c),
			})
		}
	}
	return suites
}

func (i WaitItem) title() string { return cmp.Or(cluster.Title(i.Context, i.Name), "The wait") }

func (i WaitItem) headline() string {
	switch {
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
