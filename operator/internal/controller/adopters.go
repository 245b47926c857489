package controller

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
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
	// refused is set if the draft was to start, and could not.
	refused bool
}

// rendered returns nil if there is no draft, or none has been rendered yet.
func (p published) rendered() *rollout.Revision {
	if p.draft != nil && p.draft.isBuilt() && p.draft.Draft != nil {
		return &p.draft.Revision
	}
	return p.earlier
}

// isRendering is also true of an addon that has not been reconciled yet.
func (p published) isRendering() bool {
	if p.draft == nil {
		return p.uid == ""
	}
	return !p.draft.isBuilt()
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

// draftBoard is where addons, which are reconciled side by side, see each other's drafts.
type draftBoard struct {
	addons *addonCache
	cache  *cache.Cache

	mu      sync.Mutex
	byAddon map[string]published
}

func (b *draftBoard) of(name string) published {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byAddon[name]
}

// publish also wakes the addons that may have left an object to a draft that is now gone. No watch tells them of that.
func (b *draftBoard) publish(addon *v1.Addon, next published) {
	last := b.swap(addon, next)
	isFirst := last.uid == ""
	draftHasGone := last.draft != nil && next.draft == nil
	if isFirst || draftHasGone {
		b.addons.wakeHeld(addon.Name)
	}
}

func (b *draftBoard) swap(addon *v1.Addon, next published) (last published) {
	b.mu.Lock()
	defer b.mu.Unlock()
	next.uid = addon.UID
	next.refused = next.draft != nil && next.draft.refusal != nil
	last = b.byAddon[addon.Name]
	if next.draft != nil && last.version == next.version {
		next.earlier = last.rendered()
	}
	b.byAddon[addon.Name] = next
	return last
}

func (b *draftBoard) withdraw(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.byAddon, name)
}

func (c *Controller) othersThan(name string) revision.Others {
	return revision.Others{
		Store: c.revisions, Self: name, Get: c.addons.peek, List: c.addons.table.Values,
		Draft:     func(name string) *rollout.Revision { return c.board.of(name).rendered() },
		Rendering: func(name string) bool { return c.board.of(name).isRendering() },
	}
}

// awaitAdopters names the first Addon, by name, that may adopt objects and has yet to show which.
func (b *draftBoard) awaitAdopters(ctx context.Context, self string) (result rollout.Obstacle) {
	if !b.addons.table.Current(ctx) {
		return failure(problem.ReadFailed("cannot tell whether another Addon adopts what this one would delete: the watch of Addons is broken"))
	}
	var unknown []string
	for _, addon := range b.addons.table.Values() {
		adopts := addon.Spec.Adopt && addon.Name != self && addon.DeletionTimestamp == nil
		if adopts && !b.hasPublished(ctx, addon) {
			unknown = append(unknown, addon.Name)
		}
	}
	if unknown != nil {
		result.Wait = rollout.Wait{Reason: rollout.ForAdopters, Detail: slices.Min(unknown)}
	}
	return result
}

// hasPublished reports whether an Addon has shown all that its spec and its sources, as they are now, ask for.
func (b *draftBoard) hasPublished(ctx context.Context, addon *v1.Addon) bool {
	p := b.of(addon.Name)
	if p.uid != addon.UID || !p.complete() {
		return false
	}
	view := b.cache.View(addon)
	sources, err := build.ReadSources(ctx, view)
	return err == nil && sources.Version(addon, view.Client.APIs().Cluster.Version) == p.version
}

// awaitsHandOver reports whether an adopter's draft was refused, and has an object that the holder still has but its own draft lacks.
// A CRD from the crds folder is shared, so it holds nobody up.
func (b *draftBoard) awaitsHandOver(ctx context.Context, adopter, holder *v1.Addon) bool {
	adoption := b.of(adopter.Name)
	wanted, kept := adoption.rendered(), b.of(holder.Name).rendered()
	if !adoption.refused || wanted == nil || kept == nil {
		return false
	}
	if !b.hasPublished(ctx, adopter) || !b.hasPublished(ctx, holder) {
		return false
	}
	view := b.cache.View(holder)
	return slices.ContainsFunc(wanted.Objects, func(m object.Manifest) bool {
		if m.Early || kept.Has(m.ObjectRef) {
			return false
		}
		seen := view.Look(ctx, m.ID)
		return seen.Presence == object.Present && seen.Object.Addon == holder.Name
	})
}
