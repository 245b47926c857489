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
	filter           history.Filter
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
		RunE:              h.run,
	}
	h.addFlags()
	return h.cmd
}

func (h *historyRun) addFlags() {
	h.where = history.AddFlags(h.cmd).AddCopyFlag()
	h.format = output.Flag(h.cmd, output.HTML)
	h.clusters = cluster.AddFleetFlags(h.cmd, h.conn)
	h.selector = selectorFlag(h.cmd)
	h.cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), h.selector.namesOrLabels(nil))
	h.cmd.MarkFlagsMutuallyExclusive("history-url", "log-file", "contexts", "all-contexts")
	flags := h.cmd.Flags()
	flags.Var(&h.filter.Since, "since", "Only events from this time on")
	flags.Var(&h.filter.Until, "until", "Only events up to this time")
	flags.StringSliceVar(&h.filter.Types, "type", nil, "Only events of these types, such as Repaired,Scaled")
	flags.StringVar(&h.filter.Object, "object", "", "Only events about this object: NAME, KIND/NAME or KIND/NAMESPACE/NAME")
	flags.IntVar(&h.filter.Limit, "limit", 100, "Only this many of the newest events; 0 means all, and is the default with --since")
	flags.BoolVar(&h.filter.Verbose, "verbose", false, "Include internal events, and reconciles that changed nothing")
	flags.BoolVarP(&h.follow, "follow", "f", false, "Keep printing events as they happen, like kubectl logs -f")
	flags.BoolVar(&h.replicas, "replicas", false, "Draw each workload's replica count over time, and who changed it")
	for _, pair := range [][]string{
		{"follow", "until"}, {"follow", "log-file"}, {"follow", "replicas"}, {"replicas", "type"}, {"replicas", "verbose"},
	} {
		h.cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	_ = h.cmd.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(history.TypeNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (h *historyRun) run(cmd *cobra.Command, args []string) error {
	html := *h.format == output.HTML
	wholeRange := h.replicas || html || !h.filter.Since.IsZero()
	query, err := h.filter.Query(args, wholeRange && !cmd.Flags().Changed("limit"))
	if err != nil {
		return err
	}
	if html {
		return h.writePage(cmd.Context(), query)
	}
	listing := &history.Listing{
		Where: h.where, Selection: h.selector.with(nil), Follow: h.follow, Replicas: h.replicas, Verbose: h.filter.Verbose,
		Format: *h.format, Out: cmd.OutOrStdout(), Warnings: output.New(cmd.ErrOrStderr()),
	}
	return listing.Run(cmd, h.conn, h.clusters, query)
}

// writePage writes what can be read of each cluster, and exits 4 if that is not all.
func (h *historyRun) writePage(ctx context.Context, query store.Query) error {
	if h.follow || h.replicas || h.filter.Verbose {
		return exit.Usage.Errorf("-o html does not go with --follow, --replicas or --verbose; `addonctl ui` shows the page live")
	}
	defer output.ShowProgress(h.cmd, "Reading the history")()
	return page.Export(ctx, h.cmd.OutOrStdout(), h.clusters, h.where, query, h.selector.with(nil))
}
