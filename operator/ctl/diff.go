package ctl

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
)

type diffFlags struct {
	*targets

	format          *output.Format
	assumed         *offline.Flags
	chart           *string
	failOn, against []string
	revisions       []int64
	prune           bool
}

func diffCommand(connection *cluster.Flags) *cobra.Command {
	f := &diffFlags{}
	cmd := &cobra.Command{
		Use:   "diff [NAME...] (-f FILE | -k FOLDER | --plan FILE | --revisions A,B)",
		Short: "Show what applying Addon files would change",
		Long: `Show what applying the files would change, field by field: which objects are created, updated or
pruned, which hooks run, and which pods restart. It renders charts as the operator does, and sends
only dry runs. Secret values are masked. It warns about changes that often cause outages.

A Secret or ConfigMap in the files is included if an Addon takes values from it. Other kinds are
ignored. Exits 1 if anything would change or an addon would stall, unless you give --fail-on.

With --against, it compares the files with an earlier version of them, and needs no cluster. With
--revisions, it compares two stored revisions of one addon.`,
		Example: `  addonctl diff -f addons/

  # Check a pull request, and print a comment for it
  addonctl diff -k 'clusters/{context}' --contexts eu,us --prune --fail-on stall,warning -o markdown

  # The same with no credentials, given a checkout of the main branch
  addonctl diff -f addons/ --against ../main/addons/ -o markdown
  addonctl diff --plan fleet/rollout.yaml --against ../main -o markdown

  addonctl diff coredns --revisions 3,5`,
		RunE: f.run,
	}
	f.targets = targetFlags(cmd, connection).withWaivers()
	f.format = output.Flag(cmd, output.Markdown)
	f.assumed = offline.AddFlags(cmd)
	f.chart = chartFlag(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "Exit 1 only for these `results`: change, stall (includes staying rolled back), warning, or none")
	flags.BoolVar(&f.prune, "prune", false, "Treat Addons that are in the cluster but not in the files as deleted")
	flags.StringSliceVar(&f.against, "against", nil,
		"Compare with these `files` (with -k, this kustomization; with --plan, this plan or checkout) instead of the cluster")
	flags.Int64SliceVar(&f.revisions, "revisions", nil, "The `numbers` of two stored revisions to compare")
	for _, other := range []string{"wave", "revisions"} {
		cmd.MarkFlagsMutuallyExclusive("against", other)
	}
	for _, other := range []string{"filename", "kustomize", "plan", "wave", "chart"} {
		cmd.MarkFlagsMutuallyExclusive("revisions", other)
	}
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, names []string) error {
	gate, err := diff.ParseGate(f.failOn)
	if err != nil {
		return err
	}
	compare, caveat := f.withClusters, ""
	switch {
	case cmd.Flags().Changed("against"):
		compare = f.withEarlierFiles
		caveat = offline.Caveat
	case cmd.Flags().Changed("kube-version") || cmd.Flags().Changed("api-versions"):
		return exit.Usage.Errorf("--kube-version and --api-versions go with --against; to test a cluster on another version, use addonctl preflight")
	case f.revisions != nil:
		compare = f.twoRevisions
	}
	stop := output.ShowProgress(cmd, "Computing the diff")
	results, err := compare(cmd.Context(), names)
	stop()
	if err != nil {
		return err
	}
	if !f.Clusters.Many() && results[0].Err != nil {
		return results[0].Err
	}
	printErr := diff.Write(cmd.OutOrStdout(), *f.format, diff.Items(results), f.Clusters.Many(), caveat)
	return cmp.Or(printErr, cluster.FleetCode(results, gate.Code).Silently())
}

func (f *diffFlags) withClusters(ctx context.Context, names []string) ([]cluster.Answer[[]diff.Item], error) {
	if err := f.Load(); err != nil {
		return nil, err
	}
	if err := f.Narrow(f.selector.with(names)); err != nil {
		return nil, err
	}
	for _, set := range f.Sets {
		if err := set.UseChart(*f.chart); err != nil {
			return nil, err
		}
	}
	return cluster.AskLimited(ctx, f.Clusters, func(ctx context.Context, conn *cluster.Conn) ([]diff.Item, error) {
		return diff.Of(ctx, conn, f.Sets[conn.Context], diff.Options{Prune: f.prune, Waivers: f.Plan.Waivers})
	})
}

func (f *diffFlags) withEarlierFiles(ctx context.Context, names []string) ([]cluster.Answer[[]diff.Item], error) {
	inputs, err := offline.InputsOf(&f.Targets, f.selector.with(names), *f.chart, f.assumed)
	if err != nil {
		return nil, err
	}
	return inputs.Diff(ctx, f.against)
}

func (f *diffFlags) twoRevisions(ctx context.Context, names []string) ([]cluster.Answer[[]diff.Item], error) {
	return diff.OfRevisions(ctx, f.Clusters, names, f.revisions)
}
