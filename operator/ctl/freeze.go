package ctl

import (
	"context"

	"github.com/spf13/cobra"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

func freezeCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze (NAME... | -l LABELS | --all)",
		Short: "Block upgrades and uninstalls of addons, while still repairing drift",
		Long: `Stop addons from starting new revisions. A change to the spec is Deferred until the freeze ends,
and so is the uninstall of a deleted Addon. Drift repair, rollbacks and whatever has already started
continue. To let one change or uninstall through, use "addonctl retry --now".`,
		Example: `  addonctl freeze --all --for 48h --reason "sale" --all-contexts`,
	}
	end := endFlag(cmd, "How long the freeze lasts, such as 48h (default: until unfreeze)")
	newSender(cmd, connection, acknowledgeTimeout, func(context.Context, *cluster.Conn, *v1.Addon) (release.Request, error) {
		return release.Freeze(end.Time), nil
	}).addAllFlag()
	return cmd
}

func unfreezeCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unfreeze (NAME... | -l LABELS | --all)",
		Short:   "End a freeze",
		Long:    `End a freeze. A deferred change then starts, or waits for the addon's next maintenance window.`,
		Example: `  addonctl unfreeze --all`,
	}
	newSender(cmd, connection, acknowledgeTimeout, func(_ context.Context, _ *cluster.Conn, addon *v1.Addon) (release.Request, error) {
		return release.Unfreeze(addon), nil
	}).addAllFlag()
	return cmd
}
