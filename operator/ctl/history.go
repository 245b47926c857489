package ctl

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/connect"
	"ballast.sh/ballast/operator/ctl/internal/exit"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/story"
	"ballast.sh/ballast/store"
)

// historyRun is one run of `addonctl history`.
type historyRun struct {
	cmd              *cobra.Command
	conn             *connect.Flags
	where            *history.Flags
	format           *output.Format
	since, until     history.Time
	types            []string
	object           string
	limit            int
	all              bool
	follow, replicas bool

	cluster *connect.Cluster
	pages   history.Pages
}

func historyCommand(conn *connect.Flags) *cobra.Command {
	h := &historyRun{conn: conn}
	h.cmd = &cobra.Command{
		Use:   "history [NAME]",
		Short: "Show what happened to addons, and why",
		Long: `Show what happened to one addon or to all, oldest first: what changed, from what to what, who
changed it, and what Ballast did about it. A deleted addon keeps its history.

The operator serves its log on loopback. addonctl reads the token from Secret ballast-history and
port-forwards to the leader, so your kubeconfig must allow both.

A time is 2026-03-01T14:30:00Z, "2026-03-01 14:30", 14:30, or an age such as 90m or 2d.`,
		Example: `  # The last 100 things that happened to CoreDNS
  addonctl history coredns

  # Every repair and fight of the last day
  addonctl history --since 1d --type Repaired,Contested

  # Who moved the replica count?
  addonctl history coredns --replicas

  # Stream events as lines of JSON
  addonctl history --follow -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: conn.CompleteAddon,
		RunE:              func(cmd *cobra.Command, args []string) error { return h.run(cmd.Context(), args) },
	}
	h.addFlags()
	return h.cmd
}

func (h *historyRun) addFlags() {
	h.where, h.format = history.AddFlags(h.cmd), output.Flag(h.cmd)
	flags := h.cmd.Flags()
	flags.Var(&h.since, "since", "Only events from this time on")
	flags.Var(&h.until, "until", "Only events up to this time")
	flags.StringSliceVar(&h.types, "type", nil, "Only events of these types, such as Repaired,Scaled")
	flags.StringVar(&h.object, "object", "", "Only events about this object: NAME, KIND/NAME or KIND/NAMESPACE/NAME")
	flags.IntVar(&h.limit, "limit", 100, "Only this many of the newest events; 0 means all, as does --since without --limit")
	flags.BoolVar(&h.all, "all", false, "Include the operator's bookkeeping")
	flags.BoolVarP(&h.follow, "follow", "f", false, "Keep printing events as they happen")
	flags.BoolVar(&h.replicas, "replicas", false, "Draw each workload's replica count over time, and who moved it")
	for _, pair := range [][]string{{"follow", "until"}, {"follow", "log-file"}, {"follow", "replicas"}, {"replicas", "type"}, {"replicas", "all"}} {
		h.cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	_ = h.cmd.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(history.TypeNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (h *historyRun) query(args []string) (query store.Query, err error) {
	query = store.Query{Since: h.since.Time, Until: h.until.Time, Limit: h.limit, Bookkeeping: h.all}
	if len(args) > 0 {
		query.Addon = args[0]
	}
	switch {
	case h.limit < 0:
		return query, exit.Usage.Errorf("--limit cannot be negative; 0 means all")
	case !h.until.IsZero() && h.until.Before(query.Since):
		return query, exit.Usage.Errorf("--until (%s) is before --since (%s)", &h.until, &h.since)
	case !h.cmd.Flags().Changed("limit") && (h.replicas || !h.since.IsZero()):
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
	if !h.where.Offline() {
		if h.cluster, err = h.conn.Connect(); err != nil {
			return err
		}
	}
	h.pages.Warnings = output.New(h.cmd.ErrOrStderr())
	if h.pages.Source, err = h.where.Open(ctx, h.cluster); err != nil {
		return err
	}
	defer func() { h.pages.Source.Close() }()
	if err := h.checkName(ctx, query.Addon); err != nil {
		return err
	}
	switch {
	case h.replicas:
		return h.drawReplicas(ctx, query)
	case h.format.Structured():
		return h.encode(ctx, query)
	}
	return h.tell(ctx, query)
}

// checkName passes a name that the log or the cluster knows.
func (h *historyRun) checkName(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	known, err := history.Knows(ctx, h.pages.Source, name)
	switch {
	case known || err != nil:
		return err
	case h.cluster == nil:
		return exit.Usage.Errorf("the log has no event of an Addon named %q", name)
	}
	_, err = h.cluster.Addon(ctx, name)
	return err
}

func (h *historyRun) read(ctx context.Context, query store.Query, show func(store.Page) error) (err error) {
	if query.After, err = h.pages.Each(ctx, query, show); err != nil || !h.follow {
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
	return h.format.Encode(h.cmd.OutOrStdout(), output.Items(events))
}

func (h *historyRun) tell(ctx context.Context, query store.Query) error {
	query, earlier, err := history.SpareLimit(ctx, h.pages.Source, query)
	if err != nil {
		return err
	}
	teller := story.Teller{Printer: output.New(h.cmd.OutOrStdout()), Named: query.Addon == "", Terse: len(query.Types) == 0 && !h.all}
	told := 0
	err = h.read(ctx, query, func(page store.Page) error {
		if told == 0 && (earlier || page.Earlier) {
			h.pages.Warnings.Paragraph(0, output.Faint, "There are earlier events; --since or --limit 0 shows them.")
		}
		told += len(page.Items)
		teller.Tell(page.Items)
		if !page.More {
			teller.Flush()
		}
		return teller.Printer.Err()
	})
	if err == nil && told == 0 && !h.follow {
		h.pages.Warnings.Linef("No event matches.")
	}
	return err
}

func (h *historyRun) drawReplicas(ctx context.Context, query store.Query) error {
	var counts story.Counts
	query.Types = story.CountTypes()
	end, err := h.pages.Each(ctx, query, func(page store.Page) error {
		counts.Add(page.Items)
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
	return printItems(h.cmd, *h.format, counts.Series, "No replica count has moved in that time.", func(p *output.Printer) {
		counts.Draw(p, query.Since, until.Local())
	})
}
