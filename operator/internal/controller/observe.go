package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// resolvedSpec is an Addon's spec with its sources read, or why that failed.
type resolvedSpec struct {
	*build.ResolvedSpec

	// version changes with the spec and the sources. since is when this generation was first seen with these values.
	version    string
	generation int64
	since      time.Time
	digests    rollout.Digests
	rules      health.Rules
	err        error
}

// mayPass reports whether resolving failed for a cause that is not the spec's, such as a child process that did not start.
func (s resolvedSpec) mayPass() bool {
	return s.err != nil && problem.Of(s.err).Grade != problem.Terminal
}

// observe gathers the facts that every decision needs. None of it costs a request while the watches are whole.
func (c *Controller) observe(ctx context.Context, addon *v1.Addon) *reconciliation {
	r := &reconciliation{Controller: c, memory: c.memoryOf(addon.Name, addon.UID), log: openLog(c.Log, addon)}
	apis := c.Client.APIs()
	r.Facts = rollout.Facts{
		Now: c.Clock.Now(), Addon: addon, Results: map[rollout.Command]rollout.Result{}, Timers: r.memory.timers,
		Server: rollout.Server{Version: apis.Cluster.Version, APIs: apis.Digest, LastUnreachable: c.cache.LastUnreachable()},
	}
	r.session = &apply.Session{
		View: c.cache.View(addon), Now: c.Clock.Now, Log: r.log, Others: c.othersThan(addon.Name),
		LeftAlone: r.leftAlone,
		Suspended: func() bool {
			latest := c.addons.peek(addon.Name)
			return latest == nil || latest.Suspended()
		},
	}
	cluster := c.revisions.Recall(addon)
	r.log.Append(rollout.Resume(r.log.State(), cluster, r.Now)...)
	r.observeHead(max(cluster.Newest, r.state().Revision))
	if addon.DeletionTimestamp == nil {
		r.follow()
		r.observeSpec(ctx)
	}
	return r
}

func (r *reconciliation) observeHead(number int64) {
	if number == 0 {
		return
	}
	r.Head, r.Lost = r.revisions.Get(r.Addon.Name, number)
	if known := r.memory.head; r.Lost != nil && known != nil && known.Number == number && number == r.state().Revision {
		r.Head = known // It is still good for repairs.
	}
	r.setHead(r.Head)
}

func (r *reconciliation) setHead(head *rollout.Revision) {
	if r.Head, r.memory.head = head, head; head != nil {
		r.Checks = head.Checks(&r.Addon.Spec)
	}
}

// follow watches by name what has no label.
func (r *reconciliation) follow() {
	r.cache.Follow(r.Addon.Name, slices.Concat(build.SourceIDs(r.Addon), r.memory.unlabelled))
}

// observeSpec merges the values again only if the spec or a source has changed.
func (r *reconciliation) observeSpec(ctx context.Context) {
	spec := &r.memory.spec
	var err error
	if r.sources, err = build.ReadSources(ctx, r.session.View); err != nil {
		*spec = resolvedSpec{err: err, rules: spec.rules}
	} else if version := r.sources.Version(r.Addon); version != spec.version || spec.mayPass() {
		last := *spec
		if version != spec.version {
			*spec, r.memory.judged = resolvedSpec{version: version, generation: r.Addon.Generation, since: r.Now}, nil
			spec.rules, _ = health.Compile(r.Addon.Spec.HealthCheckExprs) // Resolve reports the faults.
		}
		if spec.ResolvedSpec, spec.err = build.Resolve(r.Addon, r.sources); spec.err == nil {
			spec.digests = spec.Digests()
		}
		// A source may have other keys that change all the time.
		if spec.err == nil && spec.generation == last.generation && maps.Equal(spec.digests, last.digests) {
			spec.since = last.since
		}
	}
	r.session.Ignore, err = build.Validate(r.Addon, r.Head)
	r.Spec = rollout.Spec{
		Digests: spec.digests, Since: spec.since, Problem: failure(spec.err).Problem, Invalid: failure(err).Problem,
		BadDependency: build.CheckDependencies(r.Addon, r.addons.peek),
		Reported:      r.sources != nil && status.Describes(r.Addon, r.sources.Status(r.Addon)),
	}
	if spec.err == nil {
		r.Spec.Inputs, r.Spec.Policy, r.Spec.Windows = spec.Inputs, spec.Policy, spec.Windows
	}
}
