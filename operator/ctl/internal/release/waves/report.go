package waves

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

// Report is the answer.
type Report struct {
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
	Items   []Item `json:"items"`

	// Code is the exit code.
	Code   exit.Code `json:"-"`
	dryRun bool
}

// Item is one cluster.
type Item struct {
	Context string         `json:"context"`
	Wave    int            `json:"wave"`
	Soak    string         `json:"soak"`
	State   output.Verdict `json:"state"`
	Message string         `json:"message,omitempty"`
	// Undone is set if its addons were rolled back. UndoFailure says why some were not.
	Undone      bool   `json:"undone,omitempty"`
	UndoFailure string `json:"undoFailure,omitempty"`
	// Addons is what it has at the end, if it could be asked.
	Addons []Addon `json:"addons,omitempty"`
	// Diffs are from the review, and Results from the wait.
	Diffs   []diff.Item        `json:"diffs,omitempty"`
	Results []release.WaitItem `json:"results,omitempty"`

	code exit.Code
	// changedEarlier is set if an earlier run of the same rollout has reached it.
	changedEarlier bool
}

// Addon says which version a cluster has.
type Addon struct {
	view.View

	// HasSpec is set if the cluster has what the files say, which it may have rolled back from.
	HasSpec      bool   `json:"hasSpec"`
	RolledBackTo *int64 `json:"rolledBackTo,omitempty"`
	// Newest is the newest revision's chart.
	Newest *v1.ChartStatus `json:"chart,omitempty"`
}

func (c *target) readAddons(ctx context.Context) {
	if c.api == nil {
		return
	}
	freshness, _ := view.ReadFreshness(ctx, c.api) // It has the error's text.
	comparisons, _ := c.files.Compare(ctx, c.api)  // Its row then says that this is not known.
	for _, s := range comparisons {
		addon := Addon{View: view.Absent(s.Name, view.Result{State: output.Missing}), HasSpec: s.Differences == ""}
		if live := s.Live; live != nil {
			addon.View = view.Of(live, freshness)
			addon.RolledBackTo = live.Status.RolledBackTo
			addon.Newest = live.Status.Chart
		}
		c.Addons = append(c.Addons, addon)
	}
}

func (r *Rollout) report(interrupted bool) Report {
	report := Report{dryRun: r.DryRun}
	for _, c := range r.clusters {
		c.Soak = r.SoakOf(c.Context).String()
		report.Items = append(report.Items, c.Item)
	}
	started := slices.ContainsFunc(r.clusters, func(c *target) bool { return c.started || c.Undone })
	switch failed := r.failure(); {
	case failed == nil && r.DryRun:
		report.Message = "Nothing blocks the rollout. This was a dry run, so nothing was written."
	case failed == nil:
		report.Passed, report.Message = true, fmt.Sprintf("The change has passed in %s.", output.Count(len(r.clusters), "cluster"))
	case interrupted:
		report.Code, report.Message = exit.Unknown, "Interrupted. Run the same command again to continue."
	case !started:
		report.Code, report.Message = failed.code, fmt.Sprintf("This run wrote nothing, because of %s.", cmp.Or(failed.Context, "the cluster"))
	default:
		report.Code = failed.code
		report.Message = fmt.Sprintf("Stopped in wave %d, because of %s.", failed.Wave, cmp.Or(failed.Context, "the cluster"))
	}
	return report
}
