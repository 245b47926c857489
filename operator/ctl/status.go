package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/status"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

type statusFlags struct {
	format   *output.Format
	clusters *cluster.FleetFlags
	log      *history.Flags
	selector *selector
	at       history.Time
	watch    bool
	strict   bool
}

func statusCommand(connection *cluster.Flags) *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [NAME...]",
		Short: "Show the state, revision and chart of each addon",
		Long: `Show whether addons are Ready and serve, which versions run and which were tried, and which of their
fields have drifted, were added by hand, are yielded (left to another controller) or are contested
(another writer keeps changing them back).
Exits 0 if all are Ready, and 1 if one is not or there are none.

It reads only from the API server, so it works while the operator is down, and then marks each state
as stale. In a pipeline, use "addonctl wait", which also checks that the operator is running and has
seen the latest changes.`,
		Example: `  addonctl status

  # Follow an upgrade
  addonctl status coredns --watch

  # The status two hours ago, from the event log
  addonctl status --at 2h

  # The addons that are not ready, in every cluster of the kubeconfig
  addonctl status --all-contexts -o json | jq '.items[] | select(.ready | not)'`,
		ValidArgsFunction: connection.CompleteAddons,
		RunE:              f.run,
	}
	f.format = output.Flag(cmd)
	f.clusters = cluster.AddFleetFlags(cmd, connection)
	f.selector = selectorFlag(cmd)
	cmd.Args = f.selector.namesOrLabels(nil)
	cmd.Flags().BoolVarP(&f.watch, "watch", "w", false, "Show each change, until interrupted")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Exit 1 if a field is contested, and 4 if a check could not be run or the operator is down")
	cmd.Flags().Var(&f.at, "at", "Show the status at a past time: 2026-03-01T14:30:00Z, 14:30, or an age such as 90m")
	f.log = history.AddFlags(cmd).AddCopyFlag()
	cmd.MarkFlagsMutuallyExclusive("at", "watch")
	cmd.MarkFlagsMutuallyExclusive("history-url", "log-file", "contexts", "all-contexts")
	return cmd
}

func (f *statusFlags) run(cmd *cobra.Command, names []string) error {
	printer := status.Printer{Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(), Format: *f.format, Fleet: f.clusters.Many()}
	printer.Single = len(names) == 1 && !printer.Fleet
	if f.log.Offline() && f.at.IsZero() {
		return exit.Usage.Errorf("--log-file needs --at, the time to show")
	}
	if f.watch {
		clusters, err := f.clusters.Connect(cmd.Context())
		if err != nil {
			return err
		}
		return status.Watch(cmd.Context(), clusters, f.selector.with(names), f.strict, printer)
	}
	stop := output.ShowProgress(cmd, "Reading the status")
	results, err := status.Read(cmd.Context(), f.clusters, f.log, f.at.Time, f.selector.with(names))
	stop()
	if err != nil {
		return err
	}
	return printer.Write(results, f.strict)
}
