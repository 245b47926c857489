package apply

import (
	"context"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"
)

// PlanChecks gives an upgrade its trials and its baseline.
func (r *Review) PlanChecks(ctx context.Context) error {
	for _, change := range r.ChangesToTry(ctx) {
		if err := r.addSurroundings(ctx, &change); err != nil {
			return err
		}
		r.Revision.Trials = append(r.Revision.Trials, r.PlanTrial(change))
	}
	checks := r.Revision.Checks(&r.session.Addon.Spec)
	guards := len(r.Revision.Trials) + len(checks.Cluster) + len(checks.Probes(progress.State{}))
	r.Revision.HasBaseline = r.Revision.LastHealthy != nil && guards > 0
	return nil
}

// PlanTrial plans a trial, which is skipped if the dry run has shown that its pod cannot be created yet.
func (r *Review) PlanTrial(change trial.Change) trial.Plan {
	planned := change.Plan()
	if slices.Contains(r.AdmittedLater, change.Workload.ID) {
		planned.Skip = "admission refuses its pod until the rest of the revision is live"
	}
	return planned
}

// ChangesToTry lists what an upgrade does to each workload that asks for a trial, that has ready pods, and whose pods it would change.
func (r *Review) ChangesToTry(ctx context.Context) []trial.Change {
	checks := r.Revision.Checks(&r.session.Addon.Spec)
	changes := r.changesTo(ctx, func(step plan.Step) bool {
		return r.Revision.LastHealthy != nil && checks.Tries(step.Manifest.ID) && step.Live != nil && step.Live.Health.Ready > 0
	})
	return slices.DeleteFunc(changes, func(c trial.Change) bool { return !c.Matters() })
}

// addSurroundings adds what is not the addon's, and could send the trial pod traffic, count it, or give it rights.
func (r *Review) addSurroundings(ctx context.Context, change *trial.Change) error {
	apis := r.session.Client.APIs()
	kinds := slices.DeleteFunc(trial.TrafficKinds(change.Workload.Namespace), func(kind object.ID) bool { return !apis.Serves(kind) })
	if change.ChangesRights() {
		kinds = append(kinds, trial.RightsKinds(change.Workload.Namespace)...)
	}
	own := slices.Clone(change.Objects)
	for _, kind := range kinds {
		all, err := r.session.Client.List(ctx, kind, "")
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
	autoscalers, err := r.session.Autoscalers(ctx, r.Revision, change.Workload.ID)
	change.Autoscaled = slices.ContainsFunc(autoscalers, func(a ownership.Autoscaler) bool {
		return a.Reason == ownership.HPA || a.Reason == ownership.ScaledObject
	})
	return err
}
