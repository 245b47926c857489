package ctl

import (
	"errors"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/setup"
	"ballast.sh/ballast/operator/internal/version"
)

func versionCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the versions of addonctl, the operator and Kubernetes",
		Long: `Show the version of addonctl and, where a cluster is configured, the operator's image and the
version of Kubernetes. A cluster that does not answer is only a warning.`,
		Example: `  addonctl version --client`,
		Args:    cobra.NoArgs,
	}
	format := output.Flag(cmd)
	client := cmd.Flags().Bool("client", false, "Show only addonctl's version, without contacting the cluster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v := setup.Versions{Addonctl: version.String()}
		if !*client {
			if err := v.Ask(cmd.Context(), connection); err != nil && !errors.Is(err, cluster.ErrNoCluster) {
				output.New(cmd.ErrOrStderr()).Warnf("%v", err)
			}
		}
		return format.Print(cmd.OutOrStdout(), v, v.Print)
	}
	return cmd
}
