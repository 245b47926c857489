package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

const allowUnverifiedUsage = "Let an addon pass even if one of its checks could not be run"

type waitFlags struct {
	*targets

	format  *output.Format
	log     *history.Flags
	options release.WaitOptions
	all     bool
	junit   string
}

func waitCommand(connection *cluster.Flags) *cobra.Command {
	f := &waitFlags{options: release.WaitOptions{Timeout: rolloutTimeout}}
	cmd := &cobra.Command{
		Use:   "wait (NAME... | -l LABELS | --all | -f FILE)",
		Short: "Wait until addons are Ready, or one fails",
		Long: `Wait until the addons are Ready with their current specs and values, on the cluster's current version of
Kubernetes. A Ready or Stalled condition from before the latest change is ignored. With -f or -k, it
first waits until the cluster has exactly the specs in the files, so it cannot pass on an older commit.

Exits 1 as soon as an addon is stalled, rolled back, suspended, deferred past the timeout, or stops
being Ready during --soak. It then prints the cause and that addon's latest events.

Exits 4 as soon as an addon is Ready with a check that could not be run, unless that check is optional
or you give --allow-unverified.

It keeps waiting while the API server or the operator is down, or a repair is failing. At the timeout
it exits 4 if the API server or the operator is still down, and otherwise 3.`,
		Example: `  kubectl apply -f addons/
  addonctl wait --all

  # Gate a pipeline on two clusters
  addonctl wait coredns metrics-server --contexts eu,us --timeout 15m --junit addons.xml

  # After a GitOps tool has been given this commit
  addonctl wait -f addons/ --soak 10m`,
		RunE: f.run,
	}
	f.format = output.Flag(cmd)
	f.targets = targetFlags(cmd, connection)
	f.log = history.AddURLFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("history-url", "contexts", "all-contexts", "wave")
	timeoutFlag(cmd, &f.options.Timeout, "How long to wait for the addons to become Ready, in addition to --soak; 0 checks once")
	cmd.Flags().DurationVar(&f.options.Soak, "soak", 0, "How long the addons must stay Ready before they pass")
	cmd.Flags().BoolVar(&f.all, "all", false, allUsage)
	cmd.Flags().BoolVar(&f.options.Strict, "strict", false, "Also fail if a field is contested, or if you may not read an addon's values")
	cmd.Flags().BoolVar(&f.options.AllowUnverified, "allow-unverified", false, allowUnverifiedUsage)
	cmd.Flags().StringVar(&f.junit, "junit", "", "Also write a JUnit report to this `file`")
	return cmd
}

func (f *waitFlags) prepare(names []string) error {
	if err := f.Load(); err != nil {
		return err
	}
	picked := len(names) > 0 || f.selector.labels != nil || f.Files.Given()
	if f.all == picked {
		return exit.Usage.Errorf("give either the names of addons or --all; -l or -f can replace the names")
	}
	f.options.Selection = f.selector.with(names)
	if f.Files.Given() {
		if err := f.Narrow(f.options.Selection); err != nil {
			return err
		}
	}
	return f.SetTimes(f.options.Soak, &f.options.Timeout)
}

func (f *waitFlags) run(cmd *cobra.Command, names []string) error {
	if err := f.prepare(names); err != nil {
		return err
	}
	items, err := release.WaitFleet(cmd.Context(), f.Clusters, f.optionsFor, f.log, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	return items.Write(cmd.OutOrStdout(), cmd.ErrOrStderr(), *f.format, f.Clusters.Many(), f.junit)
}

func (f *waitFlags) optionsFor(context string) release.WaitOptions {
	options := f.options
	options.Soak = f.Plan.SoakOf(context)
	if f.Files.Given() {
		options.Files = f.Sets[context]
	}
	return options
}
