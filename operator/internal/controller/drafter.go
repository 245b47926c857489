package controller

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/controller/hook"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
	"ballast.sh/ballast/store/progress"
)

// drafter makes the next revision, and stores it.
type drafter struct {
	scope

	slot *draftSlot
	spec resolvedSpec
	// apis is the digest of the server's APIs as this reconcile has seen them.
	apis       string
	headIsLost bool
	builder    *build.Builder
	cluster    clusterReader
	background func(job func(context.Context)) context.CancelFunc
}

// request has its own view, since a draft outlives the reconcile.
func (d drafter) request() build.Request {
	request := build.Request{View: d.session.Cache.View(d.addon), Spec: d.spec.ResolvedSpec, Head: d.head, State: d.state}
	if d.headIsLost {
		request.Head = nil
		request.State.Revision = max(d.state.Revision, d.revisions.Recall(d.addon).Newest)
	}
	return request
}

func (d drafter) build(ctx context.Context, c rollout.Build) rollout.Built {
	built := d.await(ctx, c)
	built.SpareDeleted = d.sparesDeleted()
	// An early draft that turns out unneeded is kept, or it would be rendered again at each reconcile.
	d.slot.wanted = d.slot.wanted || !built.Unneeded || c.Early
	return built
}

func (d drafter) await(ctx context.Context, c rollout.Build) rollout.Built {
	key := draftKey{
		source: c.Source, spec: d.spec.version, retry: d.state.Acknowledged.Retry, revision: d.state.Revision,
		applied: !d.state.Phase.Before(progress.Waiting), early: c.Early,
	}
	if c.Source == rollout.FromServer {
		key.apis = d.apis
	}
	switch last := d.slot.current; {
	case last == nil || last.key != key:
		d.begin(key)
	case last.refusal == nil:
	case d.countDeleted(ctx, last.unchangeable) > 0:
		if wait := d.awaitOtherDeletions(ctx, last); !wait.None() {
			return rollout.Built{Obstacle: wait}
		}
	case last.apis != d.apis || d.freed(last.refusal):
		d.begin(key)
	case !c.Again:
		return rollout.Built{Obstacle: failure(last.refusal)}
	case last.err != nil || last.refusal.Grade != problem.Transient:
		// A refused draft is tried again as it is only after a transient fault: what it looked up may have changed.
		d.begin(key)
	}
	current := d.slot.current
	if !current.isBuilt() {
		return rollout.Built{Obstacle: rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForRender}}}
	}
	if err := d.refuse(current.err); err != nil {
		return rollout.Built{Obstacle: failure(err)}
	}
	built := current.Result()
	built.Critical = current.critical
	if !built.Unneeded && d.state.Acknowledged.SuspendObjects != "" {
		built.Changes = d.changedBy(current.Next(d.request(), d.now))
	}
	return built
}

func (d drafter) begin(key draftKey) {
	next := &draft{key: key, apis: d.apis, built: make(chan struct{})}
	request, builder := d.request(), d.builder
	d.slot.drop()
	d.slot.current = next
	next.cancel = d.background(func(ctx context.Context) {
		next.Draft, next.err = builder.Draft(ctx, request, key.source)
		close(next.built)
	})
}

// refuse remembers why the draft led to no revision, if err says that it did not. A kind that is not served may be on its way.
func (d drafter) refuse(err error) error {
	current := d.slot.current
	current.refusal = failure(err).Problem
	if err == nil {
		return nil
	}
	apisAreChanging := d.session.Cache.Discovering() || current.apis != d.session.Client.APIs().Digest
	if current.refusal.Reason == problem.KindNotServed && apisAreChanging {
		current.refusal = problem.New(problem.Transient, problem.Retrying, "%s", current.refusal)
	}
	return current.refusal
}

// freed reports whether an Addon has let go of an object that a draft was refused for.
func (d drafter) freed(refusal *problem.Problem) bool {
	return slices.ContainsFunc(refusal.Holds, func(h problem.Hold) bool {
		return h.Addon != "" && d.session.Others.Holding(h.Addon, h.Object) != plan.Held
	})
}

