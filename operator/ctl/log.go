package ctl

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

func logCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "log", Short: "Back up and verify the event log"}
	cmd.AddCommand(logBackupCommand(connection), logVerifyCommand(connection))
	return cmd
}

func logBackupCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a copy of the operator's event log",
		Long: `Save a consistent copy of the event log while the operator runs. FILE is written, or replaced, only
after the copy has been verified. The log contains no secret values.`,
		Example: `  # Keep today's history, and read it later without a cluster
  addonctl log backup events.db
  addonctl history --log-file events.db`,
		Args: cobra.ExactArgs(1),
	}
	where, format := history.AddURLFlag(cmd), output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if info, err := os.Stat(args[0]); args[0] == "" || args[0] == "-" || err == nil && !info.Mode().IsRegular() {
			return exit.Usage.Errorf("%s is not a file; give the name that the backup should have", args[0])
		}
		summary, err := backUpLog(cmd, connection, where, args[0])
		if err != nil {
			return err
		}
		return printLogSummary(cmd, *format, "Saved "+args[0], summary)
	}
	return cmd
}

func logVerifyCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check every record of a log file, or of the running operator's log",
		Long: `Check every page, checksum and index key of a log, and replay all its events. Without FILE, check a
temporary copy of the running operator's log. Exits 1 if the log is damaged.`,
		Example: `  # Check a backup
  addonctl log verify events.db`,
		Args: cobra.MaximumNArgs(1),
	}
	where, format := history.AddFlags(cmd), output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if where.Offline() {
			args = append(args, cmd.Flag("log-file").Value.String())
		}
		var summary store.Summary
		var err error
		switch len(args) {
		case 0:
			summary, err = backUpLog(cmd, connection, where, "")
		case 1:
			summary, err = verifyLogFile(cmd, args[0])
		default:
			return exit.Usage.Errorf("give FILE or --log-file, not both")
		}
		if errors.Is(err, eventlog.ErrDamaged) {
			return exit.No.Errorf("%w", err)
		}
		if err != nil {
			return err
		}
		return printLogSummary(cmd, *format, "The log is intact", summary)
	}
	return cmd
}

func backUpLog(cmd *cobra.Command, connection *cluster.Flags, where *history.Flags, path string) (store.Summary, error) {
	defer output.ShowProgress(cmd, "Copying and verifying the log")()
	conn, err := connection.Connect()
	if err != nil {
		return store.Summary{}, err
	}
	return history.BackUp(cmd.Context(), where, conn, path, output.New(cmd.ErrOrStderr()))
}

func verifyLogFile(cmd *cobra.Command, path string) (store.Summary, error) {
	defer output.ShowProgress(cmd, "Verifying the log")()
	summary, err := eventlog.Verify(cmd.Context(), path)
	if err != nil {
		return summary, history.FileError(path, err)
	}
	return summary, nil
}

func printLogSummary(cmd *cobra.Command, format output.Format, headline string, s store.Summary) error {
	return format.Print(cmd.OutOrStdout(), s, func(p *output.Printer) { history.PrintSummary(p, headline, s) })
}
