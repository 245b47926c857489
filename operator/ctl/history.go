package ctl

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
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

	cluster  *cluster.Conn
	pages    history.Pages
	coverage history.Coverage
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
	h.pages.Warnings = output.New(h.cmd.ErrOrStderr())
	switch {
	case *h.format == output.HTML:
		return h.writePage(ctx, query)
	case h.clusters.Many():
		return h.runFleet(ctx, query)
	case !h.where.Offline():
		if h.cluster, err = h.conn.Connect(); err != nil {
			return err
		}
	}
	if query.Addons, err = h.selector.with(nil).NamesIn(ctx, h.cluster); err != nil {
		return err
	}
	stop := showProgress(h.cmd, "Opening the event log")
	h.pages.Source, err = h.where.Open(ctx, h.cluster)
	stop()
	if err != nil {
		return err
	}
	defer func() { h.pages.Source.Close() }()
	if warning := h.pages.Source.Warning(); warning != "" {
		h.pages.Warnings.Paragraph(0, output.Faint, warning)
	}
	if err := checkName(ctx, h.pages.Source, h.cluster, query.Addon); err != nil {
		return err
	}
	if h.coverage, err = history.CoverageOf(ctx, h.pages.Source, query); err != nil {
		return err
	}
	switch {
	case h.replicas:
		err = h.drawReplicas(ctx, query)
	case h.format.Structured():
		err = h.encode(ctx, query)
	default:
		err = h.printEvents(ctx, query)
	}
	if err != nil || h.follow {
		return err
	}
	return h.coverage.Err()
}

// checkName fails if neither the log nor the cluster has an addon with this name.
func checkName(ctx context.Context, log store.Reader, conn *cluster.Conn, name string) error {
	if name == "" {
		return nil
	}
	known, err := history.Knows(ctx, log, name)
	switch {
	case known || err != nil:
		return err
	case conn == nil:
		return exit.Usage.Errorf("the log has no event of an Addon named %q", name)
	}
	_, err = conn.Addon(ctx, name)
	return err
}

func (h *historyRun) read(ctx context.Context, query store.Query, show func(store.Page) error) (err error) {
	query.After, err = h.pages.Each(ctx, query, func(page store.Page) error { return show(h.coverage.Complete(page)) })
	if err != nil || !h.follow {
		return err
	}
	return h.pages.Follow(ctx, h.where, h.cluster, query, show)
}

func (h *historyRun) encode(ctx context.Context, query store.Query) error {
	var events []store.Event
	err := h.read(ctx, query, func(page store.Page) error {
		if !h.follow {
			events = append(events, page.Items...)
			return nil
		}
		for _, event := range page.Items {
			if err := h.format.Stream(h.cmd.OutOrStdout(), event); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || h.follow {
		return err
	}
	return h.format.Encode(h.cmd.OutOrStdout(), eventList[store.Event]{output.Items(events), h.coverage.Gaps})
}

// eventList is the JSON and YAML output. Gaps are those in the range that was asked for.
type eventList[T any] struct {
	output.List[T]

	Gaps []history.Gap `json:"gaps,omitempty"`
}

// withoutNoOps leaves out the reconciles that changed nothing, unless they are asked for.
func (h *historyRun) withoutNoOps(query store.Query) store.Query {
	if len(query.Types) == 0 && !h.verbose {
		query.Types = history.NotableTypes()
	}
	return query
}

func (h *historyRun) printEvents(ctx context.Context, query store.Query) error {
	writer := eventfmt.Writer{Printer: output.New(h.cmd.OutOrStdout()), Named: query.Addon == ""}
	printed := 0
	err := h.read(ctx, h.withoutNoOps(query), func(page store.Page) error {
		if printed == 0 && page.Earlier {
			h.pages.Warnings.Paragraph(0, output.Faint, "There are earlier events; --since or --limit 0 shows them.")
		}
		printed += len(page.Items)
		writer.Write(page.Items)
		return writer.Printer.Err()
	})
	h.coverage.Print(writer.Printer)
	if err == nil && printed == 0 && !h.follow && h.coverage.Err() == nil {
		h.pages.Warnings.Linef("No event matches.")
	}
	return err
}

func (h *historyRun) drawReplicas(ctx context.Context, query store.Query) error {
	var counts eventfmt.Counts
	query.Types = eventfmt.CountTypes()
	end, err := h.pages.Each(ctx, query, func(page store.Page) error {
		counts.Add(h.coverage.Complete(page).Items)
		return nil
	})
	if err != nil {
		return err
	}
	until := time.Now()
	if h.where.Offline() {
		until = end.Time
	}
	if !query.Until.IsZero() && query.Until.Before(until) {
		until = query.Until
	}
	return printItems(h.cmd, *h.format, counts.Series, "No replica count has changed in that time.", func(p *output.Printer) {
		counts.Draw(p, query.Since, until.Local())
	})
}
