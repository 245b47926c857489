package ctl

import (
	"fmt"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/page"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

func uiCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show addons and their history in a browser",
		Long: `Serve a live, read-only view of addons and their history, until interrupted. It listens on loopback,
reads the clusters with your own credentials, and answers only at the address that it prints.

addonctl history -o html writes the same view to one file.`,
		Example: `  addonctl ui --contexts eu-1,us-1`,
		Args:    cobra.NoArgs,
	}
	where, clusters := history.AddURLFlag(cmd), cluster.AddFleetFlags(cmd, connection)
	cmd.MarkFlagsMutuallyExclusive("history-url", "contexts", "all-contexts")
	port := cmd.Flags().Uint16("port", 0, "The `port` to listen on (default: any free port)")
	var since history.Time
	cmd.Flags().Var(&since, "since", "Only events from this time on")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := page.Listen(cmd.Context(), *port, clusters, where, since.Time)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL); err != nil {
			return err
		}
		output.New(cmd.ErrOrStderr()).Linef("Open that address in a browser. Ctrl-C stops the server.")
		return server.Serve(cmd.Context())
	}
	return cmd
}
