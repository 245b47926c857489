// Package view is addonctl's one account of an addon: whether it serves, how its spec is getting on, which version runs and which was
// tried, what is drifted or contested, and how fresh all that is. Status, wait, rollout and the page show it, and work out nothing themselves.
package view

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/status"
)

// View is one addon.
type View struct {
	Name string `json:"name,omitempty"`
	// Result says how the addon's spec is getting on.
	Result
	// Severity is the worst of the result's and the notes'. While the operator is down, all that is not a failure is unknown.
	Severity output.Severity `json:"severity"`
	// Serves says whether the addon works now, whatever becomes of its spec.
	Serves Serving `json:"serves"`
	// Revision is the newest.
	Revision int64 `json:"revision,omitempty"`
	// Running is what the cluster runs. Tried is a newer revision that has not taken its place, or one that was rolled back.
	Running *v1.RevisionChart `json:"running,omitempty"`
	Tried   *v1.RevisionChart `json:"tried,omitempty"`
	// Notes are what the result does not say, the worst first.
	Notes []Note `json:"notes,omitempty"`
	Freshness

	addon *v1.Addon
}

// Serving says whether an addon works.
type Serving string

// The answers. It is unknown while the operator is down, and under one that is too old to say.
const (
	ServingYes     Serving = "yes"
	ServingNo      Serving = "no"
	ServingUnknown Serving = "unknown"
)

// Of returns the view of an addon, from its own object.
func Of(addon *v1.Addon, freshness Freshness) View {
	return newView(addon, resultOf(addon), freshness)
}

func newView(addon *v1.Addon, result Result, freshness Freshness) View {
	v := View{Name: addon.Name, Result: result, Serves: serving(addon), Revision: addon.Status.Revision, Freshness: freshness, addon: addon}
	v.Running, v.Tried = status.Versions(addon.Status)
	v.Notes = notesOf(addon, result)
	v.Severity = result.severity()
	for _, note := range v.Notes {
		v.Severity = max(v.Severity, note.Severity)
	}
	if freshness.Operator == Down {
		v.Serves = ServingUnknown
		v.Severity = max(v.Severity, output.SeverityUnknown)
	}
	return v
}

// Absent is the view of an addon, or of a whole cluster, of which there is nothing to show but why.
func Absent(name string, why Result) View {
	return View{Name: name, Result: why, Severity: why.State.Severity(), Serves: ServingUnknown, addon: &v1.Addon{}}
}

func serving(addon *v1.Addon) Serving {
	switch conditions := addon.Status.Conditions; {
	case meta.IsStatusConditionPresentAndEqual(conditions, v1.ConditionAvailable, metav1.ConditionTrue):
		return ServingYes
	case meta.IsStatusConditionFalse(conditions, v1.ConditionAvailable):
		return ServingNo
	}
	return ServingUnknown
}

// RevisionText is the newest revision's number, or a dash.
func (v View) RevisionText() string {
	if v.Revision == 0 {
		return "-"
	}
	return strconv.FormatInt(v.Revision, 10)
}

// Chart gives the chart that runs, and beside it another that was tried, as in "coredns 1.1.0 (tried coredns 1.2.0)".
func (v View) Chart() string {
	return v.version(func(c v1.ChartStatus) string { return strings.TrimSpace(c.Name + " " + c.Version) })
}

// ChartVersion is the same without the chart's name.
func (v View) ChartVersion() string {
	return v.version(func(c v1.ChartStatus) string { return c.Version })
}

// App is the same for the version of the program.
func (v View) App() string {
	return v.version(func(c v1.ChartStatus) string { return c.AppVersion })
}

func (v View) version(of func(v1.ChartStatus) string) string {
	running := of(cmp.Or(v.Running, &v1.RevisionChart{}).Chart)
	tried := of(cmp.Or(v.Tried, &v1.RevisionChart{}).Chart)
	switch {
	case tried == "", tried == running:
		return cmp.Or(running, "-")
	case v.State == output.Reconciling:
		return cmp.Or(running, "-") + " (trying " + tried + ")"
	}
	return cmp.Or(running, "-") + " (tried " + tried + ")"
}

// With returns the view with another result, such as a gate's.
func (v View) With(result Result) View {
	v.Result = result
	v.Severity = max(v.Severity, result.severity())
	return v
}

// Entry returns the view's part of a report.
func (v View) Entry(context string) output.Entry {
	return output.Entry{
		Context: context, Name: v.Name, Verdict: v.State, Severity: v.Severity, Code: v.State.Code(),
		Stale: v.Operator == Down && v.State != output.Unknown, Reason: v.Reason, Message: v.Message,
	}
}
