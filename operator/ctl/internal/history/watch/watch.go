// Package watch is addonctl watch. It follows any cluster's objects with the operator's own detector of fights, and only ever reads.
package watch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/kube"
)

// Options say what to follow.
type Options struct {
	// Targets are KIND or KIND/NAME. With none, every kind is followed.
	Targets []string
	// Namespace is empty for all of them.
	Namespace string
	// For is zero to go on until the context ends.
	For time.Duration
}

func (o Options) where() string {
	if o.Namespace == "" {
		return "all namespaces"
	}
	return "namespace " + o.Namespace
}

// Run follows the objects, and prints what happens as it goes. The end of the context is no error: the report has what was seen until then.
func Run(ctx context.Context, conn *cluster.Conn, options Options, p *output.Printer) (Report, error) {
	client, err := kube.Connect(ctx, conn.Config)
	if err != nil {
		return Report{}, err
	}
	kinds, err := resolve(ctx, conn, options)
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := make(chan change, changeBacklog)
	followers := followAll(ctx, client, kinds, changes)
	if ctx.Err() != nil {
		return Report{}, exit.Unknown.Errorf("stopped before the objects had been read")
	}
	if err := followers.check(options); err != nil {
		return Report{}, err
	}
	report := Report{Started: time.Now(), Objects: followers.count(), NotFollowed: followers.troubles()}
	report.Signs = findSigns(ctx, client, options.Namespace, followers)
	printStart(p, report, options, followers)

	if options.For > 0 {
		defer time.AfterFunc(options.For, cancel).Stop()
	}
	found := newFindings(client, p)
	for ctx.Err() == nil && p.Err() == nil {
		select {
		case c := <-changes:
			found.take(ctx, c)
		case <-ctx.Done():
		}
	}
	for range len(changes) {
		found.take(ctx, <-changes)
	}
	report.Ended = time.Now()
	report.NotFollowed = followers.troubles()
	report.Fights, report.Swings = found.all()
	report.Verdict = verdict(report, options)
	return report, p.Err()
}

// verdict is never a yes about something that was asked for and not seen. Most users may not read every kind, so that alone is no failure.
func verdict(r Report, options Options) output.Verdict {
	missed := func(t Trouble) bool { return !t.Forbidden || len(options.Targets) > 0 }
	switch {
	case len(r.Fights) > 0:
		return output.Contested
	case slices.ContainsFunc(r.NotFollowed, missed):
		return output.Unknown
	}
	return output.Passed
}

func printStart(p *output.Printer, r Report, options Options, all followers) {
	what := fmt.Sprintf("%s in %s", output.Count(r.Objects, "object"), options.where())
	if r.Objects == 1 {
		what = all.versions()[0].id.String()
	}
	printTroubles(p, r.NotFollowed)
	printSigns(p, r.Signs)
	until := "until you press Ctrl-C"
	if options.For > 0 {
		until = "for " + spell(options.For)
	}
	p.Paragraph(0, output.Bold, output.Text(fmt.Sprintf("Following %s, %s.", what, until)))
}

func printTroubles(p *output.Printer, troubles []Trouble) {
	var forbidden []string
	for _, t := range troubles {
		if t.Forbidden {
			forbidden = append(forbidden, t.Kind)
		} else {
			p.Hanging(0, output.Yellow, output.Text(fmt.Sprintf("%s cannot be followed just now: %s", t.Kind, t.Error)))
		}
	}
	if forbidden != nil {
		slices.Sort(forbidden)
		p.Hanging(0, output.Faint, output.Text("Passed over, since you may not list and watch them: "+strings.Join(forbidden, ", ")+"."))
	}
	if len(troubles) > 0 {
		p.Linef("")
	}
}
