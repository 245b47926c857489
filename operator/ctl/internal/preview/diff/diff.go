// Package diff asks a cluster what some files would change, and prints the answer.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Item is one addon's diff. For a cluster that gave no answer it has only a problem.
type Item struct {
	Context string `json:"context,omitempty"`
	preview.Diff
	Result output.Verdict `json:"result"`
}

// Options say what else to report.
type Options struct {
	// Prune takes the Addons that the files do not hold to be deleted.
	Prune   bool
	Waivers preview.Waivers
}

// Of returns the diff of each addon that the files touch.
func Of(ctx context.Context, conn *cluster.Conn, inputs *files.Set, o Options) (items []Item, err error) {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return nil, err
	}
	deleted := slices.DeleteFunc(slices.Clone(existing), func(a v1.Addon) bool { return !o.Prune || !inputs.Omits(&a) })
	proposals, err := inputs.Touched(existing)
	onlyDeletes := len(deleted) > 0 && errors.Is(err, files.ErrNoAddon) && len(inputs.Addons) == 0
	if err != nil && !onlyDeletes {
		return nil, err
	}
	proposals = slices.DeleteFunc(proposals, func(p preview.Proposal) bool { return o.Prune && inputs.Omits(p.Addon) })
	var group errgroup.Group
	group.SetLimit(parallel.Few)
	for i := range proposals {
		group.Go(func() error { return inputs.Admit(ctx, conn, &proposals[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c, err := preview.Open(ctx, conn, existing)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	for _, d := range c.Diff(ctx, proposals) {
		o.Waivers.Apply(d.Name, d.Findings)
		if inputs.Has(d.Name) {
			items = append(items, ItemOf(d, output.Unchanged))
		} else {
			items = append(items, ItemOf(d, output.NotInFiles))
		}
	}
	var kept []*v1.Addon
	for _, p := range proposals {
		kept = append(kept, p.Addon)
	}
	for _, addon := range deleted {
		head := func() (*rollout.Revision, error) { return c.Head(&addon) }
		items = append(items, ItemOf(preview.Deletion(&addon, kept, head), output.Deleted))
	}
	return items, nil
}

// Items lists the clusters' answers, with a row for each that has none.
func Items(results []cluster.Answer[[]Item]) []Item {
	failed := func(err error) Item {
		return ItemOf(preview.Diff{Problem: &preview.Problem{Reason: "NoAnswer", Message: err.Error(), Unknown: true}}, output.Unknown)
	}
	return cluster.Rows(results, failed, func(item *Item, context string) { item.Context = context })
}

// report has a row for each item. The exit code is not its to give, since that depends on the Gate.
func report(items []Item, many bool) output.Report {
	r := output.Report{Headings: []string{"RESULT", "SUMMARY"}, Fleet: many}
	for _, item := range items {
		r.Entries = append(r.Entries, output.Entry{
			Context: item.Context, Name: item.Name, Verdict: item.Result, Severity: item.Result.Severity(), Cells: []string{item.summary()},
		})
	}
	return r
}

// ItemOf gives a diff its Result. otherwise is used if the diff has no problem and no change.
func ItemOf(d preview.Diff, otherwise output.Verdict) Item {
	item := Item{Diff: d, Result: otherwise}
	switch {
	case d.Problem != nil && d.Problem.Unknown:
		item.Result = output.Unknown
	case d.Problem != nil:
		item.Result = output.Stalls
	case d.Stuck != nil && d.Stuck.Reason == problem.RolledBack:
		item.Result = output.RolledBack
	case d.Stuck != nil:
		item.Result = output.Failed
	case d.Differs() && otherwise != output.Deleted:
		item.Result = output.Changed
	}
	return item
}

// Summary says in a few words what would change in a cluster.
func Summary(items []Item) string {
	var parts []string
	for _, item := range items {
		if item.Differs() {
			parts = append(parts, fmt.Sprintf("%s (%s)", item.Name, item.summary()))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing to change")
}

func (i Item) title() string { return cluster.Title(i.Context, i.Name) }

// hasDetails reports whether the item has more to print than its row of the table.
func (i Item) hasDetails() bool {
	isQuiet := i.Result == output.Unchanged || i.Result == output.NotInFiles
	return !isQuiet || len(i.Objects)+len(i.Notes)+len(i.Findings) > 0
}

// summary counts what would be done.
func (i Item) summary() string {
	if i.Problem != nil {
		return i.Problem.Reason
	}
	var parts []string
	counts, restarts := map[preview.Action]int{}, 0
	for _, o := range i.Objects {
		counts[o.Action]++
		if o.Action != preview.Prune {
			restarts += int(o.Restarts)
		}
	}
	for _, action := range []preview.Action{
		preview.Create, preview.Adopt, preview.Update, preview.Repair, preview.Replace, preview.Prune, preview.Orphan, preview.Report,
	} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	add := func(count int, noun, verb string) {
		if count > 0 {
			parts = append(parts, output.Count(count, noun)+verb)
		}
	}
	add(len(i.Hooks), "hook", " to run")
	add(restarts, "pod", " to restart")
	add(len(i.Settings), "setting", "")
	if parts == nil && i.Revision > 0 {
		parts = []string{"a new revision, with the same objects"}
	}
	add(i.warnings(), "warning", "")
	return strings.Join(parts, ", ")
}

func (i Item) warnings() int {
	return len(slices.DeleteFunc(slices.Clone(i.Findings), func(f preview.Finding) bool { return f.Severity != preview.Warning }))
}
