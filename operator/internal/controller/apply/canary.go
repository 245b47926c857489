package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/operator/internal/kube"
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

// WithdrawCanaries puts back each DaemonSet that is held for one of a revision's canaries, and reports whether there was any.
func (s *Session) WithdrawCanaries(ctx context.Context, rev *rollout.Revision) (withdrew bool, err error) {
	for _, planned := range rev.Canaries {
		id := planned.DaemonSet
		held, err := s.Find(ctx, id, false)
		if err != nil {
			return withdrew, err
		}
		if held == nil || canary.TemplateOf(held.Tree()) == "" {
			continue
		}
		s.Intend(ctx, "write", []object.ID{id})
		live, err := WithdrawCanary(ctx, s.Client, planned, held, s.Log.State().Progress.Canaries)
		if err != nil {
			return withdrew, s.failed(rev.Mask(), "withdraw the canary of", id, err)
		}
		s.Saw(id, live)
		withdrew = true
		// The record has no digest, so that whatever is applied next counts as a revision's doing, and not as a repair.
		s.Log.Append(store.Event{
			Type: store.Applied, Object: store.Object(id.ObjectRef), Message: fmt.Sprintf("Withdrew the canary of %s.", id),
			Cause: "Its node gets the old pod back.",
			Memo:  store.Memo{Record: &store.Record{Object: store.Object(id.ObjectRef), UID: live.UID, Revision: rev.Number}},
		})
	}
	return withdrew, nil
}

// WithdrawCanary puts back a DaemonSet that is held for a canary. It needs no Addon, so it serves once that or the operator has gone.
func WithdrawCanary(ctx context.Context, client *kube.Client, planned canary.Plan, held *object.Live, known []v1.CanaryStatus) (*object.Live, error) {
	var edits []kube.Edit
	for _, change := range planned.Withdrawal(held) {
		edits = append(edits, kube.Edit{Op: change.Op, Path: change.Path, Value: change.Value})
	}
	data, err := client.Edit(ctx, held.ID, edits)
	if err != nil {
		return nil, err
	}
	// The rolling update replaces no ready pod while nodes that are down use up maxUnavailable, so the withdrawn ones are deleted here.
	// A request that fails holds nothing up, since the rolling update comes to those pods in the end.
	pods, _ := client.List(ctx, object.Core("Pod", held.Namespace, ""), planned.LaterPods(held))
	for _, pod := range pods {
		if planned.IsWithdrawn(health.PodOf(new(trial.Decode(pod.JSON))), held, known) {
			_ = client.Delete(ctx, pod.ID, pod.UID, metav1.DeletePropagationBackground)
		}
	}
	return object.Read(held.ID, data)
}
