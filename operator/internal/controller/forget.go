package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

const (
	// keepRevisions is how long revisions wait for an Addon of their name: a backup tool restores them first, and an Addon that
	// is deleted in mid-rollout may be made again.
	keepRevisions = time.Hour
	unreadRetry   = 2 * time.Second
)

// forget drops the revisions and the memory of an Addon that a direct read confirms to be gone.
// The error says that it is not known whether it is. It returns when to look again, or zero.
func (c *Controller) forget(ctx context.Context, name string, err error) time.Time {
	state, now := c.Log.State(name), c.Clock.Now()
	wasKnown := state.UID != "" || c.revisions.Has(name)
	if err == nil && wasKnown {
		var addon *v1.Addon
		if addon, err = c.addons.read(ctx, name); addon != nil {
			return now.Add(rollout.ShortRetry)
		}
	}
	if err != nil {
		if !c.Client.APIs().Serves(addonID(name)) {
			c.cache.Rediscover()
		}
		return now.Add(unreadRetry)
	}
	c.turns.forget(name)
	if c.undoTemporary(ctx, name, state.Progress) != nil {
		return now.Add(unreadRetry)
	}
	m := c.memoryOf(name, "")
	m.missingSince = cmp.Or(m.missingSince, now)
	if due := m.missingSince.Add(keepRevisions); c.finished(name, state, m.sawDeletion) || !now.Before(due) {
		if err := c.revisions.Clear(ctx, name); err != nil {
			return now.Add(unreadRetry)
		}
	}
	if state.UID != "" {
		if _, unfinalized := c.addons.unfinalized.LoadAndDelete(name); unfinalized && state.Progress.Revision > 0 {
			c.Log.Append(rollout.Unfinalized(name, state))
		}
		c.Log.Append(rollout.Deletion(name, state))
	}
	c.cache.Follow(name, nil)
	c.cache.Release(name, nil)
	c.cache.ForgetRemoved(name, func(v1.ObjectRef) bool { return false })
	if c.revisions.Has(name) {
		return m.missingSince.Add(keepRevisions)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.memory, name)
	return time.Time{}
}

// undoTemporary undoes what does not go with the Addon: a trial pod, which its Deployment owns, and the hold on a canary's DaemonSet.
func (c *Controller) undoTemporary(ctx context.Context, name string, state progress.State) error {
	head, _ := c.revisions.Get(name, c.revisions.Newest(name))
	if head == nil {
		return nil
	}
	view := c.cache.View(&v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name}})
	all, err := apply.FindHeld(head, func(id object.ID) (*object.Live, error) { return view.Find(ctx, id, false) })
	if err != nil {
		return err
	}
	for _, held := range all {
		if held.Live.Addon != name {
			continue // Another Addon has adopted it since.
		}
		if _, err := held.Withdraw(ctx, c.Client, state.Canaries); err != nil {
			return err
		}
	}
	return deleteTemporary(ctx, view, slices.Concat(head.EarlierTrialObjects, head.TrialObjects()))
}

// finished reports whether the log knows that a deleted Addon's revisions hold nothing that is still to do, or to keep to.
// An Addon that was missing when the operator started may be about to be restored, whatever a restored log says of it.
func (c *Controller) finished(name string, log store.State, sawDeletion bool) bool {
	state := log.Progress
	head, err := c.revisions.Get(name, state.Revision)
	switch {
	case state.Phase == progress.Deleting:
		return err != nil || len(head.Leftovers) == 0 // An uninstall that was given up may not have come to them.
	case !sawDeletion, state.Phase != progress.Complete, state.Pending.Prune:
		return false
	}
	return err != nil || head.Restores == nil
}
