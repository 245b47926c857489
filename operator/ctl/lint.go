package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func lintCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [NAME...] (-f FILE | -k FOLDER)",
		Short: "Check Addon files for errors",
		Long: `Check the Addons in the files: their schema, values, patches, field paths, checks, expressions,
maintenance windows, dependencies and signatures. It warns of a password in inline values. Each finding
names its file and line. It downloads and renders the charts, and needs no cluster.

Exits 1 if there is an error. Otherwise it exits 4 if a chart could not be downloaded or verified, or
needs values that are not in the files. A Secret or ConfigMap that an Addon refers to, and that is
invalid, encrypted, repeated or ambiguous, exits 2.`,
		Example: `  addonctl lint -f addons/ -R`,
	}
	files, conn, chart, format := fileFlags(cmd), offline.AddFlags(cmd), chartFlag(cmd), output.Flag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if !files.Given() {
			return errNoFiles
		}
		set, err := files.Lenient(cmd.InOrStdin(), connection.Context())
		if err != nil {
			return err
		}
		picked, err := set.Pick(files.selector.with(names), output.New(cmd.ErrOrStderr()))
		if err == nil && len(picked.Addons) > 0 {
			err = cmp.Or(picked.CheckSources(), picked.UseChart(*chart))
		}
		if err != nil {
			return err
		}
		renderer, err := conn.Open()
		if err != nil {
			return err
		}
		defer renderer.Close()
		stop := output.ShowProgress(cmd, "Downloading and rendering the charts")
		findings := renderer.Lint(cmd.Context(), set, picked)
		stop()
		err = printItems(cmd, *format, findings, "Found nothing wrong with "+output.Count(len(picked.Addons), "Addon")+".", func(p *output.Printer) {
			for _, finding := range findings {
				p.Linef("%s", finding)
			}
		})
		return cmp.Or(err, offline.Code(findings).Silently())
	}
	return cmd
}
