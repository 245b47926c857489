package history

import (
	"context"
	"errors"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// clusterHistory is one cluster's whole answer.
type clusterHistory struct {
	store.Page

	coverage Coverage
	warning  string
}

// fleetEvent is an event with the context that it was read from.
type fleetEvent struct {
	Context string `json:"context"`
	store.Event
}

func (l *Listing) readCluster(ctx context.Context, conn *cluster.Conn, query store.Query) (answer clusterHistory, err error) {
	if query.Addons, err = l.Selection.NamesIn(ctx, conn); err != nil {
		return answer, err
	}
	source, err := l.Where.Open(ctx, conn)
	if err != nil {
		return answer, err
	}
	defer source.Close()
	if err := checkName(ctx, source, conn, query.Addon); err != nil {
		return answer, err
	}
	if answer.coverage, err = CoverageOf(ctx, source, query); err != nil {
		return answer, err
	}
	if !l.Format.Structured() {
		query = l.withoutNoOps(query)
	}
	all, err := store.ReadAll(ctx, source, query)
	answer.Page = answer.coverage.Complete(all)
	answer.warning = source.Warning()
	return answer, err
}

// printFleet prints each cluster's history in turn. It calls opened before it prints anything.
func (l *Listing) printFleet(ctx context.Context, clusters *cluster.FleetFlags, query store.Query, opened func()) error {
	if l.Follow || l.Replicas {
		return exit.Usage.Errorf("--follow and --replicas take one cluster; `addonctl ui` follows several")
	}
	results, err := cluster.Ask(ctx, clusters, func(ctx context.Context, conn *cluster.Conn) (clusterHistory, error) {
		return l.readCluster(ctx, conn, query)
	})
	opened()
	if err != nil {
		return err
	}
	list := eventList[fleetEvent]{List: output.Items[fleetEvent](nil)}
	for _, result := range results {
		l.warnOf(result)
		for _, e := range result.Value.Items {
			list.Items = append(list.Items, fleetEvent{result.Context, e})
		}
		for _, gap := range result.Value.coverage.Gaps {
			gap.Context = result.Context
			list.Gaps = append(list.Gaps, gap)
		}
	}
	err = l.Format.Print(l.Out, list, func(p *output.Printer) {
		for _, result := range results {
			p.Linef("%s", p.Paint(output.Cyan, "== "+result.Context))
			(&eventfmt.Writer{Printer: p, Named: query.Addon == ""}).Write(result.Value.Items)
			result.Value.coverage.Print(p)
		}
	})
	if err != nil {
		return err
	}
	return cluster.FleetCode(results, func(answer clusterHistory) exit.Code { return exit.CodeOf(answer.coverage.Err()) }).Silently()
}

func (l *Listing) warnOf(result cluster.Answer[clusterHistory]) {
	for _, warning := range []string{result.Value.warning, result.Value.Problem} {
		if warning != "" {
			l.Warnings.Paragraph(0, output.Faint, result.Context+": "+warning)
		}
	}
	if err := errors.Join(result.Err, result.Value.coverage.Err()); err != nil {
		l.Warnings.Paragraph(0, output.Yellow, result.Context+": "+err.Error())
	}
}
