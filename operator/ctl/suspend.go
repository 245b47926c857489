package ctl

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/store"
)

// objects is the value of a repeated --object.
type objects []store.Object

func (o *objects) String() string { return "" }
func (o *objects) Type() string   { return "object" }

// GetSlice marks the flag as one that may be repeated.
func (o *objects) GetSlice() (names []string) {
	for _, object := range *o {
		names = append(names, object.Name)
	}
	return names
}

func (o *objects) Set(text string) error {
	object, err := history.ParseObject(text)
	if err == nil && object.Name == "" {
		return errors.New("it has no name")
	}
	*o = append(*o, object)
	return err
}

func suspendCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend (NAME... | -l LABELS)",
		Short: "Stop Ballast from writing to an addon's objects",
		Long: `Stop Ballast from writing to an addon's objects, or to some of them, so that you can edit them by
hand. When the suspension ends, Ballast undoes those edits. To make them permanent, use "addonctl keep".
Autoscalers are not suspended.

The command returns when the operator has stopped writing. The request is an annotation, so it survives
a restart of the operator, and a GitOps tool that applies the spec again.`,
		Example: `  # Raise a limit in an incident, while the rest stays managed
  addonctl suspend coredns --object deploy/coredns --for 2h --reason "out of memory"
  kubectl -n kube-system set resources deploy/coredns --limits memory=512Mi`,
	}
	var only objects
	cmd.Flags().Var(&only, "object", "Only this object: NAME, KIND/NAME or KIND/NAMESPACE/NAME; may be repeated")
	end := endFlag(cmd, "How long the suspension lasts, such as 2h (default: until resume)")
	newSender(cmd, connection, acknowledgeTimeout, func(_ context.Context, _ *cluster.Conn, addon *v1.Addon) (release.Request, error) {
		if only != nil {
			return release.SuspendObjects(addon, only, end.Time), nil
		}
		return release.Suspend(end.Time), nil
	})
	return cmd
}

func resumeCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume (NAME... | -l LABELS)",
		Short: "Let Ballast manage a suspended addon again",
		Long: `Let Ballast manage a suspended addon and all of its objects again.

For a single addon, it first prints the edits that Ballast is about to undo. If spec.suspend is true,
change the spec instead.`,
		Example: `  # See what would be undone, then go ahead
  addonctl resume coredns --dry-run
  addonctl resume coredns`,
	}
	var only objects
	cmd.Flags().Var(&only, "object", "Only this object, which was suspended with --object; may be repeated")
	var s *sender
	s = newSender(cmd, connection, acknowledgeTimeout, func(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (release.Request, error) {
		r, err := release.Resume(addon, only)
		if err == nil && s.batch.Single() {
			out := cmd.OutOrStdout()
			if cmd.Flags().Changed("output") {
				out = cmd.ErrOrStderr()
			}
			release.AnnounceResume(ctx, conn, addon, r, output.New(out), output.New(cmd.ErrOrStderr()))
		}
		return r, err
	})
	s.addDryRunFlag("Only print the edits that resuming would undo", func(
		ctx context.Context, conn *cluster.Conn, addon *v1.Addon, p *output.Printer,
	) error {
		return release.PreviewResume(ctx, conn, addon, only, p)
	})
	return cmd
}
