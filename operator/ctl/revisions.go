package ctl

import (
	"context"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/revision"
)

func revisionsCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revisions NAME",
		Short: "List an addon's stored revisions",
		Long: `List the revisions that an addon can be rolled back to, oldest first. A star marks the current one.
They are Secrets in the operator's namespace, so this works while the operator is down.`,
		Example: `  addonctl revisions coredns
  addonctl rollback coredns --to 3`,
	}
	format := output.Flag(cmd)
	return withRevisions(cmd, connection, func(stored *revision.Store, addon *v1.Addon) error {
		items := history.ListRevisions(stored, addon)
		return printItems(cmd, *format, items, addon.Name+" has no revision yet.", func(p *output.Printer) { history.PrintRevisions(p, items) })
	})
}

// withRevisions completes a command that reads the stored revisions of the addon that it names.
func withRevisions(cmd *cobra.Command, connection *cluster.Flags, run func(*revision.Store, *v1.Addon) error) *cobra.Command {
	find := oneAddon(cmd, connection)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		conn, addon, err := find(ctx, args)
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Reading the revisions")
		stored, err := preview.OpenStored(ctx, conn)
		stop()
		if err != nil {
			return err
		}
		return run(stored.Store, addon)
	}
	return cmd
}
