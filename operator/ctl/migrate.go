package ctl

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/migrate"
)

type migrateOptions struct {
	yes, undo, keepObjects bool
	timeout                time.Duration
	reason                 *reason
}

func migrateCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Take over from Platform9's addon operator, or undo that",
		Long: `Take over the addons of the old operator, Platform9's Deployment pf9-addons/pf9-addon-operator.

Without --yes this only prints the plan: what happens to each legacy (agent.pf9.io) Addon, and what
would change. With --yes it scales the old operator to 0, and waits until each addon is Ready under
Ballast. The legacy Addons remain, and Ballast keeps its own Addons in sync with them.

--undo reverses the migration at once, without a plan. If either is interrupted, run it again.`,
		Example: `  # See what would change
  addonctl migrate

  # Stop the old operator and hand its addons over
  addonctl migrate --yes

  # Go back
  addonctl migrate --undo`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var o migrateOptions
	format := output.Flag(cmd)
	o.reason = reasonFlag(cmd)
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Carry out the plan")
	cmd.Flags().BoolVar(&o.undo, "undo", false, "Give the addons back to the old operator, and start it")
	cmd.Flags().BoolVar(&o.keepObjects, "keep-objects", false,
		"With --undo, leave the objects as they are; this works while Ballast's operator is down")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 10*time.Minute, "How long the whole migration may take")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd, connection, format) }
	return cmd
}

func (o migrateOptions) run(cmd *cobra.Command, connection *cluster.Flags, format *output.Format) error {
	if o.keepObjects && !o.undo {
		return exit.Usage.Errorf("--keep-objects goes with --undo")
	}
	if o.timeout <= 0 {
		return exit.Usage.Errorf("--timeout must be more than 0")
	}
	conn, err := connection.Connect()
	if err != nil {
		return err
	}
	steps := output.New(cmd.OutOrStdout())
	if format.Structured() {
		steps = output.New(cmd.ErrOrStderr())
	}
	migration, err := migrate.New(conn, steps)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()
	migration.Author = o.reason.annotations(ctx, conn)
	if o.undo {
		return migration.Undo(ctx, o.keepObjects)
	}
	stop := output.ShowProgress(cmd, "Planning the migration")
	plan, err := migration.Plan(ctx)
	stop()
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return exit.TimedOut.Errorf("timed out making the plan, and nothing was changed: %w", err)
	}
	if err != nil {
		return err
	}
	if !format.Structured() {
		plan.Print(steps)
		steps.Linef("")
	} else if err := format.Encode(cmd.OutOrStdout(), plan); err != nil {
		return err
	}
	switch {
	case len(plan.Blockers) > 0:
		return exit.No.Errorf("the migration is blocked, and nothing was changed")
	case o.yes:
		return migration.Run(ctx)
	case plan.Finished():
		steps.Linef("There is nothing left to migrate.")
	default:
		steps.Linef("Nothing was changed. `addonctl migrate --yes` carries this out.")
	}
	return steps.Err()
}
