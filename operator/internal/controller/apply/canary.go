package apply

import (
	"cmp"
	"context"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store"
)

// PlanCanaries gives an upgrade a canary for each DaemonSet whose pods it changes.
// It refuses a DaemonSet that cannot be put under OnDelete, rather than let that go to every node.
func (r *Review) PlanCanaries(ctx context.Context, state store.State, lenient bool) error {
	if r.Revision.LastHealthy == nil || cmp.Or(r.session.Addon.Spec.Canary, &v1.Canary{}).Skip {
		return nil
	}
	changes := r.changesTo(ctx, func(step plan.Step) bool { return step.Manifest.IsDaemonSet() && step.Action != plan.Replace })
	changes = slices.DeleteFunc(changes, func(c trial.Change) bool { return !canary.Wanted(c) })
	for _, change := range changes {
		rendered := r.Revision.Objects[object.Index(r.Revision.Objects, change.Workload.ObjectRef)]
		planned := canary.PlanFor(change, rendered, func(config v1.ObjectRef) bool { return usedByOthers(r.Revision, changes, config) })
		step := r.session.Survey(ctx, r.Revision, []object.Manifest{planned.With(rendered, canary.NewTemplate)}, plan.Check, state)[0]
		switch held := r.beforeAndAfter(ctx, step); {
		case step.Problem != nil && step.Problem.Unanswered && !lenient:
			return step.Problem
		case step.Problem != nil:
			// The revision may be what ends that. If not, the canary fails before any pod has changed.
		case !canary.ReplacesPod(held):
			continue
		case !canary.IsOnDelete(held.Next):
			return problem.New(problem.Terminal, problem.Refused, "a canary needs %s to have the update strategy OnDelete for a while, "+
				"which spec.ignore or admission does not allow. To upgrade every node with no canary, set spec.canary.skip", rendered.ID)
		}
		r.Revision.Canaries = append(r.Revision.Canaries, planned)
	}
	return nil
}

// usedByOthers reports whether a pod that has no canary names a ConfigMap or a Secret.
func usedByOthers(rev *rollout.Revision, canaries []trial.Change, config v1.ObjectRef) bool {
	return slices.ContainsFunc(rev.Objects, func(m object.Manifest) bool {
		if m.IsCRD() || slices.ContainsFunc(canaries, func(c trial.Change) bool { return c.Workload.ID == m.ID }) {
			return false
		}
		names := func(r object.ConfigReference) bool { return r.In(m.Namespace).ObjectRef == config }
		return slices.ContainsFunc(object.ConfigReferences(m.PodTemplate()), names)
	})
}
