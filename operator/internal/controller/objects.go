package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// converge brings some of a revision's objects to their desired state, after making the release's namespace.
func (r *reconciliation) converge(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, mode plan.Mode, order apply.Order,
) rollout.Result {
	namespace := object.Core("Namespace", "", rev.Release.Namespace)
	outcome := apply.Outcome{Pending: &namespace}
	if onlyReports := mode == plan.Repair && r.Addon.Spec.Drift == v1.DriftReport; !rev.Has(namespace.ObjectRef) && !onlyReports {
		outcome.Problem = failure(r.session.EnsureNamespace(ctx, namespace.Name)).Problem
	}
	if outcome.Problem == nil {
		outcome = r.session.Converge(ctx, rev, manifests, mode, order)
	}
	result := rollout.Result{Obstacle: rollout.Obstacle{Problem: outcome.Problem}, Wake: outcome.Wake}
	if outcome.Pending != nil {
		result.Wait = rollout.Wait{Reason: rollout.ForApply, Object: *outcome.Pending}
	}
	if outcome.Suspended {
		result.Wait, result.Edits = rollout.WaitForSuspended(*outcome.Pending), suspension.Edits(r.Addon, r.log.State(), r.Now)
	}
	if len(outcome.Refused) > 1 {
		all := *outcome.Problem
		all.Message += fmt.Sprintf(" (refused: %v)", outcome.Refused[:min(len(outcome.Refused), 10)])
		result.Problem = &all
	}
	return result
}

// revision returns nil for one that is lost.
func (r *reconciliation) revision(number int64) *rollout.Revision {
	if number == r.Head.Number {
		return r.Head
	}
	rev, _ := r.revisions.Get(r.Addon.Name, number)
	return rev
}

func (r *reconciliation) reportEdits(ctx context.Context, rev *rollout.Revision) rollout.Result {
	if rev == nil {
		return rollout.Result{}
	}
	return rollout.Result{Wake: r.session.Report(ctx, rev), Edits: suspension.Edits(r.Addon, r.log.State(), r.Now)}
}

func (r *reconciliation) repair(ctx context.Context, rev *rollout.Revision, spareEdits bool) rollout.Result {
	if rev == nil {
		return rollout.Result{} // Without it, repairs wait for the hooks.
	}
	r.sparesEdits = spareEdits
	result := r.converge(ctx, rev, rev.Objects, plan.Repair, apply.BestEffort)
	r.sparesEdits, result.Edits = false, suspension.Edits(r.Addon, r.log.State(), r.Now)
	r.memory.unlabelled = r.session.Unlabelled(rev.Objects)
	r.follow()
	if kind := r.session.Unwatched; kind != "" && result.None() {
		result.Problem = problem.ReadFailed("the watch of %s is not synced, so edits are found only by reading every few seconds", kind)
	}
	return result
}

func (r *reconciliation) order(lenient bool) apply.Order {
	switch {
	case r.Head.Operation == rollout.Rollback:
		return apply.BestEffort
	case lenient:
		return apply.Lenient
	}
	return apply.Strict
}

func (r *reconciliation) prepare(ctx context.Context) rollout.Result {
	return r.applyFoundation(ctx, slices.DeleteFunc(slices.Clone(r.Head.Objects), func(m object.Manifest) bool {
		upgrade := r.Head.Base != nil || r.Head.Operation == rollout.Rollback
		return !m.Early && !m.Is("Namespace") || upgrade && r.session.Look(ctx, m.ID).Presence == object.Present
	}), r.order(false))
}

// applyFoundation applies CRDs and Namespaces, and waits for them to be of use.
func (r *reconciliation) applyFoundation(ctx context.Context, manifests []object.Manifest, order apply.Order) rollout.Result {
	if result := r.converge(ctx, r.Head, manifests, plan.Roll, order); !result.None() {
		return result
	}
	result := r.checkHealth(ctx, manifests)
	result.Obstacle = rollout.Summarize(result.Objects).Obstacle()
	return result
}

func (r *reconciliation) recheck(ctx context.Context) (result rollout.Result) {
	// The hook has changed what the first dry run was made against.
	if p := r.session.Check(ctx, r.Head, r.log.State(), apply.CheckOptions{Lenient: true}).Problem; p != nil {
		result.Problem = p.AtMost(problem.Doubtful)
	}
	return result
}

