package ctl

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

// sender is a command that makes a request about each addon that it is given, in each cluster.
type sender struct {
	cmd      *cobra.Command
	clusters *cluster.FleetFlags
	selector *selector
	format   *output.Format
	reason   *reason
	all      bool
	batch    release.Batch
}

func newSender(cmd *cobra.Command, connection *cluster.Flags, timeout time.Duration, prepare release.Prepare) *sender {
	s := &sender{cmd: cmd, batch: release.Batch{Timeout: timeout, Prepare: prepare}}
	s.clusters = cluster.AddFleetFlags(cmd, connection)
	s.selector = selectorFlag(cmd)
	s.format = output.Flag(cmd)
	s.reason = reasonFlag(cmd)
	timeoutFlag(cmd, &s.batch.Timeout, "How long to wait for the operator; 0 only sends the request")
	cmd.Args = s.selector.namesOrLabels(func() bool { return s.all })
	cmd.ValidArgsFunction = connection.CompleteAddons
	cmd.RunE = s.run
	return s
}

func (s *sender) addAllFlag() {
	s.cmd.Flags().BoolVar(&s.all, "all", false, allUsage)
	s.cmd.MarkFlagsMutuallyExclusive("all", "selector")
}

func (s *sender) addDryRunFlag(usage string, preview func(context.Context, *cluster.Conn, *v1.Addon, *output.Printer) error) {
	s.batch.Preview = preview
	s.cmd.Flags().BoolVar(&s.batch.DryRun, "dry-run", false, usage)
	s.cmd.MarkFlagsMutuallyExclusive("dry-run", "output")
}

func (s *sender) run(cmd *cobra.Command, names []string) error {
	if s.all && len(names) > 0 {
		return exit.Usage.Errorf("give either the names of addons or --all")
	}
	s.batch.Selection = s.selector.with(names)
	s.batch.Reason = s.reason.String()
	s.batch.Format = *s.format
	s.batch.Out = cmd.OutOrStdout()
	s.batch.Err = cmd.ErrOrStderr()
	s.batch.Fleet = s.clusters.Many()
	doing := "Waiting for the operator"
	if s.batch.DryRun {
		doing = "Computing the diff"
	}
	stop := output.ShowProgress(cmd, doing)
	results, err := cluster.Ask(cmd.Context(), s.clusters, s.batch.Send)
	stop()
	if err != nil {
		return err
	}
	return s.batch.Print(results)
}
