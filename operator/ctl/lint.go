package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/release/waves"
)

func lintCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [NAME...] (-f FILE | -k FOLDER | --plan FILE)",
		Short: "Check Addon files for errors",
		Long: `Check the Addons in the files: their schema, values, patches, field paths, checks, expressions,
maintenance windows, dependencies and signatures. It warns of a password in inline values, and of a
value that the chart does not read. Each finding names its file and line. It downloads and renders the
charts, and needs no cluster. With --plan, it checks the files of each of the plan's clusters.

Exits 1 if there is an error. Otherwise it exits 4 if a chart could not be downloaded or verified, or
needs values that are not in the files. A Secret or ConfigMap that an Addon refers to, and that is
invalid, encrypted, repeated or ambiguous, exits 2.`,
		Example: `  addonctl lint -f addons/ -R
  addonctl lint --plan fleet/rollout.yaml`,
	}
	files := fileFlags(cmd)
	assumed := offline.AddFlags(cmd)
	chart := chartFlag(cmd)
	format := output.Flag(cmd)
	fleet := &waves.Targets{Command: cmd, Connection: connection, Files: files.Flags, Clusters: cluster.AddFleetFlags(cmd, connection)}
	cmd.Flags().StringVar(&fleet.PlanFile, "plan", "", "A `file` with a rollout's waves and files; flags override it")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		inputs, err := offline.InputsOf(fleet, files.selector.with(names), *chart, assumed)
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Downloading and rendering the charts")
		report, err := inputs.Lint(cmd.Context())
		stop()
		if err != nil {
			return err
		}
		err = printItems(cmd, *format, report.Findings, "Found nothing wrong with "+output.Count(report.Addons, "Addon")+".", report.Print)
		return cmp.Or(err, offline.Code(report.Findings).Silently())
	}
	return cmd
}
