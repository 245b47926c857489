package history

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// Listing is one run of `addonctl history`.
type Listing struct {
	Where                     *Flags
	Selection                 cluster.Selection
	Follow, Replicas, Verbose bool

	Format   output.Format
	Out      io.Writer
	Warnings *output.Printer

	cluster  *cluster.Conn
	pages    Pages
	coverage Coverage
}

// Run shows the history of a fleet, of one cluster or of a log file, whichever the flags name.
func (l *Listing) Run(cmd *cobra.Command, connection *cluster.Flags, clusters *cluster.FleetFlags, query store.Query) (err error) {
	var conn *cluster.Conn
	switch {
	case clusters.Many():
		stop := output.ShowProgress(cmd, "Reading the history")
		defer stop()
		return l.printFleet(cmd.Context(), clusters, query, stop)
	case !l.Where.Offline():
		if conn, err = connection.Connect(); err != nil {
			return err
		}
	}
	stop := output.ShowProgress(cmd, "Opening the event log")
	defer stop()
	return l.print(cmd.Context(), conn, query, stop)
}

// print shows one cluster's history or, with a nil conn, a log file's. It calls opened before it prints anything.
func (l *Listing) print(ctx context.Context, conn *cluster.Conn, query store.Query, opened func()) (err error) {
	l.cluster = conn
	l.pages.Warnings = l.Warnings
	if query.Addons, err = l.Selection.NamesIn(ctx, l.cluster); err != nil {
		return err
	}
	l.pages.Source, err = l.Where.Open(ctx, l.cluster)
	opened()
	if err != nil {
		return err
	}
	defer func() { l.pages.Source.Close() }()
	if warning := l.pages.Source.Warning(); warning != "" {
		l.Warnings.Paragraph(0, output.Faint, warning)
	}
	if err := checkName(ctx, l.pages.Source, l.cluster, query.Addon); err != nil {
		return err
	}
	if l.coverage, err = CoverageOf(ctx, l.pages.Source, query); err != nil {
		return err
	}
	switch {
	case l.Replicas:
		err = l.drawReplicas(ctx, query)
	case l.Format.Structured():
		err = l.encode(ctx, query)
	default:
		err = l.printEvents(ctx, query)
	}
	if err != nil || l.Follow {
		return err
	}
	return l.coverage.Err()
}

// checkName fails if neither the log nor the cluster has an addon with this name.
func checkName(ctx context.Context, log store.Reader, conn *cluster.Conn, name string) error {
	if name == "" {
		return nil
	}
	known, err := Knows(ctx, log, name)
	switch {
	case known || err != nil:
		return err
	case conn == nil:
		return exit.Usage.Errorf("the log has no event of an Addon named %q", name)
	}
	_, err = conn.Addon(ctx, name)
	return err
}

func (l *Listing) read(ctx context.Context, query store.Query, show func(store.Page) error) (err error) {
	query.After, err = l.pages.Each(ctx, query, func(page store.Page) error { return show(l.coverage.Complete(page)) })
	if err != nil || !l.Follow {
		return err
	}
	return l.pages.Follow(ctx, l.Where, l.cluster, query, show)
}

func (l *Listing) encode(ctx context.Context, query store.Query) error {
	var events []store.Event
	err := l.read(ctx, query, func(page store.Page) error {
		if !l.Follow {
			events = append(events, page.Items...)
			return nil
		}
		for _, event := range page.Items {
			if err := l.Format.Stream(l.Out, event); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || l.Follow {
		return err
	}
	return l.Format.Encode(l.Out, eventList[store.Event]{output.Items(events), l.coverage.Gaps})
}

// eventList is the JSON and YAML output. Gaps are those in the range that was asked for.
type eventList[T any] struct {
	output.List[T]

	Gaps []Gap `json:"gaps,omitempty"`
}

// withoutNoOps leaves out the reconciles that changed nothing, unless they are asked for.
func (l *Listing) withoutNoOps(query store.Query) store.Query {
	if len(query.Types) == 0 && !l.Verbose {
		query.Types = NotableTypes()
	}
	return query
}

func (l *Listing) printEvents(ctx context.Context, query store.Query) error {
	writer := eventfmt.Writer{Printer: output.New(l.Out), Named: query.Addon == ""}
	printed := 0
	err := l.read(ctx, l.withoutNoOps(query), func(page store.Page) error {
		if printed == 0 && page.Earlier {
			l.Warnings.Paragraph(0, output.Faint, "There are earlier events; --since or --limit 0 shows them.")
		}
		printed += len(page.Items)
		writer.Write(page.Items)
		return writer.Printer.Err()
	})
	l.coverage.Print(writer.Printer)
	if err == nil && printed == 0 && !l.Follow && l.coverage.Err() == nil {
		l.Warnings.Linef("No event matches.")
	}
	return err
}

func (l *Listing) drawReplicas(ctx context.Context, query store.Query) error {
	var counts eventfmt.Counts
	query.Types = eventfmt.CountTypes()
	end, err := l.pages.Each(ctx, query, func(page store.Page) error {
		counts.Add(l.coverage.Complete(page).Items)
		return nil
	})
	if err != nil {
		return err
	}
	until := time.Now()
	if l.Where.Offline() {
		until = end.Time
	}
	if !query.Until.IsZero() && query.Until.Before(until) {
		until = query.Until
	}
	if len(counts.Series) == 0 && !l.Format.Structured() {
		l.Warnings.Linef("No replica count has changed in that time.")
		return nil
	}
	return l.Format.Print(l.Out, output.Items(counts.Series), func(p *output.Printer) {
		counts.Draw(p, query.Since, until.Local())
	})
}
