package apply

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// Review is the outcome of a revision's dry run. Its methods work out from that which guards the revision gets, and write nothing.
type Review struct {
	session  *Session
	Revision *rollout.Revision
	// Steps has a bare Create for what cannot be dry-run yet, for want of its CRD or namespace.
	Steps []plan.Step
	// Problem is the worst that counts. Recheck is set if one was passed over for the hooks' sake.
	Problem *problem.Problem
	Recheck bool
	// AdmittedLater lists the workloads whose new pods are denied now, for a cause that the revision may remove.
	AdmittedLater []object.ID
	// Unjudged has the failed dry runs of pods that say nothing about the change.
	Unjudged []*problem.Problem
	// DropsDeadWebhook is set if a webhook that the revision drops could not be asked about the new pods.
	DropsDeadWebhook bool
}

// changesTo lists what a revision does to some of its workloads and their surroundings.
func (r *Review) changesTo(ctx context.Context, choose func(plan.Step) bool) (changes []trial.Change) {
	if !slices.ContainsFunc(r.Steps, choose) {
		return nil
	}
	var surroundings []trial.Object
	for _, step := range r.Steps {
		if trial.Concerns(step.Manifest.ID) {
			surroundings = append(surroundings, r.beforeAndAfter(ctx, step))
		}
	}
	surroundings = slices.Clip(append(surroundings, r.dropped(ctx, trial.Concerns)...))
	run := fmt.Sprint(r.Revision.UID, " ", r.Revision.Number)
	for _, step := range r.Steps {
		if choose(step) {
			changes = append(changes, trial.Change{Workload: r.beforeAndAfter(ctx, step), Objects: surroundings, Run: run})
		}
	}
	return changes
}

// dropped lists some of the live objects that a revision will prune.
func (r *Review) dropped(ctx context.Context, choose func(object.ID) bool) (objects []trial.Object) {
	for _, leftover := range r.Revision.Leftovers {
		if !choose(leftover.ID) || leftover.Keep {
			continue
		}
		if seen := r.session.Look(ctx, leftover.ID); seen.Presence == object.Present {
			objects = append(objects, trial.Object{ID: leftover.ID, Live: seen.Object.Tree()})
		}
	}
	return objects
}

// beforeAndAfter takes the object after a step from its dry run, which has the fields that others own too.
func (r *Review) beforeAndAfter(ctx context.Context, step plan.Step) trial.Object {
	if step.Live == nil {
		return trial.Object{ID: step.Manifest.ID, Next: step.Manifest.Tree()}
	}
	o := trial.Object{ID: step.Manifest.ID, Live: step.Live.Tree()}
	seen := r.session.observed(ctx, o.ID)
	switch applied := seen.DryRuns[step.Sent].Applied; {
	case applied != nil:
		o.Next = applied.Tree()
	case step.OnlyLabels, step.Action == plan.None, step.Action == plan.Wait && seen.Problem == nil && len(seen.DryRuns) == 0:
		o.Next = o.Live
	default:
		o.Next = step.Manifest.Tree()
	}
	return o
}
