package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func catalogCommand() *cobra.Command {
	var version, save string
	cmd := &cobra.Command{
		Use:   "catalog [NAME]",
		Short: "List the built-in charts, or show one's values",
		Long: `List the charts that are built into this addonctl, or show one chart's values, with their defaults
and comments. It needs no cluster.`,
		Example: `  addonctl catalog

  # Start a values file
  addonctl catalog coredns > values.yaml

  # Get the chart itself, for Helm
  addonctl catalog coredns --save coredns.tgz`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeBuiltin,
	}
	format := output.Flag(cmd)
	cmd.Flags().StringVar(&version, "version", "", "Fail unless the chart has this `version`")
	cmd.Flags().StringVar(&save, "save", "", "Write the chart's archive to this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			if version != "" || save != "" {
				return exit.Usage.Errorf("--version and --save need a chart's name")
			}
			return files.ListCatalog(cmd.OutOrStdout(), *format)
		}
		chart, err := files.FindBuiltin(args[0], version)
		if err != nil {
			return err
		}
		if save != "" {
			return files.SaveBuiltin(chart, save)
		}
		return files.ShowBuiltin(cmd.OutOrStdout(), *format, chart)
	}
	return cmd
}

func completeBuiltin(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return files.BuiltinNames(), cobra.ShellCompDirectiveNoFileComp
}
