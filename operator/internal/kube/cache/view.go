package cache

import (
	"cmp"
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube"
)

// View is the cluster as one reconcile of one addon sees it. What it has seen of an object stays until it reads or writes that again.
type View struct {
	Client *kube.Client
	Cache  *Cache
	Addon  *v1.Addon
	// Unwatched is the first kind that was looked at while its watch was broken, if any.
	Unwatched string

	seen map[object.ID]*object.Observation
}

// View returns a new view, for one goroutine.
func (c *Cache) View(addon *v1.Addon) *View {
	return &View{Client: c.client, Cache: c, Addon: addon, seen: map[object.ID]*object.Observation{}}
}

// Look returns what is known of an object without asking the server. It returns the same pointer until that changes.
func (v *View) Look(ctx context.Context, id object.ID) *object.Observation {
	if v.seen[id] == nil {
		seen := v.Cache.look(ctx, v.Addon.Name, id)
		if seen.Presence == object.NotCached && id.Namespace != "" && !v.Cache.HasNamespace(id.Namespace) {
			seen.Presence = object.Absent
		}
		v.seen[id] = &seen
		if seen.WatchBroken {
			v.Unwatched = cmp.Or(v.Unwatched, id.Kind)
		}
	}
	return v.seen[id]
}

// Saw takes in the server's answer about an object, which is nil if it is absent.
func (v *View) Saw(id object.ID, live *object.Live) {
	seen := &object.Observation{Presence: object.Present, Object: v.Cache.saw(v.Addon.Name, id, live)}
	if live == nil {
		seen.Presence = object.Absent
		if v.seen[id] != nil {
			seen.Object = v.seen[id].Object
		}
	}
	v.seen[id] = seen
}

// Deleted notes that an object was asked to go. A finalizer may hold it, so it has to be read again.
func (v *View) Deleted(live *object.Live) {
	v.seen[live.ID] = &object.Observation{Presence: object.Unknown, Object: live}
}

// Read asks the server for an object, which is nil if it is absent.
func (v *View) Read(ctx context.Context, id object.ID) (*object.Live, error) {
	live, err := v.Client.Get(ctx, id)
	if err != nil {
		return nil, problem.Read(id.ObjectRef, err)
	}
	v.Saw(id, live)
	if live == nil {
		return nil, nil
	}
	return v.seen[id].Object, nil
}

// Find returns an object that has an addon's label, or any object if thorough. It reads only if it must.
func (v *View) Find(ctx context.Context, id object.ID, thorough bool) (*object.Live, error) {
	switch seen := v.Look(ctx, id); {
	case seen.Presence == object.Present:
		return seen.Object, nil
	case seen.Presence == object.Unknown, seen.Presence == object.NotCached && thorough:
		return v.Read(ctx, id)
	}
	return nil, nil
}

// Unlabelled lists the objects seen in this view that a watch by label would miss.
func (v *View) Unlabelled(manifests []object.Manifest) (ids []object.ID) {
	for _, manifest := range manifests {
		if seen := v.seen[manifest.ID]; seen != nil && seen.Presence == object.Present && seen.Object.Addon != v.Addon.Name {
			ids = append(ids, manifest.ID)
		}
	}
	return ids
}
