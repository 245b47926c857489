package view

import (
	"context"
	"sync"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
)

// Snapshot is one cluster's addons at one moment.
type Snapshot struct {
	Addons []v1.Addon
	Freshness
	// Warning is about where a past moment was read from.
	Warning string
	// ResourceVersion is that of the list.
	ResourceVersion string
}

// Read takes a snapshot of some addons.
func Read(ctx context.Context, conn *cluster.Conn, selection cluster.Selection) (Snapshot, error) {
	var (
		freshness Freshness
		group     sync.WaitGroup
	)
	group.Go(func() { freshness, _ = ReadFreshness(ctx, conn) }) // The freshness has the error's text.
	list, err := conn.AddonList(ctx)
	group.Wait()
	if err != nil {
		return Snapshot{}, err
	}
	addons, err := selection.Pick(list.Items)
	return Snapshot{Addons: addons, Freshness: freshness, ResourceVersion: list.ResourceVersion}, err
}

// Views returns the view of each addon.
func (s Snapshot) Views() []View {
	views := make([]View, len(s.Addons))
	for i := range s.Addons {
		views[i] = Of(&s.Addons[i], s.Freshness)
	}
	return views
}
