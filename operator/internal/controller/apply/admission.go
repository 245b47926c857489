package apply

import (
	"context"
	"reflect"
	"slices"

	"ballast.sh/ballast/operator/internal/core/admission"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// checkPods dry-runs one pod of each live workload whose template changes. Pod Security and many webhooks judge only pods, so the dry
// run of the workload itself does not show that it could make none.
func (r *Review) checkPods(ctx context.Context, hooksToRun bool) {
	for _, step := range r.Steps {
		willBeWritten := step.Action.Writes() || step.Suspended
		if !step.Manifest.IsWorkload() || step.Live == nil || !willBeWritten {
			continue
		}
		workload := r.beforeAndAfter(ctx, step)
		if reflect.DeepEqual(field.At[any](workload.Live, "spec", "template"), field.At[any](workload.Next, "spec", "template")) {
			continue
		}
		pod := admission.PodOf(step.Live, workload.Next)
		altered := admission.LeaveOut(pod, created(r.Steps))
		err := r.dryRunPod(ctx, pod)
		if err == nil {
			continue
		}
		step.Problem = problem.Request(r.Revision.Mask(), "create the new pods of", workload.ObjectRef, err)
		if r.session.LeftoversOf(r.Revision).includeRefuser(ctx, err) {
			r.AdmittedLater = append(r.AdmittedLater, workload.ID)
			r.DropsDeadWebhook = r.DropsDeadWebhook || step.Problem.Unanswered
			continue
		}
		// Another policy may go by just what was left out of the pod.
		inDoubt := altered && !admission.ByPodSecurity(err)
		if step.Problem.Unanswered || inDoubt {
			r.Unjudged = append(r.Unjudged, step.Problem)
			continue
		}
		if oldErr := r.dryRunPod(ctx, admission.PodOf(step.Live, workload.Live)); oldErr != nil {
			r.Unjudged = append(r.Unjudged, problem.Request(r.Revision.Mask(), "create the present pods of", workload.ObjectRef, oldErr))
			continue
		}
		switch {
		case r.mayAdmit(ctx, workload.Namespace, err), premature(step, r.Steps, r.Revision):
			r.AdmittedLater = append(r.AdmittedLater, workload.ID)
		case hooksToRun && step.Problem.Denial != nil:
			r.AdmittedLater = append(r.AdmittedLater, workload.ID)
			r.Recheck = true
		default:
			// The old pod was admitted just now, so this is not the 403 of an API server that is still starting.
			step.Problem.Grade = problem.Persistent
			r.Problem = step.Problem
			return
		}
	}
}

// dryRunPod returns nil if the pod would be admitted once there is room for it.
func (r *Review) dryRunPod(ctx context.Context, pod field.Tree) error {
	err := r.session.Client.DryRunCreate(ctx, object.Core("Pod", field.At[string](pod, "metadata", "namespace"), ""), pod)
	if admission.LacksRoom(err) {
		return nil
	}
	return err
}

func created(steps []plan.Step) (ids []object.ID) {
	for _, step := range steps {
		if step.Action == plan.Create {
			ids = append(ids, step.Manifest.ID)
		}
	}
	return ids
}

// mayAdmit reports whether a revision changes a rule that may be what has denied a pod.
func (r *Review) mayAdmit(ctx context.Context, namespace string, denial error) bool {
	return slices.ContainsFunc(r.Steps, func(step plan.Step) bool {
		if !step.Action.Writes() || !admission.Governs(step.Manifest.ID, namespace) {
			return false
		}
		rule := r.beforeAndAfter(ctx, step)
		return admission.MayLift(rule.ID, rule.Live, rule.Next, denial)
	})
}
