package ctl

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
)

func outdatedCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "outdated [NAME...]",
		Short: "List the newer versions of addons' charts",
		Long: `List the running version of each addon's chart, its newest patch version, and its newest version.
Pre-releases are left out. With -f or -k, it reads the files and needs no cluster.

With --kube-version, it leaves out the versions whose kubeVersion excludes that version of Kubernetes,
and compares the rest with the chartVersion that spec.kubernetes has for it.

Repositories are queried from this machine, and the built-in charts are those of this addonctl.
Exits 0 whether or not anything is newer, and 4 if a repository or a cluster cannot be reached.`,
		Example: `  addonctl outdated -f addons/
  addonctl outdated --kube-version 1.35
  addonctl outdated --all-contexts -o json`,
	}
	inputs := fileFlags(cmd)
	clusters := cluster.AddFleetFlags(cmd, connection)
	format := output.Flag(cmd)
	kubeVersion := cmd.Flags().String("kube-version", "", "List only the charts for this `version` of Kubernetes")
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		outdated := files.Outdated{Fetcher: addons.NewFetcher()}
		if *kubeVersion != "" {
			target, err := apiversions.ParseFlag(*kubeVersion)
			if err != nil {
				return err
			}
			outdated.KubeVersion = "v" + target.String()
		}
		stop := output.ShowProgress(cmd, "Listing the charts' versions")
		var results []cluster.Answer[[]files.ChartVersions]
		if inputs.Given() {
			results, err = cluster.Offline(clusters, func(context string) ([]files.ChartVersions, error) {
				set, err := inputs.read(context, names)
				if err != nil {
					return nil, err
				}
				return outdated.InFiles(cmd.Context(), set, cmp.Or(outdated.KubeVersion, offline.KubeVersion)), nil
			})
		} else {
			results, err = cluster.AskLimited(cmd.Context(), clusters, func(ctx context.Context, conn *cluster.Conn) ([]files.ChartVersions, error) {
				return outdated.InCluster(ctx, conn, inputs.selector.with(names))
			})
		}
		stop()
		if err != nil {
			return err
		}
		if !clusters.Many() && results[0].Err != nil {
			return results[0].Err
		}
		items := files.OutdatedItems(results)
		err = format.Print(cmd.OutOrStdout(), output.Items(items), func(p *output.Printer) { files.PrintOutdated(p, items, clusters.Many()) })
		if err != nil {
			return err
		}
		return cluster.FleetCode(results, files.OutdatedCode).Silently()
	}
	return cmd
}
