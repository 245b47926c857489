package history

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// BackUp saves a verified copy of the running operator's log.
func BackUp(cmd *cobra.Command, connection *cluster.Flags, where *Flags, path string) (store.Summary, error) {
	info, err := os.Stat(path)
	special := err == nil && !info.Mode().IsRegular()
	if path == "" || path == "-" || special {
		return store.Summary{}, exit.Usage.Errorf("%s is not a file; give the name that the backup should have", path)
	}
	return copyLog(cmd, connection, where, path)
}

// Verify checks the file that paths or --log-file name, or else a copy of the running operator's log. A damaged log exits 1.
func Verify(cmd *cobra.Command, connection *cluster.Flags, where *Flags, paths []string) (summary store.Summary, err error) {
	if where.Offline() {
		paths = append(paths, where.file)
	}
	switch len(paths) {
	case 0:
		summary, err = copyLog(cmd, connection, where, "")
	case 1:
		summary, err = verifyFile(cmd, paths[0])
	default:
		return summary, exit.Usage.Errorf("give FILE or --log-file, not both")
	}
	if errors.Is(err, eventlog.ErrDamaged) {
		return summary, exit.No.Errorf("%w", err)
	}
	return summary, err
}

func verifyFile(cmd *cobra.Command, path string) (store.Summary, error) {
	defer output.ShowProgress(cmd, "Verifying the log")()
	summary, err := eventlog.Verify(cmd.Context(), path)
	if err != nil {
		return summary, FileError(path, err)
	}
	return summary, nil
}

// copyLog saves a verified copy of the running operator's log. With no path it only verifies one, and keeps nothing.
func copyLog(cmd *cobra.Command, connection *cluster.Flags, where *Flags, path string) (store.Summary, error) {
	defer output.ShowProgress(cmd, "Copying and verifying the log")()
	ctx := cmd.Context()
	conn, err := connection.Connect()
	if err != nil {
		return store.Summary{}, err
	}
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
	pages := Pages{Source: source, Warnings: output.New(cmd.ErrOrStderr())}
	if _, err := pages.Each(ctx, store.Query{Limit: 1}, func(store.Page) error { return nil }); err != nil {
		return store.Summary{}, err
	}
	return source.Backup(ctx, path)
}

// PrintSummary says what a log holds.
func PrintSummary(out io.Writer, format output.Format, headline string, s store.Summary) error {
	return format.Print(out, s, func(p *output.Printer) {
		p.Linef("%s: %s, %s, %s, %d KiB.", headline,
			output.Count(int(s.Events), "event"), output.Count(s.Addons, "addon"), output.Count(int(s.Gaps), "gap"), s.Bytes>>10)
		if s.Events > 0 {
			p.Linef("From %s to %s.", s.Oldest.Local().Format(time.DateTime), s.Newest.Local().Format(time.DateTime+" MST"))
		}
	})
}
