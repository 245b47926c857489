package waves

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/preview/preflight"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// review says why the change could not pass in a cluster. It writes nothing.
func (r *Rollout) review(ctx context.Context, c *target) (err error) {
	if c.api, err = r.Connect(c.Context); err != nil {
		return exit.Unknown.Errorf("%w", err)
	}
	if r.Prune {
		c.files = c.files.Pruning()
	}
	return r.visit(ctx, c, func(ctx context.Context) error { return r.findBlocker(ctx, c) })
}

func (r *Rollout) findBlocker(ctx context.Context, c *target) error {
	existing, err := c.api.ListAddons(ctx)
	if err != nil {
		return err
	}
	comparisons, err := c.files.CompareWith(ctx, c.api, existing)
	if err != nil {
		return err
	}
	var changing []string
	for _, s := range comparisons {
		c.addons = append(c.addons, s.Name)
		if s.Differences != "" || r.retries(s) {
			changing = append(changing, s.Name)
		}
		if keepsChange(s.Live) {
			c.changedEarlier = true
			r.Progress.say(c.Context, s.Name+" has the change of an earlier run that did not pass.")
		}
	}
	if err := c.findHold(comparisons); err != nil {
		return err
	}
	if r.Prune {
		if err := r.findOmitted(c, existing); err != nil {
			return err
		}
	}
	if r.NoReview {
		return nil
	}
	if err := r.diff(ctx, c, comparisons); err != nil {
		return err
	}
	if changing != nil {
		if err := r.preflight(ctx, c, changing); err != nil {
			return err
		}
	}
	r.Progress.say(c.Context, "Reviewed: "+diff.Summary(c.Diffs)+".")
	return nil
}

// findHold names an addon that no wave would pass, whatever became of the change.
func (c *target) findHold(comparisons []files.Comparison) error {
	for _, s := range comparisons {
		if why := holdOn(s); why != "" {
			return holdError{output.Blocked, why + ", or leave " + s.Name + " out by naming the other addons"}
		}
	}
	return nil
}

func holdOn(s files.Comparison) string {
	next := s.Proposed()
	objects := suspension.Of(next, time.Now())
	// The status has only those of them that the addon still has, but it may not have caught up.
	unseen := objects.Encode() != next.Status.Acknowledged.SuspendObjects
	switch {
	case next.DeletionTimestamp != nil:
		return s.Name + " is being deleted; wait until it is gone"
	case next.SuspendedByAnnotation():
		return s.Name + " is suspended; resume it"
	case next.Spec.Suspend:
		return s.Name + " would be suspended by spec.suspend; remove that"
	case len(objects) == 0:
		return ""
	case unseen, len(next.Status.SuspendedObjects) > 0:
		return fmt.Sprintf("%s of %s is suspended; resume it", objects[0], s.Name)
	}
	return ""
}

func (r *Rollout) diff(ctx context.Context, c *target, comparisons []files.Comparison) (err error) {
	byName := map[string]files.Comparison{}
	for _, s := range comparisons {
		byName[s.Name] = s
	}
	// The diff is to show what the retries would do.
	inputs := *c.files
	inputs.Addons = slices.Clone(inputs.Addons)
	for i, addon := range inputs.Addons {
		if r.retries(byName[addon.Name]) {
			request, _ := release.Retry(addon.Addon, false, false) // findHold has seen that it is not suspended.
			inputs.Addons[i].Addon = request.Apply(addon.Addon)
		}
	}
	c.Diffs, err = diff.Of(ctx, c.api, &inputs, diff.Options{Prune: r.Prune, Waivers: r.Waivers})
	if apierrors.IsForbidden(err) || errors.Is(err, preview.ErrRevisionAccess) {
		return fmt.Errorf("%w; if you may only write Addons, give --no-review", err)
	}
	for _, d := range c.Diffs {
		blocker := d.Blocker()
		stuck := d.Result == output.RolledBack || d.Result == output.Failed
		switch {
		case !stuck:
			err = cmp.Or(err, blocker)
		case !r.retries(byName[d.Name]):
			_, changed := reached(byName[d.Name])
			c.failedEarlier = c.failedEarlier || changed
			err = cmp.Or(err, fmt.Errorf("%w (--retry tries it again, in its wave)", blocker))
		}
	}
	return err
}

// preflight leaves out the addons that stay as they are, so that none of them can block a fix to another.
func (r *Rollout) preflight(ctx context.Context, c *target, names []string) error {
	target := r.KubeVersion
	if target == nil {
		running, err := c.api.ServerVersion(ctx)
		if err != nil {
			return err
		}
		if target, err = version.ParseGeneric(running); err != nil {
			return fmt.Errorf("reading the server's version: %w", err)
		}
	}
	options := preflight.Options{Version: target, Selection: cluster.Selection{Names: names}, Waivers: r.Waivers}
	items, err := preflight.Of(ctx, c.api, c.files, options)
	for _, item := range items {
		d := &c.Diffs[slices.IndexFunc(c.Diffs, func(d diff.Item) bool { return d.Name == item.Name })]
		for _, f := range item.Findings {
			if !slices.Contains(d.Findings, f) {
				d.Findings = append(d.Findings, f)
			}
			if f.Severity == preview.Unknown {
				err = exit.Unknown.Errorf("%s: %s", item.Name, f.Message)
			} else if f.Severity == preview.Blocker && err == nil {
				err = exit.No.Errorf("%[1]s: %[2]s. To proceed anyway, give --waive '%[1]s/%[3]s=REASON'", item.Name, f.Message, f.Reason)
			}
		}
	}
	return err
}
