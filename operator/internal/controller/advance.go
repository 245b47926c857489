package controller

import (
	"context"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/adoption"
	"ballast.sh/ballast/operator/internal/apply"
	"ballast.sh/ballast/operator/internal/hook"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/plan"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

// advance repairs what has been applied, and moves the newest revision on as far as it goes now.
func (p *pass) advance(ctx context.Context) finding {
	if p.head == nil {
		return finding{}
	}
	repair := p.repair(ctx)
	if p.lost != nil {
		return finding{}
	}
	found := p.roll(ctx)
	if p.failed(ctx, found) {
		found = p.afterFailure(ctx, found)
	}
	// An error that will pass is no reason to call a settled addon anything else.
	if repair != nil && (repair.Grade > problem.Passing || found.problem == nil) {
		found.problem = problem.Worse(found.problem, repair)
	}
	return p.verdict(found)
}

// verdict says so if the newest revision has failed, or is not what the spec asks for.
func (p *pass) verdict(found finding) finding {
	var stall *problem.Problem
	switch progress := p.progress(); {
	case progress.FailureReason != "":
		stall = problem.New(problem.Final, progress.FailureReason, "%s", progress.FailureMessage)
	case p.head != nil && p.head.Restores != nil:
		stall = problem.New(problem.Final, problem.RolledBack, "rolled back to revision %d, until the inputs change or a retry. %s", *p.head.Restores, p.head.Cause)
	default:
		return found
	}
	p.retryAfter(&p.scratch.current, found.problem)
	return finding{problem: stall}
}

// repair keeps the revision whose objects are live: the newest, or before it is applied the one that it follows.
func (p *pass) repair(ctx context.Context) *problem.Problem {
	serving := p.head
	switch phase := p.phase(); {
	case phase == revision.Applying, phase == revision.PreHooks && serving.Base == nil:
		return nil
	case phase == revision.PreHooks:
		if serving, _ = p.shelf.Get(p.addon, *serving.Base); serving == nil {
			return nil
		}
	}
	outcome := p.converge(ctx, serving, serving.Objects, plan.Repair)
	p.scratch.unlabelled = p.session.Unlabelled(serving.Objects)
	p.follow()
	return outcome.Problem
}

func (p *pass) converge(ctx context.Context, rev *revision.Revision, manifests []object.Manifest, mode plan.Mode) apply.Outcome {
	namespace := object.Core("Namespace", "", rev.Release.Namespace)
	if !rev.Has(namespace.ObjectRef) && (mode != plan.Repair || p.addon.Spec.Drift != v1.DriftReport) {
		if err := p.session.EnsureNamespace(ctx, namespace.Name); err != nil {
			return apply.Outcome{Pending: &namespace, Problem: problem.Of(err)}
		}
	}
	outcome := p.session.Converge(ctx, rev, manifests, mode, nil)
	p.wakeAt(outcome.Wake)
	return outcome
}

// roll takes the newest revision through its phases, until one has to wait.
func (p *pass) roll(ctx context.Context) finding {
	phases := []struct {
		phase, next revision.Phase
		run         func(context.Context) finding
	}{
		{revision.PreHooks, revision.Applying, p.runPreHooks},
		{revision.Applying, revision.PostHooks, p.applyObjects},
		{revision.PostHooks, revision.Waiting, p.runPostHooks},
		{revision.Waiting, revision.Pruning, p.awaitHealth},
		{revision.Pruning, revision.Complete, p.prune},
	}
	for _, step := range phases {
		if p.phase() != step.phase {
			continue
		}
		if found := step.run(ctx); !found.done() {
			return found
		}
		p.enter(step.next)
	}
	return p.watchHealth(ctx)
}

// enter logs the next phase that has anything to do.
func (p *pass) enter(phase revision.Phase) {
	progress := p.progress()
	event := store.Event{Type: store.Progressed, Memo: store.Memo{Progress: &progress}}
	if phase == revision.PostHooks && len(p.hooks(revision.PostHooks).Hooks()) == 0 {
		phase = revision.Waiting
	}
	progress.Phase, event.Message = string(phase), fmt.Sprintf("Revision %d is in phase %s.", progress.Revision, phase)
	if phase == revision.Pruning {
		progress.Healthy, progress.FailureReason, progress.FailureMessage = new(progress.Revision), "", ""
		event.Type, event.Message = store.Healthy, fmt.Sprintf("Revision %d is healthy.", progress.Revision)
	}
	p.journal.Append(event)
	if phase == revision.Complete && p.clusterChanged() {
		p.retryIn(0)
	}
}

func (p *pass) hooks(phase revision.Phase) hook.Run { return hook.In(phase, p.head, p.session) }

// runPreHooks first makes what hooks may need, as Helm does: the namespace, and the crds folder's missing CRDs.
func (p *pass) runPreHooks(ctx context.Context) finding {
	needed := slices.DeleteFunc(slices.Clone(p.head.Objects), func(m object.Manifest) bool {
		return !m.Early && !m.Is("Namespace") || p.head.Base != nil && p.session.Look(ctx, m.ID).Presence == object.Present
	})
	if found := p.layFoundation(ctx, needed); !found.done() {
		return found
	}
	return p.runHooks(ctx, p.hooks(revision.PreHooks))
}

func (p *pass) runPostHooks(ctx context.Context) finding {
	return p.runHooks(ctx, p.hooks(revision.PostHooks))
}

func (p *pass) runHooks(ctx context.Context, run hook.Run) finding {
	if p.progress().FailureReason == problem.HookFailed {
		return finding{waiting: "a hook has failed"}
	}
	if pending, err := run.Advance(ctx); pending != nil {
		found := troubled(err)
		found.object, found.waiting = pending, fmt.Sprintf("waiting for %s hook %s", run.Event, pending)
		return found
	}
	// The status must list a hook as done before its object goes, or a lost log would run it again.
	if !run.Done(p.addon.Status.HooksDone) || p.addon.Status.Revision != p.head.Number && len(run.Hooks()) > 0 {
		p.awaitsStatus = true
		return finding{waiting: fmt.Sprintf("finishing the %s hooks", run.Event)}
	}
	return troubled(run.Clean(ctx))
}

func (p *pass) applyObjects(ctx context.Context) finding {
	objects := p.head.Objects
	rest := slices.IndexFunc(objects, func(m object.Manifest) bool { return !m.IsFoundation() })
	if rest < 0 {
		rest = len(objects)
	}
	found := p.layFoundation(ctx, objects[:rest])
	if found.done() {
		found = p.awaitKinds(objects[rest:])
	}
	if found.done() {
		return applied(p.converge(ctx, p.head, objects[rest:], plan.Roll))
	}
	if found.object != nil && p.head.LastHealthy != nil {
		p.wakeAt(p.session.Converge(ctx, p.head, objects[rest:], plan.Roll, found.object).Wake)
	}
	return found
}

// awaitKinds waits for discovery to list what the revision's own CRDs define.
func (p *pass) awaitKinds(manifests []object.Manifest) finding {
	for _, manifest := range manifests {
		if !p.client.APIs().Serves(manifest.ID) && apply.Defines(p.head, manifest.ID) {
			p.cache.Rediscover()
			p.retryIn(longestPassing)
			return finding{object: &manifest.ID, waiting: fmt.Sprintf("waiting for the server to serve %s %s", manifest.APIVersion, manifest.Kind)}
		}
	}
	return finding{}
}

// layFoundation applies CRDs and Namespaces, and waits for them to be of use.
func (p *pass) layFoundation(ctx context.Context, manifests []object.Manifest) finding {
	if found := applied(p.converge(ctx, p.head, manifests, plan.Roll)); !found.done() {
		return found
	}
	return p.examine(ctx, manifests).waiting()
}

func applied(outcome apply.Outcome) finding {
	if outcome.Pending == nil {
		return finding{}
	}
	return finding{problem: outcome.Problem, object: outcome.Pending, waiting: fmt.Sprintf("waiting to apply %s", outcome.Pending)}
}

func (p *pass) prune(ctx context.Context) finding {
	cause := fmt.Sprintf("Revision %d does not have it.", p.head.Number)
	remaining, err := p.session.Prune(ctx, p.head.Leftovers, p.head.Objects, cause)
	if i := slices.IndexFunc(remaining, func(live *object.Live) bool { return !live.Deleting }); i >= 0 {
		err = problem.New(problem.Passing, problem.Retrying, "%s is still there after it was deleted", remaining[i])
	}
	if err == nil && p.head.RetiresHelm {
		err = adoption.RetireHelm(ctx, p.session)
	}
	if err == nil {
		err = p.shelf.Trim(ctx, p.addon, p.head)
	}
	if err != nil {
		return finding{problem: problem.Of(err), waiting: "pruning"}
	}
	return finding{}
}
