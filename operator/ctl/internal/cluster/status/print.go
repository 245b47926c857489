package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/rollout"
	addonstatus "ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

const none = "-"

// View says how rows are shown.
type View struct {
	Out, Err io.Writer
	Format   output.Format
	// Fleet adds the context to each row.
	Fleet bool
	// Single encodes the only row by itself, not in a list.
	Single bool
}

// Print shows the rows, and warns of each cluster whose statuses may be stale.
func (v View) Print(items []Item) error {
	defer v.warnStale(items)
	if !v.Fleet && items[0].Name == "" {
		output.New(v.Err).Linef("Not ready: %s.", items[0].Message)
		items = nil
	}
	switch {
	case v.Format.Structured() && v.Single && len(items) == 1:
		return v.Format.Encode(v.Out, items[0])
	case v.Format.Structured():
		return v.Format.Encode(v.Out, output.Items(items))
	case len(items) == 0:
		return nil
	}
	p := output.New(v.Out)
	p.Table(v.table(items))
	return p.Err()
}

func (v View) warnStale(items []Item) {
	p := output.New(v.Err)
	for i, item := range items {
		if item.Stale == "" || i > 0 && items[i-1].Context == item.Context {
			continue
		}
		if v.Fleet {
			p.Warnf("the status of %s may be stale: %s.", item.Context, item.Stale)
		} else {
			p.Warnf("this status may be stale: %s.", item.Stale)
		}
	}
}

func (v View) table(items []Item) *output.Table {
	table := output.NewFleetTable(v.Fleet, "NAME", "STATE", "REVISION", "CHART", "APP")
	for _, item := range items {
		cells := slices.Concat([]string{item.Context, cmp.Or(item.Name, none), string(item.State)}, revisionCells(item.Status))
		row := table.Row(cells...).Style(2, item.State.Style())
		if item.State != view.Contested && item.State != view.Unverified {
			row.Note(output.Plain, explain(item.Result))
		}
		if item.Status != nil {
			addNotes(row, *item.Status)
		}
	}
	return table
}

func revisionCells(status *v1.AddonStatus) []string {
	if status == nil || status.Chart == nil {
		return []string{none, none, none}
	}
	chart := status.Chart
	return []string{strconv.FormatInt(status.Revision, 10), chart.Name + " " + chart.Version, cmp.Or(chart.AppVersion, none)}
}

func explain(v view.Result) string {
	if v.Reason == "" || v.Reason == string(v.State) {
		return v.Message
	}
	return v.Reason + ": " + v.Message
}

func addNotes(row *output.Row, status v1.AddonStatus) {
	for _, fight := range addonstatus.Fights(status) {
		row.Note(output.Red, "Contested: "+fight)
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1.ConditionDrifted) {
		row.Note(output.Yellow, "Drifted: "+meta.FindStatusCondition(status.Conditions, v1.ConditionDrifted).Message)
	}
	if freeze := status.Acknowledged.Freeze; freeze != "" {
		until, _ := time.Parse(time.RFC3339, freeze) // Any other value has no end.
		row.Note(output.Yellow, "Frozen: no new revision starts "+suspension.Until(until, "it is unfrozen"))
	}
	if status.Acknowledged.SuspendUntil != "" {
		row.Note(output.Yellow, "The suspension ends at "+status.Acknowledged.SuspendUntil)
	}
	for _, o := range status.SuspendedObjects {
		row.Note(output.Yellow, fmt.Sprintf("Suspended: %s, %s", o.Object, suspension.Until(cmp.Or(o.Until, &metav1.Time{}).Time, "it is resumed")))
	}
	if ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady); status.Deferred != nil && ready != nil && ready.Reason != "Deferred" {
		row.Note(output.Yellow, "Deferred: "+rollout.DescribeDeferral(status.Deferred))
	}
	view.AddCheckNotes(row, status.Checks, true)
	for _, field := range status.Yielded {
		row.Note(output.Faint, fmt.Sprintf("Yielded: %s of %s, to %s", field.Path, field.Object, field.To))
	}
	if status.UnlistedYields > 0 {
		row.Note(output.Faint, fmt.Sprintf("Yielded: %d more fields", status.UnlistedYields))
	}
	if chart := status.Chart; chart != nil && chart.NewerVersion != "" {
		row.Note(output.Cyan, fmt.Sprintf("Newer: built-in chart %s %s is available; set spec.chart.version to upgrade",
			chart.Name, chart.NewerVersion))
	}
}
