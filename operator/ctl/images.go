package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/files/images"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func imagesCommand(connection *cluster.Flags) *cobra.Command {
	var o images.Options
	cmd := &cobra.Command{
		Use:   "images",
		Short: "List the images to copy to a registry mirror",
		Long: `List the images that a registry mirror needs, one per line: those of the built-in charts, of the
cluster's addons and of the operator. With -f or -k, list only those of the Addons in the files. The
files must then include the Secrets and ConfigMaps that those Addons refer to.

Some tags depend on the version of Kubernetes. With --kube-version, no cluster is needed.`,
		Example: `  # For this cluster
  addonctl images

  # For a cluster that does not exist yet
  addonctl images --kube-version 1.34 -f addons/`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&o.KubeVersion, "kube-version", "", "The `version` of Kubernetes, instead of the cluster's")
	inputs, format := files.AddFlags(cmd), output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if inputs.Given() {
			if o.Files, err = inputs.ReadFor(cmd.InOrStdin(), ""); err != nil {
				return err
			}
		}
		stop := output.ShowProgress(cmd, "Rendering the charts")
		list, err := images.Find(cmd.Context(), connection, o, output.New(cmd.ErrOrStderr()))
		stop()
		if err != nil {
			return err
		}
		return format.Print(cmd.OutOrStdout(), output.Items(list), func(p *output.Printer) {
			for _, image := range list {
				p.Linef("%s", image.Image)
			}
		})
	}
	return cmd
}
