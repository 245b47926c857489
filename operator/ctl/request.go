package ctl

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

const (
	acknowledgeTimeout = 30 * time.Second
	rolloutTimeout     = 10 * time.Minute
)

func retryCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry (NAME... | -l LABELS)",
		Short: "Try a failed or rolled-back spec again",
		Long: `Try the addon's current spec again after a failure or a rollback. This also ends the backoff on
contested fields, so that they are repaired at once.

The command returns when the operator has accepted the request. Use "addonctl wait" for the result.`,
		Example: `  # A missing image has now been pushed
  addonctl retry coredns && addonctl wait coredns

  # An object that the chart reads with lookup has changed
  addonctl retry coredns --render

  # Start an urgent fix outside the maintenance window, or during a freeze
  addonctl retry coredns --now --reason "lookups fail"`,
	}
	render := cmd.Flags().Bool("render", false, "Fetch and render the chart again, which also regenerates its random passwords and certificates")
	now := cmd.Flags().Bool("now", false, "Start a change despite maintenance windows, a freeze or a blocked trial; needs --reason")
	var s *sender
	s = newSender(cmd, connection, acknowledgeTimeout, func(_ context.Context, _ *cluster.Conn, addon *v1.Addon) (release.Request, error) {
		if *now && strings.TrimSpace(s.reason.String()) == "" {
			return release.Request{}, exit.Usage.Errorf("--now needs --reason, which is recorded in history")
		}
		return release.Retry(addon, *render, *now)
	})
	return cmd
}

func rollbackCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback (NAME... | -l LABELS)",
		Short: "Restore an earlier revision of an addon",
		Long: `Restore an earlier revision of an addon, and wait until it is healthy. Yielded fields, such as an
autoscaled replica count, are not changed.

The addon stays rolled back, even if the same spec is applied again, until you change what the rollback
undid or run "addonctl retry". Until then it is Stalled, because what runs differs from its spec.
A second rollback changes nothing.`,
		Example: `  # See what going back to the last healthy revision would change, then do it
  addonctl rollback coredns --dry-run
  addonctl rollback coredns

  # Restore the objects as they were before Ballast adopted them
  addonctl rollback coredns --to 0`,
	}
	to := cmd.Flags().Int64("to", 0, "The `revision` to restore (default: the last healthy one before the current)")
	var s *sender
	prepare := func(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (release.Request, int64, error) {
		for _, suspended := range addon.Status.SuspendedObjects {
			output.New(cmd.ErrOrStderr()).Warnf("%s is suspended. The rollback will not change it until it is resumed.", suspended.Object)
		}
		switch {
		case !cmd.Flags().Changed("to"):
			return release.Rollback(ctx, conn, addon, nil)
		case !s.batch.Single():
			return release.Request{}, 0, exit.Usage.Errorf("--to takes one addon in one cluster, because each has its own revision numbers")
		}
		return release.Rollback(ctx, conn, addon, to)
	}
	s = newSender(cmd, connection, rolloutTimeout, func(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (release.Request, error) {
		r, _, err := prepare(ctx, conn, addon)
		return r, err
	})
	s.addDryRunFlag("Only print what the rollback would change", func(
		ctx context.Context, conn *cluster.Conn, addon *v1.Addon, p *output.Printer,
	) error {
		r, target, err := prepare(ctx, conn, addon)
		if err != nil {
			return err
		}
		if r.Unneeded() {
			p.Linef("%s is already rolled back to revision %d.", addon.Name, target)
			return p.Err()
		}
		return diff.PrintRollback(ctx, conn, r.Apply(addon), target, p)
	})
	return cmd
}
