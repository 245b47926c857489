package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// The usual cure for a change to an immutable field is to delete the object, as with kubectl delete --cascade=orphan.
// The refused draft is then tried again, before a repair can put the old object back.

const (
	// deleteTogether is how far apart the deletions of one kubectl delete may take effect.
	deleteTogether = 5 * time.Second
	// spareDeletedFor is how long the draft then has to start, before the objects are repaired after all.
	spareDeletedFor = 30 * time.Second
)

// noteUnchangeable remembers the live objects that a dry run could not change.
func (d *draft) noteUnchangeable(steps []plan.Step) {
	d.unchangeable = nil
	for _, step := range steps {
		if step.Live != nil && step.Problem != nil && step.Problem.Reason == problem.Refused {
			d.unchangeable = append(d.unchangeable, step.Manifest.ID)
			d.firstDeleted = time.Time{}
		}
	}
}

func (d drafter) countDeleted(ctx context.Context, ids []object.ID) (count int) {
	for _, id := range ids {
		// One that the watch has never had is being adopted, and reading it in each reconcile would be a waste.
		if d.session.Look(ctx, id).Presence != object.NotCached && d.isGone(ctx, id) {
			count++
		}
	}
	return count
}

// awaitOtherDeletions waits a moment if only some of the objects have gone, since the draft would be refused for the others.
func (d drafter) awaitOtherDeletions(ctx context.Context, refused *draft) rollout.Obstacle {
	refused.firstDeleted = cmp.Or(refused.firstDeleted, d.now)
	left := refused.firstDeleted.Add(deleteTogether).Sub(d.now)
	if left <= 0 || d.countDeleted(ctx, refused.unchangeable) == len(refused.unchangeable) {
		refused.refusal = nil
		return rollout.Obstacle{}
	}
	return d.waitAndPoll(rollout.Wait{Reason: rollout.ForOtherChanges}, left)
}

// sparesDeleted polls, so that the repair follows soon if the draft is refused again.
func (d drafter) sparesDeleted() bool {
	since := d.slot.current.firstDeleted
	if since.IsZero() || !d.now.Before(since.Add(spareDeletedFor)) {
		return false
	}
	d.pollIn(time.Second)
	return true
}

// vacated lists the objects that a revision changes, and that its dry run has found to be gone.
func (d drafter) vacated(next *rollout.Revision, steps []plan.Step) (refs []v1.ObjectRef) {
	var changed []v1.ObjectRef
	for _, step := range steps {
		if step.Action != plan.Create || d.head == nil || !d.head.Has(step.Manifest.ObjectRef) {
			continue
		}
		if changed == nil {
			changed = d.changedBy(next)
		}
		if slices.Contains(changed, step.Manifest.ObjectRef) {
			refs = append(refs, step.Manifest.ObjectRef)
		}
	}
	return refs
}
