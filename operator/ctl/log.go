package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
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
		summary, err := history.BackUp(cmd, connection, where, args[0])
		if err != nil {
			return err
		}
		return history.PrintSummary(cmd.OutOrStdout(), *format, "Saved "+args[0], summary)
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
		summary, err := history.Verify(cmd, connection, where, args)
		if err != nil {
			return err
		}
		return history.PrintSummary(cmd.OutOrStdout(), *format, "The log is intact", summary)
	}
	return cmd
}
