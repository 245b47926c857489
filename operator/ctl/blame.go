package ctl

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

func blameCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blame NAME",
		Short: "Show who owns each field of an addon's objects, and who last changed it",
		Long: `Show which field manager owns each field of an addon's objects, and when the field last changed.
This includes fields that the chart does not set. Values are not shown.

Owners come from managedFields, and times from the event log. If the log has no record of a change,
the time is that of the owner's last write to the object, followed by "or earlier".`,
		Example: `  addonctl blame coredns --object deploy/coredns`,
	}
	where, format := history.AddURLFlag(cmd), output.Flag(cmd)
	objectText := cmd.Flags().String("object", "", "Only this object: NAME, KIND/NAME or KIND/NAMESPACE/NAME")
	verbose := cmd.Flags().Bool("verbose", false, "List every field, instead of grouping those with the same owner and time")
	find := oneAddon(cmd, connection)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		want, err := history.ParseObject(*objectText)
		if err != nil {
			return err
		}
		conn, addon, err := find(ctx, args)
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Reading the history and the objects")
		warn := output.New(cmd.ErrOrStderr())
		logged, err := history.ReadBlameHistory(ctx, where, conn, addon.Name, warn)
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			warn.Warnf("times are approximate, because the event log cannot be read: %s", cause)
		}
		items, err := history.Blame(ctx, conn, addon, func(ref v1.ObjectRef) bool { return want.Matches(store.Object(ref)) }, logged)
		stop()
		if err != nil {
			return err
		}
		return printItems(cmd, *format, items, "No object of "+addon.Name+" matches.", func(p *output.Printer) {
			history.PrintBlame(p, items, *verbose)
		})
	}
	return cmd
}
