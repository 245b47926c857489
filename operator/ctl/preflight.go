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
}

func preflightCommand(connection *cluster.Flags) *cobra.Command {
	f := &preflightFlags{}
	cmd := &cobra.Command{
		Use:   "preflight [NAME...] --kube-version VERSION",
		Short: "Show what would break on another version of Kubernetes",
		Long: `Render each addon for another version of Kubernetes, and report what would block the upgrade: removed
APIs, a chart's kubeVersion, a failed render, a PodDisruptionBudget that would block a drain, or a
CoreDNS that kubeadm would overwrite. Deprecated APIs, and the risks that diff reports, are warnings.
Nothing is written to the cluster.

With -f or -k, it checks the cluster as if the files had been applied. Give names or -l to check only
some addons. Exits 1 if there is a blocker that is not waived.`,
		Example: `  addonctl preflight --kube-version 1.35

  # Would these files remove the blockers, in every cluster?
  addonctl preflight --kube-version 1.35 -f addons/ --all-contexts --junit preflight.xml`,
		RunE: f.run,
	}
	f.targets, f.format = targetFlags(cmd, connection).withWaivers(), output.Flag(cmd)
	cmd.Flags().StringVar(&f.version, "kube-version", "", "The `version` of Kubernetes to check for, such as 1.35")
	cmd.Flags().StringVar(&f.junit, "junit", "", "Also write a JUnit report to this `file`")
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
	options := preflight.Options{Version: target, Selection: f.selector.with(names), Waivers: f.Plan.Waivers}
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
