package diff

import (
	"cmp"
	"context"
	"fmt"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// OfRevisions compares two stored revisions of an addon, in each cluster.
func OfRevisions(ctx context.Context, clusters *cluster.FleetFlags, names []string, revisions []int64) ([]cluster.Answer[[]Item], error) {
	if len(names) != 1 || len(revisions) != 2 {
		return nil, exit.Usage.Errorf("--revisions takes two numbers, as in 3,5, and the name of one addon")
	}
	return cluster.AskLimited(ctx, clusters, func(ctx context.Context, conn *cluster.Conn) ([]Item, error) {
		return compareRevisions(ctx, conn, names[0], revisions[0], revisions[1])
	})
}

func compareRevisions(ctx context.Context, conn *cluster.Conn, addon string, first, second int64) ([]Item, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stored, err := preview.OpenStored(ctx, conn)
	if err != nil {
		return nil, err
	}
	from, fromErr := history.GetRevision(stored.Store, addon, first)
	to, err := history.GetRevision(stored.Store, addon, second)
	if err = cmp.Or(fromErr, err); err != nil {
		return nil, err
	}
	d := preview.Between(from, to)
	charts := describeCharts(from.DescribeChart(), to.DescribeChart())
	d.Message = fmt.Sprintf("From revision %d to revision %d. %s", from.Number, to.Number, charts)
	return []Item{ItemOf(d, output.Unchanged)}, nil
}

func describeCharts(from, to string) string {
	if from == to {
		return "Both have chart " + to + "."
	}
	return fmt.Sprintf("The chart went from %s to %s.", cmp.Or(from, "none"), cmp.Or(to, "none"))
}
