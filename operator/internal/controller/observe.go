package controller

import (
	"context"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// observe gathers the facts that every decision needs. None of it costs a request while the watches are whole.
func (c *Controller) observe(ctx context.Context, addon *v1.Addon) *reconciliation {
	r := &reconciliation{
		Controller: c, memory: c.memoryOf(addon.Name, addon.UID), log: openLog(c.Log, addon),
		watches: &watcher{cache: c.cache, addon: addon.Name},
	}
	r.probes = &probeRunner{Prober: c.Prober, services: c.probeServices, watches: r.watches}
	apis := c.Client.APIs()
	r.facts = rollout.Facts{
		Now: c.Clock.Now(), Addon: addon, Timers: r.memory.timers,
		Server: rollout.Server{
			Version: apis.Cluster.Version, APIs: apis.Digest, LastUnreachable: c.cache.LastUnreachable(),
			Discovering: c.cache.Discovering() && !r.memory.drafts.hasBegun(),
		},
	}
	r.facts.OtherHasTurn = len(addon.Status.Checks) > 0 && c.turns.heldByAnother(addon.Name)
	r.session = &apply.Session{
		View: c.cache.View(addon), Now: c.Clock.Now, Log: r.log, Others: c.othersThan(addon.Name), Revisions: c.revisions,
		LeftAlone: func(ref v1.ObjectRef) bool {
			return r.facts.Addon.Suspended() || suspension.Of(r.facts.Addon, r.facts.Now).Has(ref)
		},
		Suspended: func() bool {
			latest := c.addons.peek(addon.Name)
			return latest == nil || latest.Suspended()
		},
	}
	cluster := c.revisions.Recall(addon)
	r.log.Append(rollout.Resume(r.log.State(), cluster, r.facts.Now)...)
	r.facts.TakeFrom(r.log.State())
	r.observeHead(max(cluster.Newest, r.facts.State.Revision))
	r.follow()
	r.observeSpec(ctx)
	r.facts.Dependencies = c.dependenciesOf(ctx, addon, apis.Cluster.Version)
	return r
}

// refresh brings up to date the facts that change in the course of a reconcile.
func (r *reconciliation) refresh(ctx context.Context) {
	r.facts.Now = r.Clock.Now()
	r.facts.TakeFrom(r.log.State())
	if r.facts.Health == nil && rollout.NeedsHealth(r.facts) {
		r.facts.Health = r.healthReader().read(ctx, r.facts.Head.Objects)
	}
}

func (r *reconciliation) observeHead(number int64) {
	if number == 0 {
		return
	}
	head, err := r.revisions.Get(r.facts.Addon.Name, number)
	if known := r.memory.head; err != nil && known != nil && known.Number == number && number == r.facts.State.Revision {
		head = known // It is still good for repairs.
	}
	r.facts.Lost = err
	r.setHead(head)
}

func (r *reconciliation) setHead(head *rollout.Revision) {
	r.memory.head = head
	r.facts.Head = head
	r.facts.Health = nil
	if head != nil {
		r.facts.Checks = head.Checks(&r.facts.Addon.Spec)
	}
}

// follow watches by name what has no label.
func (r *reconciliation) follow() {
	r.cache.Follow(r.facts.Addon.Name, slices.Concat(build.SourceIDs(r.facts.Addon), r.memory.unlabelled))
}

// followUnlabelled also watches those of a revision's objects that a repair has found without their label.
func (r *reconciliation) followUnlabelled(repaired *rollout.Revision) {
	if repaired != nil {
		r.memory.unlabelled = r.session.Unlabelled(repaired.Objects)
		r.follow()
	}
}

func (r *reconciliation) observeSpec(ctx context.Context) {
	addon, last := r.facts.Addon, r.memory.spec
	var err error
	if r.sources, err = build.ReadSources(ctx, r.session.View); err != nil {
		r.memory.spec = resolvedSpec{err: err, rules: last.rules}
	} else {
		r.memory.spec = resolve(addon, r.sources, r.facts.Server.Version, last, r.facts.Now)
	}
	spec := r.memory.spec
	if spec.version != last.version {
		clear(r.memory.health.judged)
	}
	r.session.Ignore, err = build.Validate(addon, r.facts.Head)
	r.facts.Spec = rollout.Spec{
		Digests: spec.digests, Since: spec.since, Problem: failure(spec.err).Problem, Invalid: failure(err).Problem,
		BadDependency: build.CheckDependencies(addon, r.addons.peek),
		Reported:      r.sources != nil && status.Describes(addon, r.sources.Status(addon)),
	}
	if spec.err == nil {
		r.facts.Spec.Inputs = spec.Inputs
		r.facts.Spec.Policy = spec.Policy
		r.facts.Spec.Windows = spec.Windows
		r.facts.Spec.FollowsKubernetes = len(addon.Spec.Kubernetes) > 0
	}
}
