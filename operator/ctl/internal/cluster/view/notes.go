package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// Note is one fact about an addon.
type Note struct {
	// Kind is one word, such as Unavailable, Stalled, Contested, Drifted, Added, Suspended, Frozen, Yielded or a check's verdict.
	Kind     string          `json:"kind"`
	Severity output.Severity `json:"severity"`
	Text     string          `json:"text"`
}

// Printed is the note as a table shows it.
func (n Note) Printed() output.Note {
	return output.Note{Style: cmp.Or(n.Severity.Style(), output.Faint), Text: n.Kind + ": " + n.Text}
}

func notesOf(addon *v1.Addon, result Result) []Note {
	s := addon.Status
	notes := slices.Concat(failures(addon, result), edits(s, result), holds(s, result),
		canaryNotes(s.Canaries), CheckNotes(s.Checks, result.Message), yields(s))
	if s.Chart != nil && s.Chart.NewerVersion != "" {
		text := fmt.Sprintf("built-in chart %s %s is available; set spec.chart.version to upgrade", s.Chart.Name, s.Chart.NewerVersion)
		notes = append(notes, Note{"Newer", output.SeverityNone, text})
	}
	slices.SortStableFunc(notes, func(a, b Note) int { return cmp.Compare(b.Severity, a.Severity) })
	return notes
}

// failures are those that a result about something else, such as a suspension or a stalled upgrade, would hide.
func failures(addon *v1.Addon, result Result) (notes []Note) {
	if cause, lost := outage(addon); lost && result.Reason != reasonUnavailable {
		if strings.Contains(result.Message, cause) {
			cause = "it does not serve"
		}
		notes = append(notes, Note{"Unavailable", output.SeverityFailing, cause})
	}
	if result.State != output.Suspended {
		return notes
	}
	switch reported := reportedResult(addon); {
	case reported.State == output.Stalled:
		notes = append(notes, Note{"Stalled", output.SeverityFailing, reported.String()})
	case reported.Unwell() && notes == nil:
		notes = append(notes, Note{reported.Reason, output.SeverityFailing, reported.Message})
	case addon.Status.Failure != nil:
		notes = append(notes, Note{"Stalled", output.SeverityFailing, addon.Status.Failure.Reason + ": " + addon.Status.Failure.Message})
	}
	return notes
}

// edits are what others have done to the addon's objects, and Ballast has not undone.
func edits(s v1.AddonStatus, result Result) (notes []Note) {
	for _, fight := range status.Fights(s) {
		notes = append(notes, Note{"Contested", output.SeverityWarning, fight})
	}
	drifted := meta.FindStatusCondition(s.Conditions, v1.ConditionDrifted)
	if drifted != nil && !strings.Contains(result.Message, drifted.Message) {
		notes = append(notes, Note{"Drifted", output.SeverityWarning, drifted.Message})
	}
	for _, field := range s.Added {
		text := fmt.Sprintf("%s of %s, by %s; the chart does not set it, so it stays", field.Path, field.Object, field.Manager)
		notes = append(notes, Note{"Added", output.SeverityWarning, text})
	}
	return notes
}

// holds are what keeps Ballast from writing.
func holds(s v1.AddonStatus, result Result) (notes []Note) {
	add := func(kind, text string) { notes = append(notes, Note{kind, output.SeverityWarning, text}) }
	if freeze := s.Acknowledged.Freeze; freeze != "" {
		until, _ := time.Parse(time.RFC3339, freeze) // Any other value has no end.
		add("Frozen", "no new revision or uninstall starts "+suspension.Until(until, "it is unfrozen"))
	}
	if s.Acknowledged.SuspendUntil != "" {
		add("Suspended", "the suspension ends at "+s.Acknowledged.SuspendUntil)
	}
	for _, o := range s.SuspendedObjects {
		add("Suspended", fmt.Sprintf("%s, %s", o.Object, suspension.Until(cmp.Or(o.Until, &metav1.Time{}).Time, "it is resumed")))
	}
	if s.Deferred != nil && result.State != output.Deferred {
		add("Deferred", rollout.DescribeDeferral(s.Deferred))
	}
	return notes
}

func yields(s v1.AddonStatus) (notes []Note) {
	for _, field := range s.Yielded {
		notes = append(notes, Note{"Yielded", output.SeverityNone, fmt.Sprintf("%s of %s, to %s", field.Path, field.Object, field.To)})
	}
	if s.UnlistedYields > 0 {
		notes = append(notes, Note{"Yielded", output.SeverityNone, fmt.Sprintf("%d more fields", s.UnlistedYields)})
	}
	return notes
}
