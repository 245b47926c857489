package apply

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"
)

// PlanChecks gives an upgrade its trials and its baseline, after its dry run. It writes nothing.
func (s *Session) PlanChecks(ctx context.Context, rev *rollout.Revision, checked Checked) error {
	for _, change := range s.ChangesToTry(ctx, rev, checked.Steps) {
		if err := s.addSurroundings(ctx, rev, &change); err != nil {
			return err
		}
		rev.Trials = append(rev.Trials, checked.PlanTrial(change))
	}
	checks := rev.Checks(&s.Addon.Spec)
	rev.HasBaseline = rev.LastHealthy != nil && len(rev.Trials)+len(checks.Cluster)+len(checks.Probes(progress.State{})) > 0
	return nil
}

// PlanTrial plans a trial, which is skipped if the dry run has shown that its pod cannot be created yet.
func (c Checked) PlanTrial(change trial.Change) trial.Plan {
	planned := change.Plan()
	if slices.Contains(c.AdmittedLater, change.Workload.ID) {
		planned.Skip = "admission refuses its pod until the rest of the revision is live"
	}
	return planned
}

// ChangesToTry lists what an upgrade does to each workload that asks for a trial, that has ready pods, and whose pods it would change.
func (s *Session) ChangesToTry(ctx context.Context, rev *rollout.Revision, steps []plan.Step) []trial.Change {
	checks := rev.Checks(&s.Addon.Spec)
	changes := s.changesTo(ctx, rev, steps, func(step plan.Step) bool {
		return rev.LastHealthy != nil && checks.Tries(step.Manifest.ID) && step.Live != nil && step.Live.Health.Ready > 0
	})
	return slices.DeleteFunc(changes, func(c trial.Change) bool { return !c.Matters() })
}

// changesTo lists what a revision does to some of its workloads and their surroundings.
func (s *Session) changesTo(ctx context.Context, rev *rollout.Revision, steps []plan.Step, choose func(plan.Step) bool) (changes []trial.Change) {
	if !slices.ContainsFunc(steps, choose) {
		return nil
	}
	var surroundings []trial.Object
	for _, step := range steps {
		if trial.Concerns(step.Manifest.ID) {
			surroundings = append(surroundings, s.beforeAndAfter(ctx, step))
		}
	}
	surroundings = slices.Clip(append(surroundings, s.dropped(ctx, rev, trial.Concerns)...))
	run := fmt.Sprint(rev.UID, " ", rev.Number)
	for _, step := range steps {
		if choose(step) {
			changes = append(changes, trial.Change{Workload: s.beforeAndAfter(ctx, step), Objects: surroundings, Run: run})
		}
	}
	return changes
}

// dropped lists some of the live objects that a revision will prune.
func (s *Session) dropped(ctx context.Context, rev *rollout.Revision, choose func(object.ID) bool) (objects []trial.Object) {
	for _, leftover := range rev.Leftovers {
		if !choose(leftover.ID) || leftover.Keep {
			continue
		}
		if seen := s.Look(ctx, leftover.ID); seen.Presence == object.Present {
			objects = append(objects, trial.Object{ID: leftover.ID, Live: seen.Object.Tree()})
		}
	}
	return objects
}

// beforeAndAfter takes the object after a step from its dry run, which has the fields that others own too.
func (s *Session) beforeAndAfter(ctx context.Context, step plan.Step) trial.Object {
	if step.Live == nil {
		return trial.Object{ID: step.Manifest.ID, Next: step.Manifest.Tree()}
	}
	o := trial.Object{ID: step.Manifest.ID, Live: step.Live.Tree()}
	seen := s.observed(ctx, o.ID)
	switch applied := seen.DryRuns[step.Sent].Applied; {
	case applied != nil:
		o.Next = applied.Tree()
	case step.OnlyLabels, !step.Action.Writes() && seen.Problem == nil && len(seen.DryRuns) == 0:
		o.Next = o.Live
	default:
		o.Next = step.Manifest.Tree()
	}
	return o
}

// addSurroundings adds what is not the addon's, and could send the trial pod traffic, count it, or give it rights.
func (s *Session) addSurroundings(ctx context.Context, rev *rollout.Revision, change *trial.Change) error {
	kinds := slices.DeleteFunc(trial.TrafficKinds(change.Workload.Namespace), func(kind object.ID) bool { return !s.Client.APIs().Serves(kind) })
	if change.ChangesRights() {
		kinds = append(kinds, trial.RightsKinds(change.Workload.Namespace)...)
	}
	own := slices.Clone(change.Objects)
	for _, kind := range kinds {
		all, err := s.Client.List(ctx, kind, "")
		if err != nil {
			return problem.Read(kind.ObjectRef, err)
		}
		for _, live := range all {
			if !slices.ContainsFunc(own, func(o trial.Object) bool { return o.ObjectRef == live.ObjectRef }) {
				tree := live.Tree()
				change.Objects = append(change.Objects, trial.Object{ID: live.ID, Live: tree, Next: tree})
			}
		}
	}
	autoscalers, err := s.Autoscalers(ctx, rev, change.Workload.ID)
	change.Autoscaled = slices.ContainsFunc(autoscalers, func(a ownership.Autoscaler) bool {
		return a.Reason == ownership.HPA || a.Reason == ownership.ScaledObject
	})
	return err
}
