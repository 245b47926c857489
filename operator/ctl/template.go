package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func templateCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "template [NAME...] (-f FILE | -k FOLDER)",
		Short: "Print the objects that Addon files render",
		Long: `Print the objects and hooks that the Addons in the files render, with patches applied, as for a first
install. It downloads charts, and needs no cluster. So Helm's lookup finds nothing. To verify a
chart's signature, use lint.

Values from a Secret or ConfigMap are used only if it is in the files too. Secrets are not masked.`,
		Example: `  addonctl template -f coredns.yaml --kube-version 1.33

  # With a chart that you are working on
  addonctl template -f web.yaml --chart ./charts/web`,
	}
	files := fileFlags(cmd)
	assumed := offline.AddFlags(cmd)
	chart := chartFlag(cmd)
	format := output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		set, err := files.read(connection.Context(), names)
		if err == nil {
			err = cmp.Or(set.CheckSources(), set.UseChart(*chart))
		}
		if err != nil {
			return err
		}
		renderer, err := assumed.Open()
		if err != nil {
			return err
		}
		defer renderer.Close()
		stop := output.ShowProgress(cmd, "Downloading and rendering the charts")
		objects, err := renderer.Template(cmd.Context(), set, output.New(cmd.ErrOrStderr()))
		stop()
		if err != nil {
			return err
		}
		return output.Manifests(cmd.OutOrStdout(), *format, objects)
	}
	return cmd
}
