package controller

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// An object moves between Addons when one drops it and another adopts it. The one that drops it looks at the other's draft
// before it prunes, and the other tries again as soon as the object is free.

// published is what an addon's last reconcile shows to the others.
type published struct {
	// version is that of the spec and its sources, and resolved is set if those could be read and merged.
	version  string
	resolved bool
	// uid tells the Addon from an earlier one of its name.
	uid   types.UID
	draft *draft
	// earlier is what the draft before rendered for this version. It stands in while a refused draft is made again.
	earlier *rollout.Revision
}

// rendered returns nil if there is no draft, or none has been rendered yet.
func (p published) rendered() *rollout.Revision {
	if p.draft != nil && p.draft.isBuilt() && p.draft.Draft != nil {
		return &p.draft.Revision
	}
	return p.earlier
}

// complete reports whether the draft and the newest revision, between them, have every object that the spec asks for.
func (p published) complete() bool {
	switch {
	case !p.resolved:
		return false
	case p.draft == nil, !p.draft.key.source.ReadsSpec(), p.rendered() != nil:
		return true
	}
	return p.draft.isBuilt() && p.draft.err == nil
}

func (c *Controller) publishedBy(name string) published {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.memory[name]; m != nil {
		return m.published
	}
	return published{}
}

func (r *reconciliation) publish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := published{uid: r.Addon.UID, version: r.memory.spec.version, resolved: r.Spec.Problem == nil, draft: r.memory.draft}
	if last := r.memory.published; next.draft != nil && last.version == next.version {
		next.earlier = last.rendered()
	}
	r.memory.published = next
}

func (c *Controller) othersThan(name string) revision.Others {
	return revision.Others{
		Store: c.revisions, Self: name, Get: c.addons.peek, List: c.addons.table.Values,
		Draft: func(name string) *rollout.Revision { return c.publishedBy(name).rendered() },
	}
}

// awaitAdopters names the first Addon, by name, that may adopt objects and has yet to show which.
func (r *reconciliation) awaitAdopters(ctx context.Context) (result rollout.Result) {
	if !r.addons.table.Current(ctx) {
		return failure(problem.ReadFailed("cannot tell whether another Addon adopts what this one would delete: the watch of Addons is broken"))
	}
	var unknown []string
	for _, addon := range r.addons.table.Values() {
		adopts := addon.Spec.Adopt && addon.Name != r.Addon.Name && addon.DeletionTimestamp == nil
		if adopts && !r.hasPublished(ctx, addon) {
			unknown = append(unknown, addon.Name)
		}
	}
	if unknown != nil {
		result.Wait = rollout.Wait{Reason: rollout.ForAdopters, Detail: slices.Min(unknown)}
	}
	return result
}

// hasPublished reports whether an Addon has shown all that its spec and its sources, as they are now, ask for.
func (r *reconciliation) hasPublished(ctx context.Context, addon *v1.Addon) bool {
	p := r.publishedBy(addon.Name)
	if p.uid != addon.UID || !p.complete() {
		return false
	}
	sources, err := build.ReadSources(ctx, r.cache.View(addon))
	return err == nil && sources.Version(addon) == p.version
}

// freed reports whether an Addon has let go of an object that a draft was refused for.
func (r *reconciliation) freed(refusal *problem.Problem) bool {
	return slices.ContainsFunc(refusal.Holds, func(h problem.Hold) bool {
		return h.Addon != "" && r.session.Others.Holding(h.Addon, h.Object) != plan.Held
	})
}
