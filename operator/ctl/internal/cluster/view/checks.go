package view

import (
	"cmp"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/check"
)

// CheckReport is the answer of `addonctl check`.
type CheckReport struct {
	Name     string           `json:"name"`
	Revision int64            `json:"revision"`
	Checks   []v1.CheckStatus `json:"checks"`
}

// NewCheckReport leaves out the trials, which were not run again.
func NewCheckReport(addon *v1.Addon) CheckReport {
	isTrial := func(c v1.CheckStatus) bool { return c.Target == v1.TargetTrial }
	return CheckReport{addon.Name, addon.Status.Revision, slices.DeleteFunc(append([]v1.CheckStatus{}, addon.Status.Checks...), isTrial)}
}

// Code answers "does it work?".
func (r CheckReport) Code() exit.Code {
	has := func(verdict v1.Verdict) bool {
		return slices.ContainsFunc(r.Checks, func(c v1.CheckStatus) bool { return c.Verdict == verdict && !c.Optional })
	}
	switch {
	case has(v1.VerdictFailed):
		return exit.No
	case has(v1.VerdictUnverified) || len(r.Checks) == 0:
		return exit.Unknown
	}
	return exit.Yes
}

// Print shows a row for each check.
func (r CheckReport) Print(p *output.Printer) {
	if len(r.Checks) == 0 {
		p.Linef("%s has no checks: neither its chart nor spec.checks defines any.", r.Name)
		return
	}
	table := output.NewTable("CHECK", "TARGET", "VERDICT")
	for _, c := range r.Checks {
		if row := table.Row(c.Name, cmp.Or(string(c.Target), "-"), checkVerdict(c)).Style(2, checkStyle(c)); c.Message != "" {
			row.Note(output.Plain, c.Message)
		}
	}
	p.Table(table)
}

// AddCheckNotes puts the verdicts under a row. A check whose pods and Service have the same result gets one note.
func AddCheckNotes(row *output.Row, all []v1.CheckStatus, withMessages bool) {
	var notes []v1.CheckStatus
	for _, c := range all {
		if !withMessages || c.Target == v1.TargetTrial && CheckFails(c) { // A failed trial's message is the addon's too.
			c.Message = ""
		}
		alike := func(n v1.CheckStatus) bool {
			return n.Name == c.Name && n.Digest == c.Digest && n.Verdict == c.Verdict && n.Message == c.Message
		}
		if i := slices.IndexFunc(notes, alike); i >= 0 {
			notes[i].Target = ""
		} else if c.Verdict != "" {
			notes = append(notes, c)
		}
	}
	for _, c := range notes {
		row.Note(checkStyle(c), CheckLine(c))
	}
}

// CheckLine describes a check's result, in a sentence without its full stop.
func CheckLine(c v1.CheckStatus) string { return checkVerdict(c) + ": " + check.Describe(c) }

func checkVerdict(c v1.CheckStatus) string {
	if c.Optional && c.Verdict != v1.VerdictPassed && c.Baseline != v1.VerdictPassed {
		return string(c.Verdict) + ", but optional"
	}
	return string(c.Verdict)
}

// CheckFails reports whether a check has failed in a way that fails the addon.
func CheckFails(c v1.CheckStatus) bool {
	return c.Verdict == v1.VerdictFailed && (!c.Optional || c.Baseline == v1.VerdictPassed)
}

func checkStyle(c v1.CheckStatus) output.Style {
	switch {
	case c.Verdict == v1.VerdictPassed:
		return output.Green
	case CheckFails(c):
		return output.Red
	}
	return output.Yellow
}
