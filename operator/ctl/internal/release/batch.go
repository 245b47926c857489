package release

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
)

// Sent is how the request about one addon ended, or why a cluster has none.
type Sent struct {
	Context string `json:"context,omitempty"`
	Outcome
	Error string `json:"error,omitempty"`

	err error
}

// Prepare makes the request for one addon.
type Prepare func(context.Context, *cluster.Conn, *v1.Addon) (Request, error)

// Batch makes a request about each of some addons, in each cluster.
type Batch struct {
	Selection cluster.Selection
	Prepare   Prepare
	Reason    string
	Timeout   time.Duration
	// Preview, under DryRun, prints what a request would change.
	Preview func(context.Context, *cluster.Conn, *v1.Addon, *output.Printer) error
	DryRun  bool

	Out, Err io.Writer
	Format   output.Format
	Fleet    bool
}

// Single reports whether one name was given, for one cluster. The answer is then not a list.
func (b Batch) Single() bool { return len(b.Selection.Names) == 1 && !b.Fleet }

// Send makes the requests in one cluster.
func (b Batch) Send(ctx context.Context, conn *cluster.Conn) ([]Sent, error) {
	addons, err := conn.Select(ctx, b.Selection)
	if err != nil {
		return nil, err
	}
	return parallel.Map(parallel.Few, addons, func(addon v1.Addon) Sent {
		outcome, err := b.send(ctx, conn, &addon)
		outcome.Name = addon.Name
		return Sent{Outcome: outcome, err: err}
	}), nil
}

func (b Batch) send(ctx context.Context, conn *cluster.Conn, addon *v1.Addon) (outcome Outcome, err error) {
	if b.DryRun {
		var text strings.Builder
		printer := output.New(&text)
		if b.Single() {
			printer = output.New(b.Out)
		}
		err := b.Preview(ctx, conn, addon, printer)
		return Outcome{Message: strings.TrimSuffix(text.String(), "\n")}, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		r, err := b.Prepare(ctx, conn, addon)
		if err != nil {
			return err
		}
		r.Reason = b.Reason
		outcome, err = r.Send(ctx, conn, addon, b.Timeout, output.New(b.Err))
		if apierrors.IsConflict(err) {
			latest, _ := conn.Addon(ctx, addon.Name) // Without it, the conflict comes again.
			addon = cmp.Or(latest, addon)
		}
		if errors.Is(err, ErrNoObject) {
			return errors.Join(err, r.Revert(ctx, conn, addon))
		}
		return err
	})
	return outcome, err
}

// Print shows how each request ended. Its error carries the highest of their exit codes.
func (b Batch) Print(results []cluster.Answer[[]Sent]) error {
	if !b.Fleet && results[0].Err != nil {
		return results[0].Err
	}
	all := cluster.Rows(results, func(err error) Sent { return Sent{err: err} }, func(one *Sent, context string) { one.Context = context })
	switch {
	case !b.Single():
		return b.printList(all)
	case all[0].err != nil, b.DryRun:
		return all[0].err
	}
	return b.Format.Print(b.Out, all[0].Outcome, func(p *output.Printer) { p.Paragraph(0, output.Plain, all[0].Message) })
}

func (b Batch) printList(all []Sent) error {
	code := exit.Yes
	for i := range all {
		if err := all[i].err; err != nil {
			all[i].Error = err.Error()
			code = max(code, exit.CodeOf(err))
		}
	}
	return cmp.Or(b.Format.Print(b.Out, output.Items(all), func(p *output.Printer) {
		for _, one := range all {
			prefix, style := "", output.Plain
			if one.Context != "" {
				prefix = "[" + one.Context + "] "
			}
			if one.err != nil {
				one.Message = "Error: " + one.Error
				style = output.Red
			}
			p.Paragraph(0, style, prefix+one.Message)
		}
	}), code.Silently())
}
