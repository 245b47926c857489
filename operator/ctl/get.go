package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
)

func getCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get",
		Short: "Print a revision's manifests or values",
		Long: `Print the manifests or the values of a stored revision. Revisions are Secrets in the operator's
namespace, so you need permission to list those.`,
		Example: `  addonctl get manifest coredns
  addonctl get values coredns --revision 3`,
	}
	cmd.AddCommand(
		getPart(connection, "manifest", "Print a revision's objects and hooks", history.RevisionPrinter.Manifest),
		getPart(connection, "values", "Print the values that a revision was rendered with, without the chart's defaults",
			history.RevisionPrinter.Values))
	return cmd
}

func getPart(connection *cluster.Flags, part, short string, show func(history.RevisionPrinter, *rollout.Revision) error) *cobra.Command {
	cmd := &cobra.Command{Use: part + " NAME", Short: short, Example: "  addonctl get " + part + " coredns --revision 3"}
	format := output.Flag(cmd)
	number := cmd.Flags().Int64("revision", 0, "The `number` of the revision (default: the newest)")
	showSecrets := cmd.Flags().Bool("show-secrets", false, "Print secret values instead of masking them")
	return withRevisions(cmd, connection, func(stored *revision.Store, addon *v1.Addon) error {
		if !cmd.Flags().Changed("revision") {
			*number = max(stored.Recall(addon).Newest, addon.Status.Revision)
			if *number == 0 {
				return exit.No.Errorf("%s has no revision yet", addon.Name)
			}
		}
		rev, err := history.GetRevision(stored, addon.Name, *number)
		if err != nil {
			return err
		}
		return show(history.RevisionPrinter{
			Out: cmd.OutOrStdout(), Notes: output.New(cmd.ErrOrStderr()), Format: cmp.Or(*format, output.YAML),
			Store: stored, ShowSecrets: *showSecrets,
		}, rev)
	})
}
