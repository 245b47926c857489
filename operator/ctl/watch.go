package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history/watch"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func watchCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [KIND[/NAME]...]",
		Short: "Find controllers that fight over a field, in any cluster",
		Long: `Find the fields that two controllers keep setting back and forth. It needs no operator and no CRD,
works with Kubernetes's role "view", and writes nothing.

It first prints what the cluster already shows. Then it follows the objects until --for is over or you
press Ctrl-C, and names each fight: the field, both values, both field managers, the period, and the
workloads that may be behind them. The values of Secrets are masked.

With no KIND it follows every kind that you may read, but for Events, Leases, Pods, ReplicaSets and
the like, which Kubernetes keeps rewriting. Exits 1 if it saw a fight, and otherwise 4 if it could not
follow what you named.`,
		Example: `  addonctl watch deploy/coredns -n kube-system

  # The whole cluster, for a quarter of an hour
  addonctl watch -A --for 15m -o json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var options watch.Options
	format := output.Flag(cmd)
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", "", "The namespace to follow, if not the context's")
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "Follow every namespace, and the objects that are in none")
	cmd.Flags().DurationVar(&options.For, "for", 0, "Stop after this long, such as 15m")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.For < 0 {
			return exit.Usage.Errorf("--for cannot be negative")
		}
		conn, err := connection.Connect()
		if err == nil && options.Namespace == "" && !*everywhere {
			options.Namespace, err = connection.Namespace()
		}
		if err != nil {
			return err
		}
		options.Targets = args
		progress := cmd.OutOrStdout()
		if format.Structured() {
			progress = cmd.ErrOrStderr()
		}
		report, err := watch.Run(cmd.Context(), conn, options, output.New(progress))
		if err != nil {
			return err
		}
		if err := format.Print(cmd.OutOrStdout(), report, report.Print); err != nil {
			return err
		}
		return report.Verdict.Code().Silently()
	}
	return cmd
}