func (r *reconciliation) applyObjects(ctx context.Context, lenient bool) rollout.Result {
	objects, order := r.Head.Objects, r.order(lenient)
	if order != apply.Strict {
		// A webhook that this revision lacks may be what is in the way, so it does not wait for the other leftovers.
		webhooks := slices.DeleteFunc(slices.Clone(r.Head.Leftovers), func(l rollout.Leftover) bool { return !l.IsWebhook() })
		_, _ = r.session.Prune(ctx, webhooks, objects, r.pruneCause()) // Pruning tries again, and reports it.
	}
	first := slices.IndexFunc(objects, func(m object.Manifest) bool { return !m.IsFoundation() })
	if first < 0 {
		first = len(objects)
	}
	foundation := r.applyFoundation(ctx, objects[:first], order)
	if foundation.None() {
		foundation = r.awaitKinds(objects[first:])
	}
	if !foundation.None() {
		unanswered := foundation.Problem != nil && foundation.Problem.Unanswered
		if order == apply.Strict || order == apply.Lenient && !unanswered {
			order = apply.OnlyRepair
		}
		// What ran before is still repaired while the foundation is awaited.
		if r.Head.LastHealthy != nil || order != apply.OnlyRepair {
			foundation.Wake = cmp.Or(foundation.Wake, r.converge(ctx, r.Head, objects[first:], plan.Roll, order).Wake)
		}
		return foundation
	}
	result := r.converge(ctx, r.Head, objects[first:], plan.Roll, order)
	if p := result.Problem; p != nil && p.Reason == problem.Refused {
		// The first dry run passed or could not be made, so this may be a schema or a webhook that has yet to catch up.
		result.Problem = p.AtMost(problem.Doubtful)
		if p.Denial != nil && r.rollsPods(ctx) {
			result.Problem = p.AtMost(problem.Transient)
		}
	}
	return result
}

// rollsPods reports whether a workload of the newest revision has pods on their way, which may be a webhook's.
func (r *reconciliation) rollsPods(ctx context.Context) bool {
	return slices.ContainsFunc(r.Head.Objects, func(m object.Manifest) bool {
		live := r.session.Look(ctx, m.ID).Object
		return m.IsWorkload() && live != nil && !live.Health.Healthy()
	})
}

// awaitKinds waits for discovery to list what the revision's own CRDs define.
func (r *reconciliation) awaitKinds(manifests []object.Manifest) rollout.Result {
	for _, manifest := range manifests {
		if !r.Client.APIs().Serves(manifest.ID) && object.Defined(r.Head.Objects, manifest.ID) {
			r.cache.Rediscover()
			return r.waitAndPoll(rollout.Wait{Reason: rollout.ForKind, Object: manifest.ID}, rollout.LongRetry)
		}
	}
	return rollout.Result{}
}

func (r *reconciliation) expireJobs(ctx context.Context) error {
	if err := r.saveCheckpoint(ctx); err != nil {
		return err
	}
	for _, manifest := range r.Head.Objects {
		if finished, _ := r.Head.JobOutcome(manifest.ObjectRef, r.state()); !finished {
			continue
		}
		live, err := r.session.Find(ctx, manifest.ID, false)
		if err == nil {
			err = r.session.SetTTL(ctx, r.Head, live, manifest.Body(r.Addon.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciliation) pruneCause() string {
	return fmt.Sprintf("Revision %d does not have it.", r.Head.Number)
}

func (r *reconciliation) prune(ctx context.Context, spareLeftovers bool) error {
	leftovers := r.Head.Leftovers
	if spareLeftovers {
		leftovers = nil
	}
	remaining, err := r.session.Prune(ctx, leftovers, r.Head.Objects, r.pruneCause())
	if i := slices.IndexFunc(remaining, func(live *object.Live) bool { return !live.Deleting }); i >= 0 {
		err = problem.New(problem.Transient, problem.Retrying, "%s is still there after it was deleted", remaining[i])
	}
	if err == nil && r.Head.RetiresHelm {
		err = r.session.RetireHelm(ctx)
	}
	if err == nil {
		err = r.revisions.Trim(ctx, r.Head)
	}
	return err
}
