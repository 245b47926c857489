// Package preflight asks a cluster what would break on another version of Kubernetes, and prints the answer.
package preflight

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
)

// Item is one addon's plan and findings. Without a name it is the cluster's.
type Item struct {
	Context string `json:"context,omitempty"`
	Name    string `json:"name"`
	// Result says whether the upgrade may go ahead, as far as this addon goes.
	Result output.Verdict `json:"result"`
	preview.Outlook
}

func newItem(name string, outlook preview.Outlook) Item {
	item := Item{Name: name, Result: output.Passed, Outlook: outlook}
	for _, f := range outlook.Findings {
		if f.Severity == preview.Unknown {
			item.Result = output.Unknown
		}
		if f.Severity == preview.Blocker && item.Result == output.Passed {
			item.Result = output.Blocked
		}
	}
	return item
}

// clusterItem is for a cluster that has no addons to show.
func clusterItem(severity preview.Severity, reason, message string) Item {
	return newItem("", preview.OutlookOf(preview.Finding{Severity: severity, Reason: reason, Message: message}))
}

// VersionWarning says so if a version is newer than this build has data for, and is otherwise empty.
func VersionWarning(target *version.Version) string {
	if int(target.Minor()) <= apiversions.Newest() {
		return ""
	}
	return fmt.Sprintf("Kubernetes 1.%d is newer than this build knows (1.%d), so only the API removals that were planned by then are found",
		target.Minor(), apiversions.Newest())
}

// Options say what to check.
type Options struct {
	Version   *version.Version
	Selection cluster.Selection
	Waivers   preview.Waivers
	// Strict passes no addon whose plan is not known.
	Strict bool
}

// Of checks the Addons that a cluster would have once the files, which may be none, are applied.
func Of(ctx context.Context, conn *cluster.Conn, inputs *files.Set, o Options) ([]Item, error) {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return nil, err
	}
	proposals, err := inputs.Propose(existing)
	if err != nil {
		return nil, err
	}
	var proposed []v1.Addon
	for _, p := range proposals {
		proposed = append(proposed, *p.Addon)
	}
	if _, err := o.Selection.Pick(proposed); err != nil {
		return nil, err
	}
	proposals = slices.DeleteFunc(proposals, func(p preview.Proposal) bool { return !o.Selection.Matches(p.Addon) })
	if len(proposals) == 0 {
		return []Item{clusterItem(preview.Blocker, "NoAddons", "there are no Addons to check")}, nil
	}
	for i := range proposals {
		if err := files.KeepLiveKeys(ctx, conn, &proposals[i]); err != nil {
			return nil, err
		}
	}
	c, err := preview.Open(ctx, conn, existing)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	outlooks, err := c.Preflight(ctx, proposals, o.Version)
	var items []Item
	for i, outlook := range outlooks {
		o.Waivers.Apply(proposals[i].Addon.Name, outlook.Findings)
		item := newItem(proposals[i].Addon.Name, outlook)
		if o.Strict && item.Plan == preview.NotKnown {
			item.Result = output.Unknown
		}
		items = append(items, item)
	}
	return items, err
}

// Items lists the clusters' answers, with a row for each that has none.
func Items(results []cluster.Answer[[]Item]) []Item {
	failed := func(err error) Item { return clusterItem(preview.Unknown, "NoAnswer", err.Error()) }
	return cluster.Rows(results, failed, func(item *Item, context string) { item.Context = context })
}

// Code is the exit code for one cluster's items.
func Code(items []Item) (code exit.Code) {
	for _, item := range items {
		code = max(code, item.Result.Code())
	}
	return code
}
