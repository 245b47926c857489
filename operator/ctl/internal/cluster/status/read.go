package status

import (
	"context"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/history"
)

// Read asks each cluster, or a log file, for the status at a time. The zero time means now.
func Read(
	ctx context.Context, clusters *cluster.FleetFlags, log *history.Flags, at time.Time, selection cluster.Selection,
) ([]cluster.Answer[view.Snapshot], error) {
	if log.Offline() {
		snapshot, err := readAt(ctx, log, nil, at, selection)
		return []cluster.Answer[view.Snapshot]{{Value: snapshot}}, err
	}
	return cluster.Ask(ctx, clusters, func(ctx context.Context, conn *cluster.Conn) (view.Snapshot, error) {
		if at.IsZero() {
			return view.Read(ctx, conn, selection)
		}
		return readAt(ctx, log, conn, at, selection)
	})
}
