package history

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

// BackUp saves a verified copy of the running operator's log. With no path it only verifies one, and keeps nothing.
func BackUp(ctx context.Context, where *Flags, conn *cluster.Conn, path string, warnings *output.Printer) (store.Summary, error) {
	if path == "" {
		dir, err := os.MkdirTemp("", "addonctl-")
		if err != nil {
			return store.Summary{}, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		path = filepath.Join(dir, "events.db")
	}
	source, err := where.OpenOperator(ctx, conn)
	if err != nil {
		return store.Summary{}, err
	}
	defer source.Close()
	// This warns of a degraded log, whose newest events are in no file.
	pages := Pages{Source: source, Warnings: warnings}
	if _, err := pages.Each(ctx, store.Query{Limit: 1}, func(store.Page) error { return nil }); err != nil {
		return store.Summary{}, err
	}
	return source.Backup(ctx, path)
}

// PrintSummary says what a log holds.
func PrintSummary(p *output.Printer, headline string, s store.Summary) {
	p.Linef("%s: %s, %s, %s, %d KiB.", headline,
		output.Count(int(s.Events), "event"), output.Count(s.Addons, "addon"), output.Count(int(s.Gaps), "gap"), s.Bytes>>10)
	if s.Events > 0 {
		p.Linef("From %s to %s.", s.Oldest.Local().Format(time.DateTime), s.Newest.Local().Format(time.DateTime+" MST"))
	}
}
