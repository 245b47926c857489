package waves

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/output"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/preview/preflight"
)

// review diffs and preflights a cluster, and marks it if the change could not pass there. It writes nothing.
func (r *Rollout) review(ctx context.Context, c *target) {
	switch err := r.findBlocker(ctx, c); exit.CodeOf(err) {
	case exit.Yes:
		if !r.NoReview {
			r.Progress.say(c.Context, "Reviewed: "+diff.Summary(c.Diffs)+".")
		}
	case exit.No:
		r.set(c, output.Blocked, exit.No, err.Error())
	default:
		r.fail(c, err)
	}
}

func (r *Rollout) findBlocker(ctx context.Context, c *target) (err error) {
	if c.api, err = r.Connect(c.Context); err != nil {
		return exit.Unknown.Errorf("%w", err)
	}
	c.id = digest(c.files)
	comparisons, err := c.files.Compare(ctx, c.api)
	if err != nil {
		return err
	}
	var changing []string
	for _, s := range comparisons {
		if s.Differences != "" {
			changing = append(changing, s.Name)
		}
		_, reached := c.reached(s)
		c.changedEarlier = c.changedEarlier || reached
		if s.Live != nil && s.Live.SuspendedByAnnotation() {
			c.suspended = true
			return exit.No.Errorf("%s is suspended; resume it, or leave it out by naming the other addons", s.Name)
		}
	}
	if r.NoReview {
		return nil
	}
	c.Diffs, err = diff.Of(ctx, c.api, c.files, diff.Options{Waivers: r.Waivers})
	if apierrors.IsForbidden(err) || errors.Is(err, preview.ErrRevisionAccess) {
		return fmt.Errorf("%w; if you may only write Addons, give --no-review", err)
	}
	if err != nil {
		return err
	}
	for _, d := range c.Diffs {
		if err := d.Blocker(); err != nil {
			return err
		}
	}
	if changing == nil {
		return nil
	}
	return r.preflight(ctx, c, changing)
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
