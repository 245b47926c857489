package waves

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/window"
)

// A deletion cannot be undone. So nothing is deleted until the rest of the change has passed in every wave, and the deletions then go
// through the waves themselves.

// findOmitted lists the Addons to delete, and says what blocks that. One that is made later in the run is not deleted.
func (r *Rollout) findOmitted(c *target, existing []v1.Addon) error {
	c.omitted = slices.DeleteFunc(slices.Clone(existing), func(a v1.Addon) bool { return !c.files.Omits(&a) })
	named := len(r.Selection.Names) > 0
	switch {
	case len(c.omitted) == 0:
		return nil
	case len(c.files.Addons) == 0 && !named && r.Selection.Labels == nil:
		return exit.Usage.Errorf("the files hold no Addon, so --prune would delete every one; to do that, name them")
	case len(c.files.Skipped) > 0 && !named:
		return exit.Usage.Errorf("--prune could delete an Addon that the files hold; correct them, or name what to delete: %s", c.files.Skipped[0])
	}
	proposals, err := c.files.Propose(existing)
	if err != nil {
		return err
	}
	var after []v1.Addon
	for _, p := range proposals {
		after = append(after, *p.Addon)
	}
	return c.findObstacle(after)
}

// findObstacle says why the omitted Addons must not be deleted from among these.
func (c *target) findObstacle(addons []v1.Addon) error {
	for _, addon := range addons {
		if cluster.Find(c.omitted, addon.Name) != nil {
			if addon.Suspended() || len(suspension.Of(&addon, time.Now())) > 0 {
				return holdError{output.Blocked, addon.Name + " is to be deleted, but it or one of its objects is suspended; resume it"}
			}
			continue
		}
		for _, omitted := range c.omitted {
			if cluster.DependsOn(&addon, omitted.Name) {
				return exit.No.Errorf("%s is to be deleted, but %s has it in spec.dependsOn", omitted.Name, addon.Name)
			}
		}
	}
	return nil
}

// requireKnownNames refuses a name that no cluster and no files have. Under --prune, a cluster alone cannot tell that from one that it
// has deleted already.
func (r *Rollout) requireKnownNames() {
	if slices.ContainsFunc(r.clusters, func(c *target) bool { return c.code != exit.Yes }) {
		return
	}
	for _, name := range r.Selection.Names {
		has := func(c *target) bool { return slices.Contains(c.addons, name) || cluster.Find(c.omitted, name) != nil }
		if !slices.ContainsFunc(r.clusters, has) {
			r.settle(r.clusters[0], exit.Usage.Errorf("neither the files nor the clusters have an Addon named %q", name))
		}
	}
}

func (r *Rollout) lastWaveToPrune() (wave int) {
	for _, c := range r.answering() {
		if len(c.omitted) > 0 {
			wave = c.Wave
		}
	}
	return wave
}

// prune deletes a cluster's omitted Addons, and then wants all that were Ready to stay so for the soak. No cluster records when an Addon
// went, so that soak is also kept where nothing is left to delete: an earlier run may have been stopped in the middle of it.
func (r *Rollout) prune(ctx context.Context, c *target) error {
	r.set(c, output.Unfinished, exit.Yes, "")
	addons, err := c.api.ListAddons(ctx)
	if err != nil {
		return err
	}
	var witnesses []string
	for _, addon := range addons {
		verdict := view.Gate{AllowUnverified: r.AllowUnverified}.Judge(view.Of(&addon, view.Freshness{}))
		if verdict.State == output.Ready && addon.Status.SuspendedObjects == nil && cluster.Find(c.omitted, addon.Name) == nil {
			witnesses = append(witnesses, addon.Name)
		}
	}
	if err := r.deleteOmitted(ctx, c); err != nil || witnesses == nil {
		return err
	}
	return r.wait(ctx, c, release.WaitOptions{Selection: cluster.Selection{Names: witnesses}, SoakAnew: true})
}