// changedBy lists the objects that a revision changes or drops, against the one that was last applied.
func (d drafter) changedBy(next *rollout.Revision) (changed []v1.ObjectRef) {
	applied := d.head
	if next.Base != nil {
		applied = d.revision(*next.Base)
	}
	if applied == nil {
		return nil
	}
	for _, old := range applied.Objects {
		if !slices.ContainsFunc(next.Objects, func(m object.Manifest) bool { return bytes.Equal(m.JSON, old.JSON) }) {
			changed = append(changed, old.ObjectRef)
		}
	}
	return changed
}

// start dry-runs the draft, and only if nothing is refused stores it as the newest revision.
func (d drafter) start(ctx context.Context, c rollout.Start) (*rollout.Revision, error) {
	drafted := d.slot.current.Draft
	next := drafted.Next(d.request(), d.now)
	err := d.prepare(ctx, next, c)
	if errors.Is(err, errNeedsTurn) {
		d.slot.current.critical = true
		return nil, err
	}
	if err == nil && drafted.Found != nil {
		err = d.revisions.Put(ctx, d.addon, drafted.Found, addons.Archive{})
	}
	if err == nil {
		err = d.store(ctx, next, drafted.Archive)
	}
	return next, d.refuse(err)
}

// errNeedsTurn says that a draft is critical, and has not been cleared to start.
var errNeedsTurn = errors.New("the revision is critical")

// prepare adds to a revision what its dry run shows, and the guards that it has to get through.
func (d drafter) prepare(ctx context.Context, next *rollout.Revision, c rollout.Start) error {
	review, err := d.dryRun(ctx, next, c.Lenient)
	if err != nil {
		return err
	}
	reasons, err := review.WhyCritical(ctx)
	isCritical := reasons != nil || next.Critical != nil
	switch {
	case err != nil && !isCritical:
		return err
	case isCritical && !c.Cleared:
		return errNeedsTurn
	case isCritical:
		if review, err = d.guard(ctx, review, reasons, c); err != nil {
			return err
		}
	}
	next.Recheck = review.Recheck
	next.DropsDeadWebhook = review.DropsDeadWebhook
	next.Vacated = d.vacated(next, review.Steps)
	for _, step := range review.Steps {
		if d.slot.current.Found == nil && d.takesOver(ctx, step) {
			next.Adopted = append(next.Adopted, step.Manifest.ObjectRef)
		}
	}
	if err := review.PlanChecks(ctx); err != nil {
		return err
	}
	next.SkipBlockedTrials(d.head, d.state)
	return nil
}

func (d drafter) dryRun(ctx context.Context, next *rollout.Revision, lenient bool) (*apply.Review, error) {
	review := d.session.Check(ctx, next, d.session.Log.State(), apply.CheckOptions{Lenient: lenient, HooksToRun: true, Quick: true})
	d.slot.current.noteUnchangeable(review.Steps)
	if review.Problem != nil {
		return review, review.Problem
	}
	for _, unjudged := range review.Unjudged {
		if unjudged.Unanswered && !lenient {
			return review, unjudged
		}
	}
	return review, nil
}

