package apply

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// rounds bounds the questions about an object that changes while it is being asked about.
const rounds = 12

// Survey plans for some of a revision's objects, and answers the plan's questions. It writes nothing.
func (s *Session) Survey(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, mode plan.Mode, state store.State) []plan.Step {
	desired := plan.Desired{
		Addon: s.Addon.Name, Revision: rev.Number, Mode: mode, Mask: rev.Mask(), Ignore: s.Ignore, Spec: &s.Addon.Spec,
		Rerun: rev.FailedJobs, Install: rev.Number == 1 && mode != plan.Repair, Inherited: rev.UID != string(s.Addon.UID),
		AfterHooks: len(rev.HooksFor(rev.HookEvent(progress.PreHooks))) > 0, Migration: s.Addon.Labels[names.LegacyLabel] == "true",
		Suspended: s.LeftAlone, Rollback: rev.Restores != nil,
		Previous: func(ref v1.ObjectRef) field.Tree { return s.previous(rev, state.Record(store.Object(ref))) },
	}
	manifests, desired.Finished = s.withholdTTLs(ctx, rev, manifests, state.Progress)
	manifests = s.replacePlaceholders(ctx, rev, manifests, mode, state.Progress)
	desired.Objects = manifests
	steps := plan.For(desired, s.observe(ctx, rev, manifests), state, s.Now())
	for i := range steps {
		desired.Objects = manifests[i : i+1]
		for round := 0; steps[i].Action.Asks(); round++ {
			id := manifests[i].ID
			if round == rounds {
				s.observed(ctx, id).Problem = keepsChanging(id)
			} else if err := s.answer(ctx, desired.Mask, steps[i]); err != nil {
				s.observed(ctx, id).Problem = problem.Of(err)
			}
			steps[i] = plan.For(desired, s.observe(ctx, rev, desired.Objects), state, s.Now())[0]
		}
		if steps[i].Action == plan.Create {
			clear(s.observed(ctx, manifests[i].ID).DryRuns) // Creating it does not need the answer, which may be large.
		}
		if manifests[i].IsCRD() && steps[i].Action.Writes() {
			s.comingCRDs = slices.Insert(s.comingCRDs, 0, manifests[i])
		}
	}
	return steps
}

func keepsChanging(id object.ID) *problem.Problem {
	return problem.New(problem.Transient, problem.Retrying, "%s keeps changing while Ballast works on it", id)
}

func (s *Session) answer(ctx context.Context, masker mask.Masker, step plan.Step) error {
	id := step.Manifest.ID
	if step.Action == plan.ReadHolders {
		gone, err := adoption.GoneHolders(ctx, s.View, step.Live)
		seen := s.observed(ctx, id)
		seen.HoldersRead = err == nil
		seen.GoneHolders = gone
		return err
	}
	if step.Action == plan.DryRun {
		result, err := s.dryRun(ctx, masker, step)
		if err == nil {
			s.observed(ctx, id).DryRuns[step.Sent] = result
			return nil
		}
		if !apierrors.IsConflict(err) {
			return problem.Request(masker, "apply", id.ObjectRef, err)
		}
	}
	_, err := s.Read(ctx, id)
	return err
}

// dryRun dry-runs a step. Its error is one that says nothing about the object.
func (s *Session) dryRun(ctx context.Context, masker mask.Masker, step plan.Step) (result plan.DryRunResult, err error) {
	id, body := step.Manifest.ID, step.Body()
	result.Applied, result.Unknown, err = s.sendKnown(ctx, s.dryRunWithout(step.Claim.Dropped), id, body)
	if err != nil {
		result.Refusal = problem.Request(masker, "apply", id.ObjectRef, err)
		if result.Refusal.Grade == problem.Transient {
			return result, err
		}
		if problem.BreaksSchema(err) && s.Client.APIs().Custom(id) {
			result.Refusal = result.Refusal.AtMost(problem.Doubtful) // The server may have yet to take up a new schema.
		}
	}
	invalid := apierrors.IsInvalid(err)
	mayBeUnblocked := invalid || step.Claim.Adopt
	if step.Live == nil || !mayBeUnblocked {
		return result, nil
	}
	result.Causes = causes(err)
	if result.Replaced, err = s.Client.DryRunReplace(ctx, id, body); err == nil {
		return result, nil
	}
	if problem.Request(masker, "replace", id.ObjectRef, err).Grade == problem.Transient {
		return result, err
	}
	if invalid {
		// The server validates a new object before it finds that the name is taken.
		err := s.Client.DryRunCreate(ctx, id, step.Manifest.Tree())
		result.Immutable = err == nil || apierrors.IsAlreadyExists(err)
	}
	return result, nil
}

func causes(err error) (fields []string) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			if cause.Field != "" && !slices.Contains(fields, cause.Field) {
				fields = append(fields, cause.Field)
			}
		}
	}
	return fields
}

// observe gathers what a plan needs.
func (s *Session) observe(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest) plan.Cluster {
	for _, manifest := range manifests {
		s.Cache.Expect(manifest.ID)
	}
	cluster := plan.Cluster{
		Objects: map[v1.ObjectRef]*plan.Observed{}, AutoscalersUnknown: s.Cache.AutoscalersUnknown(ctx, s.Addon.Name), Others: s.Others,
	}
	for _, manifest := range manifests {
		seen := s.observed(ctx, manifest.ID)
		cluster.Objects[manifest.ObjectRef] = seen
		autoscalers, err := s.Autoscalers(ctx, rev, manifest.ID)
		if err != nil {
			seen.Problem = problem.Read(manifest.ObjectRef, err)
		}
		cluster.Autoscalers = append(cluster.Autoscalers, autoscalers...)
	}
	return cluster
}

// Autoscalers lists those of an object: the ones in the render, and the ones in the cluster that can be believed.
func (s *Session) Autoscalers(ctx context.Context, rev *rollout.Revision, id object.ID) (found []ownership.Autoscaler, err error) {
	var generation int64
	if live := s.Look(ctx, id).Object; live != nil {
		generation = live.Generation
	}
	for _, autoscaler := range slices.Concat(rev.Autoscalers(), s.Cache.Autoscalers(id.ObjectRef)) {
		believed := autoscaler.Targets(id.ObjectRef)
		if believed && !rev.Has(autoscaler.Self) {
			believed, err = s.Cache.Believes(ctx, autoscaler, id, generation)
		}
		if believed {
			autoscaler.Path, err = s.Client.ScalePath(ctx, id)
			found = append(found, autoscaler)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
