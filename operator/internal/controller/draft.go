package controller

import (
	"context"
	"slices"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/controller/hook"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// draft is one try at a new revision. It is built off the workers, so that a dead repository or
// a looping template holds up no repair, not even this addon's.
type draft struct {
	// Draft and err are set once built is closed. Both are nil if no new revision is needed after all.
	*build.Draft
	err error

	key draftKey
	// apis is the digest of the APIs that it began with.
	apis   string
	cancel context.CancelFunc
	built  chan struct{}
	// refusal is why it led to no revision.
	refusal *problem.Problem
}

// draftKey has what a draft is made from. It is thrown away when that changes.
type draftKey struct {
	source            rollout.Source
	spec, retry, apis string
	revision          int64
	applied, early    bool
}

func (d *draft) isBuilt() bool {
	select {
	case <-d.built:
		return true
	default:
		return false
	}
}

func (m *memory) dropDraft() {
	if m.draft != nil {
		m.draft.cancel()
		m.draft = nil
	}
}

// request has its own view, since a draft outlives the reconcile.
func (r *reconciliation) request() build.Request {
	request := build.Request{View: r.cache.View(r.Addon), Spec: r.memory.spec.ResolvedSpec, Head: r.Head, State: r.state()}
	if r.Lost != nil {
		request.Head, request.State.Revision = nil, max(request.State.Revision, r.revisions.Recall(r.Addon).Newest)
	}
	return request
}

func (r *reconciliation) build(c rollout.Build) rollout.Result {
	state := r.state()
	key := draftKey{c.Source, r.memory.spec.version, state.Acknowledged.Retry, "", state.Revision, !state.Phase.Before(rollout.Waiting), c.Early}
	if c.Source == rollout.FromServer {
		key.apis = r.Server.APIs
	}
	switch d := r.memory.draft; {
	case d == nil || d.key != key, d.refusal != nil && (d.apis != r.Server.APIs || r.freed(d.refusal)):
		r.beginDraft(key)
	case d.refusal == nil:
	case !c.Again:
		return failure(d.refusal)
	case d.err != nil || d.refusal.Grade != problem.Transient:
		// A refused draft is tried again as it is only after a transient fault: what it looked up may have changed.
		r.beginDraft(key)
	}
	if !r.memory.draft.isBuilt() {
		return rollout.Result{Obstacle: rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForRender}}}
	}
	if refused := r.refuseDraft(r.memory.draft.err); !refused.None() {
		return refused
	}
	result := r.memory.draft.Result()
	if !result.Unneeded && state.Acknowledged.SuspendObjects != "" {
		result.Changes = r.changedBy(r.memory.draft.Next(r.request(), r.Now))
	}
	return result
}

func (r *reconciliation) beginDraft(key draftKey) {
	d, request := &draft{key: key, apis: r.Server.APIs, built: make(chan struct{})}, r.request()
	r.memory.dropDraft()
	r.memory.draft = d
	d.cancel = r.Go(func(ctx context.Context) {
		d.Draft, d.err = r.builder.Draft(ctx, request, key.source)
		close(d.built)
		r.Wake(request.View.Addon.Name)
	})
}

// refuseDraft remembers why the draft led to no revision, if err says that it did not.
func (r *reconciliation) refuseDraft(err error) rollout.Result {
	d, result := r.memory.draft, failure(err)
	if p := result.Problem; p != nil && p.Reason == problem.KindNotServed && (r.cache.Discovering() || d.apis != r.Client.APIs().Digest) {
		result.Problem = problem.New(problem.Transient, problem.Retrying, "%s", p)
	}
	d.refusal = result.Problem
	return result
}

// start dry-runs a draft, and only if nothing is refused stores it as the newest revision.
func (r *reconciliation) start(ctx context.Context, d *build.Draft, lenient bool) error {
	next := d.Next(r.request(), r.Now)
	checked := r.session.Check(ctx, next, r.log.State(), apply.CheckOptions{Lenient: lenient, HooksToRun: true})
	if checked.Problem != nil {
		return checked.Problem
	}
	next.Recheck = checked.Recheck
	for _, step := range checked.Steps {
		if step.Claim.Adopt && d.Found == nil {
			next.Adopted = append(next.Adopted, step.Manifest.ObjectRef)
		}
	}
	if err := r.session.PlanChecks(ctx, next, checked.Steps); err != nil {
		return err
	}
	if d.Found != nil {
		if err := r.revisions.Put(ctx, r.Addon, d.Found, addons.Archive{}); err != nil {
			return err
		}
	}
	return r.store(ctx, next, d.Archive)
}

// rollBack makes no dry run, since nothing may block the way back.
func (r *reconciliation) rollBack(ctx context.Context, c rollout.RollBack) error {
	request := r.request()
	request.Head = r.Head
	d, err := r.builder.RollBack(ctx, request, c)
	if err != nil {
		return err
	}
	next := d.Next(request, r.Now)
	// The hook that is running may be older than the last revision. A failed read must not block the rollback either.
	if live, _ := r.runningHook(ctx); live != nil && !slices.Contains(next.EarlierHooks, live.ID) {
		next.EarlierHooks = append(next.EarlierHooks, live.ID)
	}
	return r.store(ctx, next, addons.Archive{})
}

// store makes a revision the newest.
func (r *reconciliation) store(ctx context.Context, next *rollout.Revision, archive addons.Archive) error {
	applied := r.Head
	if r.state().Phase.Before(rollout.Applying) {
		applied = nil
	}
	next.EarlierTrialObjects = r.earlierTrialObjects(ctx)
	for _, manifest := range next.Objects {
		if !manifest.IsWorkload() && !manifest.IsJob() {
			continue
		}
		if live := r.session.Look(ctx, manifest.ID).Object; live != nil {
			next.NoteLive(manifest, live, applied)
		}
	}
	r.log.Sync(ctx) // The cause of a revision is logged before it exists.
	if err := r.revisions.Put(ctx, r.Addon, next, archive); err != nil {
		return err
	}
	// Neither error stops the new revision. A hook that is left is deleted before its next run, and pruning trims again.
	if last := r.Head; last != nil {
		_ = hook.Run{Session: r.session, Revision: last, Event: last.HookEvent(r.state().Phase)}.Clean(ctx)
	}
	_ = r.revisions.Trim(ctx, next)
	r.Lost = nil
	r.setHead(next)
	clear(r.Results)
	return nil
}
