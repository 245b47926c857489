// Package status answers `addonctl status`: the state of the addons in a cluster or a fleet.
package status

import (
	"context"
	"sync"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Snapshot is one cluster's addons at one moment.
type Snapshot struct {
	Addons []v1.Addon
	// Stale says why the statuses may be out of date.
	Stale string
	// Warning is about where a past moment was read from.
	Warning string

	resourceVersion string
}

// Item is one row of the answer: an addon, or a cluster that has none to show.
type Item struct {
	Context string `json:"context,omitempty"`
	Name    string `json:"name,omitempty"`
	Ready   bool   `json:"ready"`
	view.Result
	Stale  string          `json:"stale,omitempty"`
	Status *v1.AddonStatus `json:"status,omitempty"`

	code exit.Code
}

// Read takes a snapshot of some addons.
func Read(ctx context.Context, conn *cluster.Conn, selection cluster.Selection) (Snapshot, error) {
	var (
		stale string
		group sync.WaitGroup
	)
	group.Go(func() { stale = view.OperatorDown(ctx, conn) })
	list, err := conn.AddonList(ctx)
	group.Wait()
	if err != nil {
		return Snapshot{}, err
	}
	addons, err := selection.Pick(list.Items)
	return Snapshot{Addons: addons, Stale: stale, resourceVersion: list.ResourceVersion}, err
}

// Items turns the clusters' answers into rows. Every cluster has at least one.
func Items(results []cluster.Answer[Snapshot], strict bool) []Item {
	var items []Item
	for _, result := range results {
		if result.Err != nil || len(result.Value.Addons) == 0 {
			v, code := view.OfCluster(result.Err)
			items = append(items, Item{Context: result.Context, Result: v, code: code})
			continue
		}
		for i := range result.Value.Addons {
			addon := &result.Value.Addons[i]
			v := view.Of(addon)
			if strict {
				v = v.Strict(addon)
			}
			items = append(items, Item{
				Context: result.Context, Name: addon.Name, Ready: v.State == view.Ready, Result: v,
				Stale: result.Value.Stale, Status: &addon.Status, code: v.State.Code(),
			})
		}
	}
	return items
}

// Code is the highest of the rows' exit codes.
func Code(items []Item) exit.Code {
	code := exit.Yes
	for _, item := range items {
		code = max(code, item.code)
	}
	return code
}
