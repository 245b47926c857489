package ctl

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/ctl/internal/release/waves"
)

type rolloutFlags struct {
	*targets

	rollout                 waves.Rollout
	format                  *output.Format
	reason                  *reason
	soak                    time.Duration
	maxUnreachable          int
	version, junit, summary string
}

func rolloutCommand(connection *cluster.Flags) *cobra.Command {
	f := &rolloutFlags{rollout: waves.Rollout{Limit: rolloutTimeout, Connect: connection.ConnectTo}}
	cmd := &cobra.Command{
		Use:   "rollout [NAME...] (--plan FILE | -f FILE | -k FOLDER)",
		Short: "Apply Addons to a fleet, one wave of clusters after another",
		Long: `Apply the Addons in the files, and the Secrets and ConfigMaps that they refer to, to one wave of
clusters after another. In a path, {context} is replaced by each cluster's context name. Give names or
-l to apply only some addons.

It first runs diff and preflight on every cluster, and writes nothing if an addon would stall. A wave
passes when its addons have been Ready with the new specs, and their checks have passed, for the whole
--soak time. It stops at the first failure, and prints what each cluster is running.

With --prune, once every wave has passed, it goes through the waves again and deletes the Addons that
"addonctl diff --prune" shows as deleted.

It keeps no state. After an interruption, run the same command again to continue.`,
		Example: `  addonctl rollout -k 'clusters/{context}' --wave canary --wave 'eu-*' --wave '*' --soak 10m

  # See the plan, then carry it out
  addonctl rollout --plan rollout.yaml --dry-run
  addonctl rollout --plan rollout.yaml --undo --junit rollout.xml --summary rollout.md

  # After an undo and a fix, without waiting for a cluster that is down
  addonctl rollout --plan rollout.yaml --undo --retry --max-unreachable 1`,
		RunE: f.run,
	}
	f.targets = targetFlags(cmd, connection).withWaivers()
	f.format = output.Flag(cmd, output.Markdown)
	f.reason = reasonFlag(cmd)
	timeoutFlag(cmd, &f.rollout.Limit, "How long each wave may take to become Ready, in addition to --soak")
	flags := cmd.Flags()
	flags.DurationVar(&f.soak, "soak", 0, "How long each wave must stay Ready before it passes")
	flags.IntVar(&f.rollout.Parallel, "parallel", parallel.Few, "How many clusters to work on at once; a whole wave soaks together")
	flags.BoolVar(&f.rollout.DryRun, "dry-run", false, "Only print the waves, and what would change in each cluster")
	flags.BoolVar(&f.rollout.Undo, "undo", false, "After a failure, roll back every addon that this rollout has changed")
	flags.BoolVar(&f.rollout.Retry, "retry", false, "Try addons that have failed or are rolled back again, each when its wave comes")
	flags.BoolVar(&f.rollout.Prune, "prune", false, "Delete the Addons that are in a cluster but not in its files")
	flags.IntVar(&f.maxUnreachable, "max-unreachable", 0, "How many clusters that cannot be reached to skip; the exit code is then 4")
	flags.BoolVar(&f.rollout.AllowUnverified, "allow-unverified", false, allowUnverifiedUsage)
	flags.BoolVar(&f.rollout.NoReview, "no-review", false, "Skip the diff and the preflight, which need permission to read and write every object")
	cmd.MarkFlagsMutuallyExclusive("no-review", "dry-run")
	flags.StringVar(&f.version, "kube-version", "", "The `version` of Kubernetes for the preflight (default: each cluster's own)")
	flags.StringVar(&f.junit, "junit", "", "Also write a JUnit report to this `file`")
	flags.StringVar(&f.summary, "summary", "", "Also write a summary in Markdown to this `file`")
	return cmd
}

func (f *rolloutFlags) prepare(names []string) (err error) {
	if f.version != "" {
		if f.rollout.KubeVersion, err = apiversions.ParseFlag(f.version); err != nil {
			return err
		}
	}
	if err := f.Load(); err != nil {
		return err
	}
	if err := cmp.Or(f.Narrow(f.selector.with(names)), f.SetTimes(f.soak, &f.rollout.Limit)); err != nil {
		return err
	}
	if f.rollout.Parallel < 1 || f.rollout.Limit == 0 {
		return exit.Usage.Errorf("--parallel and --timeout must be more than 0")
	}
	if f.maxUnreachable < 0 {
		return exit.Usage.Errorf("--max-unreachable cannot be negative")
	}
	if f.Command.Flags().Changed("max-unreachable") {
		f.Plan.MaxUnreachable = f.maxUnreachable
	}
	f.rollout.Plan = f.Plan
	f.rollout.Selection = f.selector.with(names)
	f.rollout.Sets = f.Sets
	f.rollout.Reason = f.reason.String()
	f.WarnOfOthers()
	return nil
}

func (f *rolloutFlags) run(cmd *cobra.Command, names []string) error {
	if err := f.prepare(names); err != nil {
		return err
	}
	f.rollout.Progress = &waves.Progress{Printer: output.New(cmd.ErrOrStderr())}
	return f.rollout.Run(cmd.Context()).Write(cmd.OutOrStdout(), *f.format, f.summary, f.junit)
}
