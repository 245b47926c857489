package waves

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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
	// Skipped is set if it could not be reached, and the rollout was allowed to go on without it.
	Skipped bool `json:"skipped,omitempty"`
	// Undone is set if its addons were rolled back. UndoFailure says why some were not.
	Undone      bool   `json:"undone,omitempty"`
	UndoFailure string `json:"undoFailure,omitempty"`
	// NotPassed names the addons that are left with a change which no rollout has passed or undone.
	NotPassed []string `json:"notPassed,omitempty"`
	// Deleted names the Addons that --prune has deleted, and NotDeleted those that it has yet to.
	Deleted    []string `json:"deleted,omitempty"`
	NotDeleted []string `json:"notDeleted,omitempty"`
	// Addons is what it has at the end, if it could be asked.
	Addons []Addon `json:"addons,omitempty"`
	// Diffs are from the review, and Results from the wait.
	Diffs   []diff.Item        `json:"diffs,omitempty"`
	Results []release.WaitItem `json:"results,omitempty"`

	code exit.Code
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

func (c *target) readAddons(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	existing, err := c.api.ListAddons(ctx)
	if err != nil {
		return err
	}
	for _, addon := range existing {
		if keepsChange(&addon) {
			c.NotPassed = append(c.NotPassed, addon.Name)
		}
	}
	freshness, _ := view.ReadFreshness(ctx, c.api) // It has the error's text.
	comparisons, err := c.files.CompareWith(ctx, c.api, existing)
	for _, s := range comparisons {
		addon := Addon{View: view.Absent(s.Name, view.Result{State: output.Missing}), HasSpec: s.Differences == ""}
		if live := s.Live; live != nil {
			addon.View = view.Of(live, freshness)
			addon.RolledBackTo = live.Status.RolledBackTo
			addon.Newest = live.Status.Chart
		}
		c.Addons = append(c.Addons, addon)
	}
	return err
}

func (r *Rollout) report(interrupted bool) Report {
	report := Report{dryRun: r.DryRun}
	var skipped, notPassed []string
	for _, c := range r.clusters {
		c.Soak = r.SoakOf(c.Context).String()
		for _, addon := range c.omitted {
			c.NotDeleted = append(c.NotDeleted, addon.Name)
		}
		report.Items = append(report.Items, c.Item)
		if c.Skipped {
			skipped = append(skipped, c.Context)
		}
		if c.NotPassed != nil || c.UndoFailure != "" {
			notPassed = append(notPassed, c.Context)
		}
	}
	report.Code, report.Message = r.outcome(interrupted)
	if notPassed != nil && report.Code != exit.Yes {
		report.Message += fmt.Sprintf(" A change that has not passed is left in %s.", cmp.Or(strings.Join(notPassed, ", "), "the cluster"))
	}
	if skipped != nil {
		// A failure keeps its own code, which says more than that something is not known.
		report.Code = cmp.Or(report.Code, exit.Unknown)
		report.Message += fmt.Sprintf(" Skipped %s, which could not be reached; a later run catches up.", strings.Join(skipped, ", "))
	}
	report.Passed = report.Code == exit.Yes && !r.DryRun
	return report
}

// outcome is about the clusters that were not skipped.
func (r *Rollout) outcome(interrupted bool) (exit.Code, string) {
	switch failed := r.failure(); {
	case failed == nil && r.DryRun:
		return exit.Yes, "Nothing blocks the rollout. This was a dry run, so nothing was written."
	case failed == nil:
		passed := r.where(func(c *target) bool { return !c.Skipped })
		return exit.Yes, fmt.Sprintf("The change has passed in %s.", output.Count(len(passed), "cluster"))
	case interrupted:
		return exit.Unknown, "Interrupted. Run the same command again to continue."
	case !r.mayHaveWritten():
		return failed.code, fmt.Sprintf("This run wrote nothing, because of %s.", cmp.Or(failed.Context, "the cluster"))
	default:
		return failed.code, fmt.Sprintf("Stopped in wave %d, because of %s.", failed.Wave, cmp.Or(failed.Context, "the cluster"))
	}
}
