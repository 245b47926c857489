package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// NewCheckReport leaves out the trials and the cluster's checks, which were not run again.
func NewCheckReport(addon *v1.Addon) CheckReport {
	ranOnce := func(c v1.CheckStatus) bool { return c.Target == v1.TargetTrial || c.Target == v1.TargetCluster }
	return CheckReport{addon.Name, addon.Status.Revision, slices.DeleteFunc(append([]v1.CheckStatus{}, addon.Status.Checks...), ranOnce)}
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
		row := table.Row(c.Name, cmp.Or(string(c.Target), "-"), checkVerdict(c)).Style(2, checkSeverity(c).Style())
		if c.Message != "" {
			row.Note(output.Plain, c.Message)
		}
	}
	p.Table(table)
}

// CheckNotes gives a note for each verdict and cause, with all the checks that have it. It leaves out a cause that has been said.
func CheckNotes(checks []v1.CheckStatus, said string) (notes []Note) {
	for _, group := range byCause(checks) {
		first := group[0]
		text := titles(group)
		if !strings.Contains(said, first.Message) {
			text += ": " + first.Message
		}
		notes = append(notes, Note{checkVerdict(first), checkSeverity(first), text})
	}
	return notes
}

// notLookedAt stands in for Unverified where that does not give the addon the condition of that name.
const notLookedAt = "Skipped"

// canaryNotes has those that have ended well, or were skipped. The result tells of one that is running or has failed.
func canaryNotes(canaries []v1.CanaryStatus) (notes []Note) {
	for _, c := range canaries {
		if c.Verdict == v1.VerdictPassed {
			notes = append(notes, Note{string(c.Verdict), output.SeverityOK, fmt.Sprintf("the canary of %s, on node %s", c.Object, c.Node)})
		} else if c.Verdict != "" {
			notes = append(notes, Note{notLookedAt, output.SeverityNone, fmt.Sprintf("the canary of %s: %s", c.Object, c.Message)})
		}
	}
	return notes
}

// unverifiedChecks describes the checks that could not be run and are not optional, once for each cause.
func unverifiedChecks(checks []v1.CheckStatus) (causes []string) {
	for _, group := range byCause(checks) {
		if first := group[0]; first.Verdict == v1.VerdictUnverified && !first.Optional {
			causes = append(causes, strings.TrimSuffix(titles(group)+": "+first.Message, ": "))
		}
	}
	return causes
}

// byCause groups the checks that have a verdict, since one cause often affects them all.
func byCause(checks []v1.CheckStatus) [][]v1.CheckStatus {
	type cause struct {
		verdict, message string
		optional         bool
	}
	judged := slices.DeleteFunc(slices.Clone(checks), func(c v1.CheckStatus) bool { return c.Verdict == "" })
	return output.Group(judged, func(c v1.CheckStatus) cause {
		return cause{verdict: checkVerdict(c), message: c.Message, optional: c.Optional}
	})
}

// titles names a check once if both its pods and its Service are among them.
func titles(checks []v1.CheckStatus) string {
	var named []v1.CheckStatus
	for _, c := range checks {
		i := slices.IndexFunc(named, func(n v1.CheckStatus) bool { return n.Name == c.Name && n.Digest == c.Digest })
		if i >= 0 {
			named[i].Target = ""
		} else {
			named = append(named, c)
		}
	}
	// The cluster's checks are many, and their names matter only if something is wrong.
	isRoutine := func(c v1.CheckStatus) bool {
		return c.Target == v1.TargetCluster && c.Verdict == v1.VerdictPassed && c.Message == ""
	}
	var all []string
	routine := 0
	for _, c := range named {
		if isRoutine(c) {
			routine++
		} else {
			all = append(all, check.Title(c))
		}
	}
	if routine > 0 {
		all = append(all, output.Count(routine, "check")+" of the cluster")
	}
	return strings.Join(all, ", ")
}

// CheckLine describes a check's result, in a sentence without its full stop.
func CheckLine(c v1.CheckStatus) string { return checkVerdict(c) + ": " + check.Describe(c) }

func checkVerdict(c v1.CheckStatus) string {
	switch {
	case c.Target == v1.TargetCluster && c.Verdict == v1.VerdictUnverified:
		return notLookedAt
	case c.Target == v1.TargetCluster:
		return string(c.Verdict)
	case c.Optional && c.Verdict != v1.VerdictPassed && c.Baseline != v1.VerdictPassed:
		return string(c.Verdict) + ", but optional"
	}
	return string(c.Verdict)
}

// CheckFails reports whether a check has failed in a way that fails the addon.
func CheckFails(c v1.CheckStatus) bool {
	counts := !c.Optional || c.Baseline == v1.VerdictPassed
	return counts && c.Verdict == v1.VerdictFailed
}

func checkSeverity(c v1.CheckStatus) output.Severity {
	switch {
	case c.Verdict == v1.VerdictPassed:
		return output.SeverityOK
	case CheckFails(c):
		return output.SeverityFailing
	case c.Optional:
		return output.SeverityNone
	}
	return output.SeverityWarning
}
