package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

func checkCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check NAME",
		Short: "Run an addon's checks now",
		Long: `Ask the operator to run an addon's checks now, and print the results. A failed check makes the addon
not Ready, but does not roll it back.

Exits 1 if a check fails. Otherwise it exits 4 if a check could not be run, or if the addon has none.
Optional checks do not affect the exit code.`,
		Example: "  addonctl check coredns",
	}
	find := oneAddon(cmd, connection)
	format := output.Flag(cmd)
	reason := reasonFlag(cmd)
	timeout := rolloutTimeout
	timeoutFlag(cmd, &timeout, "How long to wait for the results; 0 only sends the request")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		conn, addon, err := find(cmd.Context(), args)
		if err != nil {
			return err
		}
		r, err := release.Check(addon)
		if err != nil {
			return err
		}
		r.Reason = reason.String()
		stop := output.ShowProgress(cmd, "Waiting for the operator to run the checks")
		outcome, err := r.Send(cmd.Context(), conn, addon, timeout, output.New(cmd.ErrOrStderr()))
		stop()
		if err != nil {
			return err
		}
		if !outcome.Acknowledged {
			return format.Print(cmd.OutOrStdout(), outcome, func(p *output.Printer) { p.Paragraph(0, output.Plain, outcome.Message) })
		}
		report := view.NewCheckReport(outcome.Addon)
		if err := format.Print(cmd.OutOrStdout(), report, report.Print); err != nil {
			return err
		}
		return report.Code().Silently()
	}
	return cmd
}