// deleteOmitted returns once they are all gone. Like a wait, it tries again after an error until the timeout.
func (r *Rollout) deleteOmitted(parent context.Context, c *target) error {
	deadline := time.Now().Add(r.Limit)
	ctx, cancel := context.WithDeadline(parent, deadline)
	defer cancel()
	var unknown error
	for len(c.omitted) > 0 && ctx.Err() == nil {
		var list *v1.AddonList
		err := r.semaphore.Do(ctx, func() (err error) {
			if list, err = c.api.AddonList(ctx); err != nil {
				return err
			}
			return r.deleteNext(ctx, c, list.Items, deadline)
		})
		switch {
		case len(c.omitted) == 0:
		case err == nil:
			unknown = nil
			c.api.AwaitChange(ctx, list.ResourceVersion)
		case exit.CodeOf(err) != exit.Unknown, apierrors.IsForbidden(err):
			return err
		case ctx.Err() == nil:
			unknown = err
			c.api.AwaitChange(ctx, "")
		}
	}
	switch {
	case len(c.omitted) == 0:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case unknown != nil:
		return unknown
	}
	return exit.TimedOut.Errorf("%s is still there after %s; `addonctl status %[1]s` says what it waits for", c.omitted[0].Name, r.Limit)
}

// deleteNext notes which of the omitted Addons have gone, and deletes those on which none of the others depends.
func (r *Rollout) deleteNext(ctx context.Context, c *target, addons []v1.Addon, deadline time.Time) error {
	var left []v1.Addon
	for _, omitted := range c.omitted {
		if live := cluster.Find(addons, omitted.Name); live != nil && live.UID == omitted.UID {
			left = append(left, *live)
			continue
		}
		c.Deleted = append(c.Deleted, omitted.Name)
		r.Progress.say(c.Context, "Deleted Addon "+omitted.Name+".")
	}
	c.omitted = left
	if err := c.findObstacle(addons); err != nil {
		return err
	}
	for _, addon := range left {
		if err := whyStuck(&addon, deadline); err != nil {
			return err
		}
	}
	for _, addon := range unneeded(left) {
		if addon.DeletionTimestamp != nil {
			continue
		}
		err := c.api.Addons.Delete(ctx, addon.Name, *metav1.NewPreconditionDeleteOptions(string(addon.UID)))
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting Addon %s: %w", addon.Name, err)
		}
	}
	return nil
}

// whyStuck says why an Addon will not be gone by the deadline. A frozen one is not even deleted: that could not be taken back, and the
// operator would let it go at once if its objects stay.
func whyStuck(addon *v1.Addon, deadline time.Time) error {
	if addon.DeletionTimestamp == nil {
		if freeze, until := window.Freeze(addon, time.Now()); freeze != "" {
			why := fmt.Sprintf("%s is frozen %s, so it is not deleted; run this again then", addon.Name, suspension.Until(until, "it is unfrozen"))
			return holdError{output.Deferred, why}
		}
		return nil
	}
	v := view.Of(addon, view.Freshness{})
	deferred := addon.Status.Deferred
	switch {
	case v.State == output.Stalled:
		return exit.No.Errorf("the uninstall of %s has stalled (%s): %s", addon.Name, v.Reason, v.Message)
	case v.State == output.Deferred && deferred != nil && !deferred.Until.Before(&metav1.Time{Time: deadline}):
		return holdError{output.Deferred, addon.Name + ": " + v.Message}
	}
	return nil
}

// unneeded returns the Addons on which none of the others depends. If they form a cycle, that is all of them.
func unneeded(addons []v1.Addon) []v1.Addon {
	free := slices.DeleteFunc(slices.Clone(addons), func(addon v1.Addon) bool {
		return slices.ContainsFunc(addons, func(other v1.Addon) bool { return cluster.DependsOn(&other, addon.Name) })
	})
	if len(free) == 0 {
		return addons
	}
	return free
}
