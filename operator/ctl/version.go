package ctl

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/version"
)

const versionTimeout = 5 * time.Second

type versions struct {
	Addonctl      string `json:"addonctl"`
	OperatorImage string `json:"operatorImage,omitempty"`
	Kubernetes    string `json:"kubernetes,omitempty"`
}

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
		v := versions{Addonctl: version.String()}
		if !*client {
			if err := v.ask(cmd.Context(), connection); err != nil && !errors.Is(err, cluster.ErrNoCluster) {
				output.New(cmd.ErrOrStderr()).Warnf("%v", err)
			}
		}
		return format.Print(cmd.OutOrStdout(), v, v.print)
	}
	return cmd
}

func (v *versions) ask(ctx context.Context, connection *cluster.Flags) error {
	conn, err := connection.Connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	if v.Kubernetes, err = conn.ServerVersion(ctx); err != nil {
		return err
	}
	deployment, err := conn.Operator(ctx)
	if deployment != nil {
		v.OperatorImage = deployment.Spec.Template.Spec.Containers[0].Image
	}
	return err
}

func (v *versions) print(p *output.Printer) {
	for _, line := range [][2]string{{"addonctl", v.Addonctl}, {"operator", v.OperatorImage}, {"Kubernetes", v.Kubernetes}} {
		if line[1] != "" {
			p.Linef("%-10s  %s", line[0], line[1])
		}
	}
}
