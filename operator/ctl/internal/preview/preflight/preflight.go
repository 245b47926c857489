// Package preflight asks a cluster what would break on another version of Kubernetes, and prints the answer.
package preflight

import (
	"cmp"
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

// Item is one addon's findings. Without a name it is the cluster's.
type Item struct {
	Context  string            `json:"context,omitempty"`
	Name     string            `json:"name"`
	Result   output.Verdict    `json:"result"`
	Findings []preview.Finding `json:"findings"`
}

func newItem(name string, findings ...preview.Finding) Item {
	item := Item{Name: name, Result: output.Passed, Findings: append([]preview.Finding{}, findings...)}
	for _, f := range findings {
		if f.Severity == preview.Unknown {
			item.Result = output.Unknown
		}
		if f.Severity == preview.Blocker && item.Result == output.Passed {
			item.Result = output.Blocked
		}
	}
	return item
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
}

// Of checks the Addons that a cluster would have once the files, which may be none, are applied.
func Of(ctx context.Context, conn *cluster.Conn, inputs *files.Set, o Options) ([]Item, error) {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return nil, err
	}
	proposals, err := inputs.Propose(existing)
	var proposed []v1.Addon
	for _, p := range proposals {
		proposed = append(proposed, *p.Addon)
	}
	if _, unmatched := o.Selection.Pick(proposed); cmp.Or(err, unmatched) != nil {
		return nil, cmp.Or(err, unmatched)
	}
	proposals = slices.DeleteFunc(proposals, func(p preview.Proposal) bool { return !o.Selection.Matches(p.Addon) })
	if len(proposals) == 0 {
		return []Item{newItem("", preview.Finding{Severity: preview.Blocker, Reason: "NoAddons", Message: "there are no Addons to check"})}, nil
	}
	for i := range proposals {
		if err := files.KeepLiveKeys(ctx, conn, &proposals[i]); err != nil {
			return nil, err
		}
	}
	c, err := preview.Open(ctx, conn.Config, conn.Namespace, existing)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	findings, err := c.Preflight(ctx, proposals, o.Version)
	var items []Item
	for i := range findings {
		o.Waivers.Apply(proposals[i].Addon.Name, findings[i])
		items = append(items, newItem(proposals[i].Addon.Name, findings[i]...))
	}
	return items, err
}

// Items lists the clusters' answers, with a row for each that has none.
func Items(results []cluster.Answer[[]Item]) (items []Item) {
	for _, result := range results {
		if result.Err != nil {
			result.Value = []Item{newItem("", preview.Finding{Severity: preview.Unknown, Reason: "NoAnswer", Message: result.Err.Error()})}
		}
		for _, item := range result.Value {
			item.Context = result.Context
			items = append(items, item)
		}
	}
	return items
}

// Code is the exit code for one cluster's items.
func Code(items []Item) (code exit.Code) {
	for _, item := range items {
		code = max(code, item.Result.Code())
	}
	return code
}
