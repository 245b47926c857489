package ctl

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/page"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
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
		feeds, err := feedsOf(cmd.Context(), clusters, where, store.Query{Since: since.Time})
		if err != nil {
			return err
		}
		server, err := page.Listen(cmd.Context(), *port, feeds)
		if err != nil {
			return exit.Usage.Errorf("%w; choose another with --port", err)
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL); err != nil {
			return err
		}
		output.New(cmd.ErrOrStderr()).Linef("Open that address in a browser. Ctrl-C stops the server.")
		return server.Serve(cmd.Context())
	}
	return cmd
}

// feedsOf returns a feed for each cluster, or one for a log file. It sends no request.
func feedsOf(ctx context.Context, clusters *cluster.FleetFlags, where *history.Flags, query store.Query) ([]*page.Feed, error) {
	if where.Offline() {
		return []*page.Feed{{Where: where, Query: query}}, nil
	}
	results, err := clusters.Connect(ctx)
	var feeds []*page.Feed
	for _, result := range results {
		feeds = append(feeds, &page.Feed{Context: result.Context, Cluster: result.Value, Unusable: result.Err, Where: where, Query: query})
	}
	return feeds, err
}
