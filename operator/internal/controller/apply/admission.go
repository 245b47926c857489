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
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// checkPods dry-runs one pod of each live workload whose template changes. Pod Security and many webhooks judge only pods, so the dry
// run of the workload itself does not show that it could make none.
func (s *Session) checkPods(ctx context.Context, rev *rollout.Revision, c *Checked, hooksToRun bool) {
	for _, step := range c.Steps {
		willBeWritten := step.Action.Writes() || step.Suspended
		if !step.Manifest.IsWorkload() || step.Live == nil || !willBeWritten {
			continue
		}
		workload := s.beforeAndAfter(ctx, step)
		if reflect.DeepEqual(field.At[any](workload.Live, "spec", "template"), field.At[any](workload.Next, "spec", "template")) {
			continue
		}
		pod := admission.PodOf(step.Live, workload.Next)
		altered := admission.LeaveOut(pod, created(c.Steps))
		err := s.dryRunPod(ctx, pod)
		if err == nil {
			continue
		}
		step.Problem = problem.Request(rev.Mask(), "create the new pods of", workload.ObjectRef, err)
		if s.dropsRefuser(ctx, rev, err) {
			c.AdmittedLater = append(c.AdmittedLater, workload.ID)
			c.DropsDeadWebhook = c.DropsDeadWebhook || step.Problem.Unanswered
			continue
		}
		// Another policy may go by just what was left out of the pod.
		inDoubt := altered && !admission.ByPodSecurity(err)
		if step.Problem.Unanswered || inDoubt {
			c.Unjudged = append(c.Unjudged, step.Problem)
			continue
		}
		if oldErr := s.dryRunPod(ctx, admission.PodOf(step.Live, workload.Live)); oldErr != nil {
			c.Unjudged = append(c.Unjudged, problem.Request(rev.Mask(), "create the present pods of", workload.ObjectRef, oldErr))
			continue
		}
		switch {
		case s.mayAdmit(ctx, c.Steps, workload.Namespace, err), premature(step, c.Steps, rev):
			c.AdmittedLater = append(c.AdmittedLater, workload.ID)
		case hooksToRun && step.Problem.Denial != nil:
			c.AdmittedLater = append(c.AdmittedLater, workload.ID)
			c.Recheck = true
		default:
			// The old pod was admitted just now, so this is not the 403 of an API server that is still starting.
			step.Problem.Grade = problem.Persistent
			c.Problem = step.Problem
			return
		}
	}
}

// dryRunPod returns nil if the pod would be admitted once there is room for it.
func (s *Session) dryRunPod(ctx context.Context, pod field.Tree) error {
	err := s.Client.DryRunCreate(ctx, object.Core("Pod", field.At[string](pod, "metadata", "namespace"), ""), pod)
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
func (s *Session) mayAdmit(ctx context.Context, steps []plan.Step, namespace string, denial error) bool {
	return slices.ContainsFunc(steps, func(step plan.Step) bool {
		if !step.Action.Writes() || !admission.Governs(step.Manifest.ID, namespace) {
			return false
		}
		rule := s.beforeAndAfter(ctx, step)
		return admission.MayLift(rule.ID, rule.Live, rule.Next, denial)
	})
}