// guard gives a critical revision its census and its canaries. If the revision before is in a canary, that is withdrawn first and the dry
// run is made again, since the new canary must start from the old pods.
func (d drafter) guard(ctx context.Context, review *apply.Review, reasons []string, c rollout.Start) (*apply.Review, error) {
	next := review.Revision
	if d.state.Phase == progress.Canary && d.head != nil {
		// A revision that will be refused must not disturb the canary that runs.
		if err := checkNodeSelector(ctx, d.scope, d.cluster.watches, d.head); err != nil && !c.Waiver.SkipsCanary() {
			return review, err
		}
	}
	if d.head != nil {
		withdrew, err := d.session.WithdrawCanaries(ctx, d.head)
		if withdrew && err == nil {
			review, err = d.dryRun(ctx, next, c.Lenient)
		}
		if err != nil {
			return review, err
		}
	}
	// A fix is judged by the cluster as it is. Any other revision keeps the census that it has inherited.
	if next.Critical == nil || c.Waiver.SkipsCanary() {
		next.Critical = cmp.Or(next.Critical, &rollout.Critical{})
		if !check.Skips(&d.addon.Spec, v1.ClusterChecks) {
			census, err := d.cluster.census(ctx)
			if err != nil {
				return review, err
			}
			next.Critical.Before = census
		}
	}
	if reasons != nil {
		next.Critical.Reasons = reasons
	}
	next.Critical.Waiver = c.Waiver
	if c.Waiver.SkipsCanary() {
		return review, nil
	}
	err := review.PlanCanaries(ctx, d.session.Log.State(), c.Lenient)
	if err == nil {
		err = checkNodeSelector(ctx, d.scope, d.cluster.watches, next)
	}
	return review, err
}

// takesOver reports whether a step of a dry run may be about an object that is there already, and is not yet the addon's.
func (d drafter) takesOver(ctx context.Context, step plan.Step) bool {
	if step.Action == plan.Wait {
		// The revision starts without this object's dry run, so the step has no claim.
		live, err := d.session.Find(ctx, step.Manifest.ID, true)
		if err != nil {
			return d.addon.Spec.Adopt
		}
		return live != nil && live.Addon != d.addon.Name
	}
	// After a restore of etcd, the log may have an object down as this addon's that still has another's label.
	moves := step.Live != nil && step.Live.Addon != "" && step.Live.Addon != d.addon.Name && step.Action.Writes()
	return step.Claim.Adopt || moves
}

// rollBack makes no dry run, since nothing may block the way back.
func (d drafter) rollBack(ctx context.Context, c rollout.RollBack) (*rollout.Revision, error) {
	request := d.request()
	request.Head = d.head
	drafted, err := d.builder.RollBack(ctx, request, c)
	if err != nil {
		return nil, err
	}
	next := drafted.Next(request, d.now)
	if _, err := d.session.WithdrawCanaries(ctx, d.head); err != nil {
		if !c.Lenient && apply.MayPass(failure(err).Problem) {
			return nil, err
		}
		// Applying the rollback ends the hold too, but its hooks come first, and a suspension may.
		next.EarlierCanaries = d.head.AllCanaries()
	}
	// The hook that is running may be older than the last revision. A failed read must not block the rollback either.
	if live, _ := (hookRunner{d.scope}).running(ctx); live != nil && !slices.Contains(next.EarlierHooks, live.ID) {
		next.EarlierHooks = append(next.EarlierHooks, live.ID)
	}
	return next, d.store(ctx, next, addons.Archive{})
}

// store makes a revision the newest.
func (d drafter) store(ctx context.Context, next *rollout.Revision, archive addons.Archive) error {
	applied := d.head
	if d.state.Phase.Before(progress.Applying) {
		applied = nil
	}
	next.PrunedServices = d.session.PrunedServices(ctx, next, d.head)
	next.PrunedWebhooks = d.session.PrunedWebhooks(ctx, next, d.head)
	next.EarlierTrialObjects = trialRunner{d.scope}.remains(ctx)
	for _, manifest := range next.Objects {
		if !manifest.IsWorkload() && !manifest.IsJob() {
			continue
		}
		if live := d.session.Look(ctx, manifest.ID).Object; live != nil {
			next.NoteLive(manifest, live, applied)
		}
	}
	d.session.Log.Sync(ctx) // The cause of a revision is logged before it exists.
	if err := d.revisions.Put(ctx, d.addon, next, archive); err != nil {
		return err
	}
	// Neither error stops the new revision. A hook that is left is deleted before its next run, and pruning trims again.
	if d.head != nil {
		_ = hook.Run{Session: d.session, Revision: d.head, Event: d.head.HookEvent(d.state.Phase)}.Clean(ctx)
	}
	_ = d.revisions.Trim(ctx, next)
	d.slot.wanted = false
	return nil
}
