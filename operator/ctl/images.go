package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/connect"
	"ballast.sh/ballast/operator/ctl/internal/images"
	"ballast.sh/ballast/operator/ctl/internal/manifest"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func imagesCommand(conn *connect.Flags) *cobra.Command {
	var o images.Options
	cmd := &cobra.Command{
		Use:   "images",
		Short: "List the images that a mirror needs",
		Long: `List the images that a mirror needs, one a line: all that the built-in charts can run, and those
of the cluster's addons and operator. With -f, list only those of the Addons in the files, which
must also hold the Secrets and ConfigMaps that they refer to.

Some tags follow the version of Kubernetes. Given --kube-version, no cluster is asked.
The operator has no public image to copy: "make image IMAGE=..." pushes one to the mirror.`,
		Example: `  # For this cluster
  addonctl images

  # For a cluster that does not exist yet
  addonctl images --kube-version 1.34 -f addons/`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&o.KubeVersion, "kube-version", "", "The version of Kubernetes, instead of the cluster's")
	files, format := manifest.AddFlags(cmd), output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if files.Given() {
			if o.Files, err = files.Read(cmd.InOrStdin()); err != nil {
				return err
			}
		}
		list, err := images.Find(cmd.Context(), conn, o, output.New(cmd.ErrOrStderr()))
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
