package controller

import (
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
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// applier applies and repairs a revision's objects.
type applier struct {
	scope

	health healthReader
}

// converge brings some of a revision's objects to their desired state, after making the release's namespace.
func (a applier) converge(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, mode plan.Mode, order apply.Order,
) (result rollout.Converged) {
	namespace := object.Core("Namespace", "", rev.Release.Namespace)
	outcome := apply.Outcome{Pending: &namespace}
	if onlyReports := mode == plan.Repair && a.addon.Spec.Drift == v1.DriftReport; !rev.Has(namespace.ObjectRef) && !onlyReports {
		outcome.Problem = failure(a.session.EnsureNamespace(ctx, namespace.Name)).Problem
	}
	if outcome.Problem == nil {
		outcome = a.session.Converge(ctx, rev, manifests, mode, order)
	}
	a.alarm.set(outcome.Wake)
	result.Problem = outcome.Problem
	if outcome.Pending != nil {
		result.Wait = rollout.Wait{Reason: rollout.ForApply, Object: *outcome.Pending}
	}
	if outcome.Suspended {
		result.Wait = rollout.WaitForSuspended(*outcome.Pending)
		result.Edits = a.edits()
	}
	if len(outcome.Refused) > 1 {
		all := *outcome.Problem
		all.Message += fmt.Sprintf(" (refused: %v)", outcome.Refused[:min(len(outcome.Refused), 10)])
		result.Problem = &all
	}
	return result
}

func (a applier) edits() []suspension.Edit {
	return suspension.Edits(a.addon, a.session.Log.State(), a.now)
}

// sparedEdits have outlasted their suspension, so they have no end.
func (a applier) sparedEdits() (edits []suspension.Edit) {
	for _, record := range a.session.Log.State().Records {
		if record.Drift != nil {
			edits = append(edits, suspension.Edit{Object: v1.ObjectRef(record.Object), Paths: record.Drift})
		}
	}
	return edits
}

func (a applier) reportEdits(ctx context.Context, number int64) []suspension.Edit {
	rev := a.revision(number)
	if rev == nil {
		return nil
	}
	a.alarm.set(a.session.Report(ctx, rev))
	return a.edits()
}

func (a applier) repair(ctx context.Context, c rollout.Repair) rollout.Converged {
	rev := a.revision(c.Revision)
	if rev == nil {
		return rollout.Converged{} // Without it, repairs wait for the hooks.
	}
	if c.SpareEdits {
		suspended := a.session.LeftAlone
		defer func() { a.session.LeftAlone = suspended }()
		a.session.LeftAlone = func(ref v1.ObjectRef) bool {
			record := a.session.Log.State().Record(store.Object(ref))
			unknown := record.Sent == "" || record.Revision > a.state.Revision
			return suspended(ref) || record.Drift != nil || unknown
		}
		// After a lost log there are no records, and after a restore of etcd they may be of a later revision. So the objects are compared
		// first. What differs may be an edit from the suspension.
		a.alarm.set(a.session.Report(ctx, rev))
	}
	result := a.converge(ctx, rev, a.toRepair(ctx, rev, c), plan.Repair, apply.BestEffort)
	result.Edits = a.edits()
	if c.SpareEdits {
		result.Edits = append(result.Edits, a.sparedEdits()...)
	}
	if kind := a.session.Unwatched; kind != "" && result.None() {
		result.Problem = problem.ReadFailed("the watch of %s is not synced, so edits are found only by reading every few seconds", kind)
	}
	return result
}

// toRepair leaves out the objects that someone has deleted to make way for the next revision.
func (a applier) toRepair(ctx context.Context, rev *rollout.Revision, c rollout.Repair) []object.Manifest {
	isToBeApplied := rev != a.head && a.state.Failure == nil
	if !c.SpareDeleted && !isToBeApplied {
		return rev.Objects
	}
	return slices.DeleteFunc(slices.Clone(rev.Objects), func(m object.Manifest) bool {
		spared := c.SpareDeleted || slices.Contains(a.head.Vacated, m.ObjectRef)
		return spared && a.isGone(ctx, m.ID)
	})
}

func (a applier) order(lenient bool) apply.Order {
	switch {
	case a.head.Operation == rollout.Rollback:
		return apply.BestEffort
	case lenient:
		return apply.Lenient
	}
	return apply.Strict
}

// prepare makes the Namespaces and the crds folder's CRDs. In an upgrade, it leaves those that exist until the pre-hooks have run.
func (a applier) prepare(ctx context.Context) rollout.Obstacle {
	upgrade := a.head.Base != nil || a.head.Operation == rollout.Rollback
	var missing []object.Manifest
	for _, m := range a.head.Objects {
		if !m.Early && !m.Is("Namespace") {
			continue
		}
		if !upgrade || a.session.Look(ctx, m.ID).Presence != object.Present {
			missing = append(missing, m)
		}
	}
	return a.applyFoundation(ctx, missing, a.order(false)).Obstacle
}

// applyFoundation applies CRDs and Namespaces, and waits for them to be of use.
func (a applier) applyFoundation(ctx context.Context, manifests []object.Manifest, order apply.Order) rollout.Converged {
	if result := a.converge(ctx, a.head, manifests, plan.Roll, order); !result.None() {
		return result
	}
	return rollout.Converged{Obstacle: rollout.Summarize(a.health.read(ctx, manifests)).Obstacle()}
}

func (a applier) recheck(ctx context.Context) (o rollout.Obstacle) {
	// The hook has changed what the first dry run was made against.
	if p := a.session.Check(ctx, a.head, a.session.Log.State(), apply.CheckOptions{Lenient: true}).Problem; p != nil {
		o.Problem = p.AtMost(problem.Doubtful)
	}
	return o
}

func (a applier) apply(ctx context.Context, c rollout.ApplyObjects) rollout.Converged {
	objects, order := a.head.Objects, a.order(c.Lenient)
	if c.HoldBack {
		objects = slices.DeleteFunc(slices.Clone(objects), a.head.HoldsBack)
	}
	first := slices.IndexFunc(objects, func(m object.Manifest) bool { return !m.IsFoundation() })
	if first < 0 {
		first = len(objects)
	}
	if refusal := a.relabel(ctx, rollout.Relabel{Lenient: c.Lenient}); !refusal.None() {
		return rollout.Converged{Obstacle: refusal}
	}
	foundation := a.applyFoundation(ctx, objects[:first], order)
	if foundation.None() {
		foundation.Obstacle = a.awaitKinds(objects[first:])
	}
	if !foundation.None() {
		// What ran before is still repaired while the foundation is awaited.
		order = orderMeanwhile(order, foundation.Problem)
		if a.head.LastHealthy != nil || order != apply.OnlyRepair {
			a.converge(ctx, a.head, objects[first:], plan.Roll, order)
		}
		return foundation
	}
	result := a.converge(ctx, a.head, objects[first:], plan.Roll, order)
	result.Problem = a.doubt(ctx, result.Problem)
	return result
}

func (a applier) relabel(ctx context.Context, c rollout.Relabel) rollout.Obstacle {
	o := a.session.Relabel(ctx, a.head, c.DryRun, apply.CheckOptions{Lenient: c.Lenient, HooksToRun: a.state.Phase == progress.PreHooks})
	if o.Problem != nil && !c.DryRun {
		a.repairWhileRefused(ctx)
	}
	o.Problem = a.doubt(ctx, o.Problem)
	return o
}

// repairWhileRefused looks after what still runs, while the newest revision is stopped at its labels. A deleted object comes back as it
// was. An edit to one that the revision is to change stays, since it may be a fix by hand that the revision has too.
func (a applier) repairWhileRefused(ctx context.Context) {
	isGone := func(m object.Manifest) bool { return a.isGone(ctx, m.ID) }
	if base := a.revision(*a.head.Base); base != nil {
		gone := slices.DeleteFunc(slices.Clone(a.toRepair(ctx, base, rollout.Repair{})), func(m object.Manifest) bool { return !isGone(m) })
		a.converge(ctx, base, gone, plan.Repair, apply.BestEffort)
	}
	a.converge(ctx, a.head, slices.DeleteFunc(slices.Clone(a.head.Objects), isGone), plan.Roll, apply.OnlyRepair)
}

// doubt lowers the grade of a refusal that comes after a revision has started. It may be a schema or a webhook that has yet to catch up.
func (a applier) doubt(ctx context.Context, p *problem.Problem) *problem.Problem {
	switch {
	case p == nil || p.Reason != problem.Refused:
		return p
	case p.Denial != nil && a.rollsPods(ctx):
		return p.AtMost(problem.Transient)
	}
	return p.AtMost(problem.Doubtful)
}

// orderMeanwhile says how the other objects are applied while the foundation is held up, by a problem or not.
func orderMeanwhile(order apply.Order, p *problem.Problem) apply.Order {
	unanswered := p != nil && p.Unanswered
	switch {
	case order == apply.Strict, order == apply.Lenient && !unanswered:
		return apply.OnlyRepair
	}
	return order
}

// rollsPods reports whether a workload of the newest revision has pods on their way, which may be a webhook's.
func (a applier) rollsPods(ctx context.Context) bool {
	return slices.ContainsFunc(a.head.Objects, func(m object.Manifest) bool {
		live := a.session.Look(ctx, m.ID).Object
		return m.IsWorkload() && live != nil && !live.Health.Healthy()
	})
}

// awaitKinds waits for discovery to list what the revision's own CRDs define.
func (a applier) awaitKinds(manifests []object.Manifest) rollout.Obstacle {
	for _, manifest := range manifests {
		if !a.session.Client.APIs().Serves(manifest.ID) && object.Defined(a.head.Objects, manifest.ID) {
			a.session.Cache.Rediscover()
			return a.waitAndPoll(rollout.Wait{Reason: rollout.ForKind, Object: manifest.ID}, rollout.LongRetry)
		}
	}
	return rollout.Obstacle{}
}

func (a applier) expireJobs(ctx context.Context) error {
	if err := a.saveCheckpoint(ctx); err != nil {
		return err
	}
	for _, manifest := range a.head.Objects {
		if finished, _ := a.head.JobOutcome(manifest.ObjectRef, a.state); !finished {
			continue
		}
		live, err := a.session.Find(ctx, manifest.ID, false)
		if err == nil {
			err = a.session.SetTTL(ctx, a.head, live, manifest.Body(a.addon.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
