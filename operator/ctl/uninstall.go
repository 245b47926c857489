package ctl

import (
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/setup"
)

func uninstallCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Ballast's operator, and leave every addon running",
		Long: `Remove Ballast's operator, however it was installed, and leave every addon running.

The Addons, their CRD, their revisions, the event log and the settings stay, so a later install
continues without changing any addon. The Addons' finalizers are removed. So deleting an Addon, or the
CRD, does not hang, and does not delete the addon's objects.`,
		Example: `  # Remove the operator
  addonctl uninstall

  # Then, to remove the rest of Ballast, and still leave the addons running
  kubectl delete crd/addons.ballast.sh crd/addonhistories.ballast.sh namespace/ballast-system`,
		Args: cobra.NoArgs,
	}
	timeout := cmd.Flags().Duration("timeout", time.Minute, "How long to wait for the operator to stop, before continuing anyway")
	reason := reasonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		conn, err := connection.Connect()
		if err != nil {
			return err
		}
		if err := setup.AnnotateSettings(cmd.Context(), conn, reason.annotations(cmd.Context(), conn)); err != nil {
			return err
		}
		defer output.ShowProgress(cmd, "Removing the operator")()
		return setup.Uninstall(cmd.Context(), conn, *timeout, output.New(cmd.OutOrStdout()), output.New(cmd.ErrOrStderr()))
	}
	return cmd
}
