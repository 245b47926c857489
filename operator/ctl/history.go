package ctl

import (
	"context"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/page"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// historyRun is one run of `addonctl history`.
type historyRun struct {
	cmd              *cobra.Command
	conn             *cluster.Flags
	where            *history.Flags
	clusters         *cluster.FleetFlags
	selector         *selector
	format           *output.Format
	since, until     history.Time
	types            []string
	object           string
	limit            int
	verbose          bool
	follow, replicas bool
}

func historyCommand(connection *cluster.Flags) *cobra.Command {
	h := &historyRun{conn: connection}
	h.cmd = &cobra.Command{
		Use:   "history [NAME]",
		Short: "Show what happened to addons, and why",
		Long: `Show what happened to one addon or to all of them, oldest first: what changed, who changed it, and
what Ballast did about it. A deleted addon keeps its history.

addonctl reads the operator's event log through a port-forward. If the operator is down, or you may
not port-forward to it, addonctl reads the copy of history in the API server.

With --since or --until, it lists any gaps in that range, and exits 4 if history covers none of it.
A time is 2026-03-01T14:30:00Z, "2026-03-01 14:30", 14:30, or an age such as 90m or 2d.`,
		Example: `  # The last 100 things that happened to CoreDNS
  addonctl history coredns

  # Every repair and contested field of the last day
  addonctl history --since 1d --type Repaired,Contested

  # Who changed the replica count?
  addonctl history coredns --replicas

  # One page for a post-mortem
  addonctl history --since 2d -o html > history.html

  # Stream events as lines of JSON
  addonctl history --follow -o json`,
		ValidArgsFunction: connection.CompleteAddon,
		RunE:              func(cmd *cobra.Command, args []string) error { return h.run(cmd.Context(), args) },
	}
	h.addFlags()
	return h.cmd
}

func (h *historyRun) addFlags() {
	h.where, h.format = history.AddFlags(h.cmd).AddCopyFlag(), output.Flag(h.cmd, output.HTML)
	h.clusters, h.selector = cluster.AddFleetFlags(h.cmd, h.conn), selectorFlag(h.cmd)
	h.cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), h.selector.namesOrLabels(nil))
	h.cmd.MarkFlagsMutuallyExclusive("history-url", "log-file", "contexts", "all-contexts")
	flags := h.cmd.Flags()
	flags.Var(&h.since, "since", "Only events from this time on")
	flags.Var(&h.until, "until", "Only events up to this time")
	flags.StringSliceVar(&h.types, "type", nil, "Only events of these types, such as Repaired,Scaled")
	flags.StringVar(&h.object, "object", "", "Only events about this object: NAME, KIND/NAME or KIND/NAMESPACE/NAME")
	flags.IntVar(&h.limit, "limit", 100, "Only this many of the newest events; 0 means all, and is the default with --since")
	verboseFlag(h.cmd, &h.verbose, "Include internal events, and reconciles that changed nothing")
	flags.BoolVarP(&h.follow, "follow", "f", false, "Keep printing events as they happen, like kubectl logs -f")
	flags.BoolVar(&h.replicas, "replicas", false, "Draw each workload's replica count over time, and who changed it")
	for _, pair := range [][]string{
		{"follow", "until"}, {"follow", "log-file"}, {"follow", "replicas"}, {"replicas", "type"}, {"replicas", "verbose"},
	} {
		h.cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	_ = h.cmd.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(history.TypeNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (h *historyRun) query(args []string) (query store.Query, err error) {
	query = store.Query{Since: h.since.Time, Until: h.until.Time, Limit: h.limit, Bookkeeping: h.verbose}
	if len(args) > 0 {
		query.Addon = args[0]
	}
	switch {
	case h.limit < 0:
		return query, exit.Usage.Errorf("--limit cannot be negative; 0 means all")
	case !h.until.IsZero() && h.until.Before(query.Since):
		return query, exit.Usage.Errorf("--until (%s) is before --since (%s)", &h.until, &h.since)
	case !h.cmd.Flags().Changed("limit") && (h.replicas || *h.format == output.HTML || !h.since.IsZero()):
		query.Limit = 0
	}
	if query.Types, err = history.ParseTypes(h.types); err != nil {
		return query, err
	}
	query.Object, err = history.ParseObject(h.object)
	return query, err
}

func (h *historyRun) run(ctx context.Context, args []string) error {
	query, err := h.query(args)
	if err != nil {
		return err
	}
	listing := &history.Listing{
		Where: h.where, Selection: h.selector.with(nil), Follow: h.follow, Replicas: h.replicas, Verbose: h.verbose,
		Format: *h.format, Out: h.cmd.OutOrStdout(), Warnings: output.New(h.cmd.ErrOrStderr()),
	}
	var conn *cluster.Conn
	switch {
	case *h.format == output.HTML:
		return h.writePage(ctx, query)
	case h.clusters.Many():
		stop := output.ShowProgress(h.cmd, "Reading the history")
		defer stop()
		return listing.PrintFleet(ctx, h.clusters, query, stop)
	case !h.where.Offline():
		if conn, err = h.conn.Connect(); err != nil {
			return err
		}
	}
	stop := output.ShowProgress(h.cmd, "Opening the event log")
	defer stop()
	return listing.Print(ctx, conn, query, stop)
}

// writePage writes what can be read of each cluster, and exits 4 if that is not all.
func (h *historyRun) writePage(ctx context.Context, query store.Query) error {
	if h.follow || h.replicas || h.verbose {
		return exit.Usage.Errorf("-o html does not go with --follow, --replicas or --verbose; `addonctl ui` shows the page live")
	}
	defer output.ShowProgress(h.cmd, "Reading the history")()
	return page.Export(ctx, h.cmd.OutOrStdout(), h.clusters, h.where, query, h.selector.with(nil))
}
