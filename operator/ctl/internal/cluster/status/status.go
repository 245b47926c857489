// Package status answers `addonctl status`: the state of the addons in a cluster or a fleet.
package status

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Item is one row of the answer: an addon, or a cluster that has none to show.
type Item struct {
	Context string `json:"context,omitempty"`
	Ready   bool   `json:"ready"`
	view.View
	Status *v1.AddonStatus `json:"status,omitempty"`

	code exit.Code
}

// Items turns the clusters' answers into rows. Every cluster has at least one. With strict, a row has the verdict of the strictest gate.
func Items(results []cluster.Answer[view.Snapshot], strict bool) []Item {
	var items []Item
	for _, result := range results {
		if result.Err != nil || len(result.Value.Addons) == 0 {
			why, code := view.OfCluster(result.Err)
			items = append(items, Item{Context: result.Context, View: view.Absent("", why), code: code})
			continue
		}
		for i, v := range result.Value.Views() {
			if strict {
				v = v.With(view.Gate{Strict: true}.Judge(v))
			}
			items = append(items, Item{
				Context: result.Context, Ready: v.State == output.Ready, View: v, Status: &result.Value.Addons[i].Status, code: v.State.Code(),
			})
		}
	}
	return items
}

// Report has a row for each item, with its notes.
func Report(items []Item, many bool) output.Report {
	report := output.Report{Headings: []string{"STATE", "REVISION", "CHART", "APP"}, Fleet: many}
	for _, item := range items {
		entry := item.Entry(item.Context)
		entry.Code = item.code
		entry.Item = item
		entry.Cells = []string{item.RevisionText(), item.Chart(), item.App()}
		if item.State != output.Contested && item.State != output.Unverified { // The notes say why.
			entry.Notes = []output.Note{{Text: item.Result.String()}}
		}
		for _, note := range item.Notes {
			entry.Notes = append(entry.Notes, note.Printed())
		}
		report.Entries = append(report.Entries, entry)
	}
	return report
}
