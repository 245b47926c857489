package status

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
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

// readAt is view.Read for a past moment, from the log. With a log file, cluster may be nil.
func readAt(ctx context.Context, where *history.Flags, conn *cluster.Conn, at time.Time, selection cluster.Selection) (view.Snapshot, error) {
	names, err := selection.NamesIn(ctx, conn)
	if err != nil {
		return view.Snapshot{}, err
	}
	log, err := where.Open(ctx, conn)
	if err != nil {
		return view.Snapshot{}, err
	}
	defer log.Close()
	addons, err := history.StatusAt(ctx, log, at, names...)
	for i := range addons {
		// The log holds no spec, and the view reads suspension from there.
		addons[i].Spec.Suspend = meta.IsStatusConditionTrue(addons[i].Status.Conditions, v1.ConditionSuspended)
	}
	return view.Snapshot{Addons: addons, Warning: log.Warning()}, err
}
