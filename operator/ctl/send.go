package ctl

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

// parallelRequests bounds the addons of one cluster that wait for an answer together.
const parallelRequests = 8

// prepare makes the request for one addon.
type prepare func(context.Context, *cluster.Conn, *v1.Addon) (release.Request, error)

// sender is a command that makes a request about each addon that it is given, in each cluster.
type sender struct {
	cmd      *cobra.Command
	clusters *cluster.FleetFlags
	selector *selector
	format   *output.Format
	reason   *reason
	timeout  time.Duration
	all      bool
	prepare  prepare
	// single is set if one name was given, for one cluster. The answer is then not a list.
	single bool
	// preview, under --dry-run, prints what a request would change.
	preview func(context.Context, *cluster.Conn, *v1.Addon, *output.Printer) error
	dryRun  bool
}

// sendResult is how the request about one addon ended, or why a cluster has none.
type sendResult struct {
	Context string `json:"context,omitempty"`
	release.Outcome
	Error string `json:"error,omitempty"`

	err error
}

func newSender(cmd *cobra.Command, connection *cluster.Flags, timeout time.Duration, prepare prepare) *sender {
	s := &sender{cmd: cmd, timeout: timeout, prepare: prepare}
	s.clusters, s.selector, s.format, s.reason = cluster.AddFleetFlags(cmd, connection), selectorFlag(cmd), output.Flag(cmd), reasonFlag(cmd)
	timeoutFlag(cmd, &s.timeout, "How long to wait for the operator; 0 only sends the request")
	cmd.Args, cmd.ValidArgsFunction, cmd.RunE = s.selector.namesOrLabels(func() bool { return s.all }), connection.CompleteAddons, s.run
	return s
}

func (s *sender) addAllFlag() {
	s.cmd.Flags().BoolVar(&s.all, "all", false, allUsage)
	s.cmd.MarkFlagsMutuallyExclusive("all", "selector")
}

func (s *sender) addDryRunFlag(usage string, preview func(context.Context, *cluster.Conn, *v1.Addon, *output.Printer) error) {
	s.preview = preview
	s.cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, usage)
	s.cmd.MarkFlagsMutuallyExclusive("dry-run", "output")
}

func (s *sender) run(cmd *cobra.Command, names []string) error {
	if s.all && len(names) > 0 {
		return exit.Usage.Errorf("give either the names of addons or --all")
	}
	s.single = len(names) == 1 && !s.clusters.Many()
	doing := "Waiting for the operator"
	if s.dryRun {
		doing = "Computing the diff"
	}
	stop := showProgress(cmd, doing)
	results, err := cluster.Ask(cmd.Context(), s.clusters, func(ctx context.Context, conn *cluster.Conn) ([]sendResult, error) {
		addons, err := conn.Select(ctx, s.selector.with(names))
		outcomes := make([]sendResult, len(addons))
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelRequests, len(addons), func(i int) {
			outcomes[i].Outcome, outcomes[i].err = s.send(ctx, conn, &addons[i])
			outcomes[i].Name = addons[i].Name
		})
		return outcomes, err
	})
	stop()
	if err != nil {
		return err
	}
	var all []sendResult
	for _, result := range results {
		if result.Err != nil && !s.clusters.Many() {
			return result.Err
		} else if result.Err != nil {
			result.Value = []sendResult{{err: result.Err}}
		}
		for _, one := range result.Value {
			one.Context = result.Context
			all = append(all, one)
		}
	}
	return s.print(all)
}

func (s *sender) send(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (outcome release.Outcome, err error) {
	if s.dryRun {
		var text strings.Builder
		printer := output.New(&text)
		if s.single {
			printer = output.New(s.cmd.OutOrStdout())
		}
		err := s.preview(ctx, conn, addon, printer)
		return release.Outcome{Message: strings.TrimSuffix(text.String(), "\n")}, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		r, err := s.prepare(ctx, conn, addon)
		if err != nil {
			return err
		}
		r.Reason = s.reason.String()
		if outcome, err = r.Send(ctx, conn, addon, s.timeout, output.New(s.cmd.ErrOrStderr())); apierrors.IsConflict(err) {
			latest, _ := conn.Addon(ctx, addon.Name) // Without it, the conflict comes again.
			addon = cmp.Or(latest, addon)
		}
		if errors.Is(err, release.ErrNoObject) {
			return errors.Join(err, r.Revert(ctx, conn, addon))
		}
		return err
	})
	return outcome, err
}

func (s *sender) print(all []sendResult) error {
	if s.single && (all[0].err != nil || s.dryRun) {
		return all[0].err
	}
	if s.single {
		return s.format.Print(s.cmd.OutOrStdout(), all[0].Outcome, func(p *output.Printer) { p.Paragraph(0, output.Plain, all[0].Message) })
	}
	code := exit.Yes
	for i := range all {
		if err := all[i].err; err != nil {
			all[i].Error, code = err.Error(), max(code, exit.CodeOf(err))
		}
	}
	return cmp.Or(s.format.Print(s.cmd.OutOrStdout(), output.Items(all), func(p *output.Printer) {
		for _, one := range all {
			prefix, style := "", output.Plain
			if one.Context != "" {
				prefix = "[" + one.Context + "] "
			}
			if one.err != nil {
				one.Message, style = "Error: "+one.Error, output.Red
			}
			p.Paragraph(0, style, prefix+one.Message)
		}
	}), code.Silently())
}
