package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files/keep"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func keepCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keep NAME",
		Short: "Print an Addon that includes your manual edits, to commit to Git",
		Long: `Print the Addon, updated to include the edits that were made by hand to its objects. An edit becomes
a value if the chart has one that makes exactly that change, and otherwise a patch. Nothing is written
to the cluster.

Suspend the addon or the object before you edit it, or Ballast will undo the edit first.
Standard error lists each edit. An edit that history would mask is left out, and the command exits 1.

After a rollback, the Addon is printed without the change that was rolled back. If that change is
outside the Addon, as in a ConfigMap of values, the command names it and exits 1.`,
		Example: `  addonctl keep coredns > addons/coredns.yaml`,
	}
	find, format := oneAddon(cmd, connection), output.Flag(cmd)
	showSecrets := cmd.Flags().Bool("show-secrets", false, "Keep the edits that may hold a secret too")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		conn, addon, err := find(cmd.Context(), names)
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Turning the edits into values and patches")
		kept, err := keep.Of(cmd.Context(), conn, addon, *showSecrets)
		stop()
		if err != nil {
			return err
		}
		kept.Explain(output.New(cmd.ErrOrStderr()))
		return cmp.Or(cmp.Or(*format, output.YAML).Encode(cmd.OutOrStdout(), kept.Addon), kept.Code().Silently())
	}
	return cmd
}
