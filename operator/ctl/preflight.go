package ctl

import (
	"context"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/ctl/internal/preview/preflight"
)

type preflightFlags struct {
	*targets

	format         *output.Format
	version, junit string
	strict         bool
}

func preflightCommand(connection *cluster.Flags) *cobra.Command {
	f := &preflightFlags{}
	cmd := &cobra.Command{
		Use:   "preflight [NAME...] --kube-version VERSION",
		Short: "Plan an upgrade of Kubernetes, addon by addon",
		Long: `Render each addon for another version of Kubernetes, and print its plan: nothing to do; follows by
itself; upgrade it first, and to which version; blocks; or not known. In JSON, plan is NothingToDo,
Follows, UpgradeFirst, Blocks or NotKnown, and result is Passed, Blocked or Unknown, as the exit code is.
Nothing is written to the cluster.

These findings are blockers:

  Unsupported        spec.kubernetes has no entry for the version.
  KubeProxySkew      kube-proxy would be newer than the API server, or over three minor versions older.
  AutoscalerSkew     cluster-autoscaler would be of another minor version than the API server.
  APIRemoved         An object or a hook uses an API that is no longer served.
  APINotYetServed    It uses one that is not served yet.
  RenderFailed       The chart's kubeVersion excludes the version, or the chart does not render for it.
  BudgetBlocksDrain  A PodDisruptionBudget allows no eviction, even with every pod healthy.
  KubeadmOverwrites  kubeadm would overwrite CoreDNS, since kubeadm-config lacks dns.disabled: true.

So is any other reason for a stall. APIDeprecated, UnknownAPI (an alpha API of which addonctl has no
record) and the risks that diff reports are warnings. So are a skew on the minor version that the cluster
has already, a budget that is used up only by unhealthy pods, and KubeadmOverwrites before 1.31.

With -f or -k, it checks the cluster as if the files had been applied. Give names or -l to check only
some addons. Exits 1 if there is a blocker that is not waived, and 4 if it could not finish checking.`,
		Example: `  addonctl preflight --kube-version 1.35

  # Would these files remove the blockers, in every cluster?
  addonctl preflight --kube-version 1.35 -f addons/ --all-contexts --junit preflight.xml`,
		RunE: f.run,
	}
	f.targets = targetFlags(cmd, connection).withWaivers()
	f.format = output.Flag(cmd)
	cmd.Flags().StringVar(&f.version, "kube-version", "", "The `version` of Kubernetes to check for, such as 1.35")
	cmd.Flags().StringVar(&f.junit, "junit", "", "Also write a JUnit report to this `file`")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Exit 4 if an addon's plan is not known")
	_ = cmd.MarkFlagRequired("kube-version") // the flag was just added
	return cmd
}

func (f *preflightFlags) run(cmd *cobra.Command, names []string) error {
	target, err := apiversions.ParseFlag(f.version)
	if err != nil {
		return err
	}
	if err := f.Load(); err != nil {
		return err
	}
	for _, set := range f.Sets {
		if f.Files.Given() && len(set.Addons)+len(set.Sources) == 0 {
			return exit.Usage.Errorf("%w", files.ErrNoAddon)
		}
	}
	if warning := preflight.VersionWarning(target); warning != "" {
		output.New(cmd.ErrOrStderr()).Warnf("%s.", warning)
	}
	options := preflight.Options{Version: target, Selection: f.selector.with(names), Waivers: f.Plan.Waivers, Strict: f.strict}
	stop := output.ShowProgress(cmd, "Checking the addons")
	results, err := cluster.AskLimited(cmd.Context(), f.Clusters, func(ctx context.Context, conn *cluster.Conn) ([]preflight.Item, error) {
		return preflight.Of(ctx, conn, f.Sets[conn.Context], options)
	})
	stop()
	if err != nil {
		return err
	}
	return preflight.Write(cmd.OutOrStdout(), *f.format, results, f.Clusters.Many(), f.junit)
}
