package release

import (
	"context"
	"errors"
	"io"
	"sync"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

// WaitFleet waits on every cluster at once, each with its context's options, and says on stderr what it is waiting for.
func WaitFleet(
	ctx context.Context, clusters *cluster.FleetFlags, optionsFor func(context string) WaitOptions, log *history.Flags, stderr io.Writer,
) (WaitItems, error) {
	var stderrMu sync.Mutex // It keeps the clusters' lines apart.
	results, err := cluster.Ask(ctx, clusters, func(ctx context.Context, conn *cluster.Conn) ([]WaitItem, error) {
		prefix := ""
		if clusters.Many() {
			prefix = "[" + conn.Context + "] "
		}
		items, err := Wait(ctx, conn, optionsFor(conn.Context), NewProgress(func(line string) {
			stderrMu.Lock()
			defer stderrMu.Unlock()
			output.New(stderr).Linef("%s%s", prefix, line)
		}))
		AddEvents(ctx, log, conn, items)
		return items, err
	})
	return Gather(results), err
}

// Write prints how the wait ended, and writes a JUnit report if junit names a file. Its error has the wait's exit code.
func (items WaitItems) Write(stdout, stderr io.Writer, format output.Format, many bool, junit string) (err error) {
	items.Warn(output.New(stderr))
	report := items.Report(many)
	// One cluster with no addon to show gets an error in place of a table.
	empty := !report.Fleet && items[0].Name == ""
	if !empty || format.Structured() {
		err = format.Print(stdout, report.Items(), func(p *output.Printer) {
			report.Print(p)
			items.Explain(p)
		})
	}
	if junit != "" {
		err = errors.Join(err, report.WriteJUnit(junit))
	}
	if err != nil {
		return err
	}
	if empty {
		return report.Code().Errorf("%s", items[0].Message)
	}
	return report.Code().Silently()
}
