package ctl

import (
	"context"
	"errors"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/history/page"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// writePage writes what can be read of each cluster, and exits 4 if that is not all.
func (h *historyRun) writePage(ctx context.Context, query store.Query) error {
	if h.follow || h.replicas || h.verbose {
		return exit.Usage.Errorf("-o html does not go with --follow, --replicas or --verbose; `addonctl ui` shows the page live")
	}
	defer showProgress(h.cmd, "Reading the history")()
	return page.Export(ctx, h.cmd.OutOrStdout(), h.clusters, h.where, query, h.selector.with(nil))
}

// clusterHistory is one cluster's whole answer.
type clusterHistory struct {
	store.Page

	coverage history.Coverage
	warning  string
}

// fleetEvent is an event with the context that it was read from.
type fleetEvent struct {
	Context string `json:"context"`
	store.Event
}

func (h *historyRun) readCluster(ctx context.Context, conn *cluster.Conn, query store.Query) (answer clusterHistory, err error) {
	if query.Addons, err = h.selector.with(nil).NamesIn(ctx, conn); err != nil {
		return answer, err
	}
	source, err := h.where.Open(ctx, conn)
	if err != nil {
		return answer, err
	}
	defer source.Close()
	if err := checkName(ctx, source, conn, query.Addon); err != nil {
		return answer, err
	}
	if answer.coverage, err = history.CoverageOf(ctx, source, query); err != nil {
		return answer, err
	}
	if !h.format.Structured() {
		query = h.withoutNoOps(query)
	}
	all, err := store.ReadAll(ctx, source, query)
	answer.Page, answer.warning = answer.coverage.Complete(all), source.Warning()
	return answer, err
}

// runFleet prints each cluster's history in turn.
func (h *historyRun) runFleet(ctx context.Context, query store.Query) error {
	if h.follow || h.replicas {
		return exit.Usage.Errorf("--follow and --replicas take one cluster; `addonctl ui` follows several")
	}
	stop := showProgress(h.cmd, "Reading the history")
	results, err := cluster.Ask(ctx, h.clusters, func(ctx context.Context, conn *cluster.Conn) (clusterHistory, error) {
		return h.readCluster(ctx, conn, query)
	})
	stop()
	if err != nil {
		return err
	}
	list := eventList[fleetEvent]{List: output.Items[fleetEvent](nil)}
	for _, result := range results {
		h.warnOf(result)
		for _, e := range result.Value.Items {
			list.Items = append(list.Items, fleetEvent{result.Context, e})
		}
		for _, gap := range result.Value.coverage.Gaps {
			gap.Context = result.Context
			list.Gaps = append(list.Gaps, gap)
		}
	}
	err = h.format.Print(h.cmd.OutOrStdout(), list, func(p *output.Printer) {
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

func (h *historyRun) warnOf(result cluster.Answer[clusterHistory]) {
	for _, warning := range []string{result.Value.warning, result.Value.Problem} {
		if warning != "" {
			h.pages.Warnings.Paragraph(0, output.Faint, result.Context+": "+warning)
		}
	}
	if err := errors.Join(result.Err, result.Value.coverage.Err()); err != nil {
		h.pages.Warnings.Paragraph(0, output.Yellow, result.Context+": "+err.Error())
	}
}
