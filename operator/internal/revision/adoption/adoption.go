// Package adoption finds out what a former installer left, for an addon to take over.
package adoption

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// Found is what was there before an addon's first revision.
type Found struct {
	// Running is false if the only objects found are ones that an uninstall leaves behind. The addon then needs its install hooks.
	Running bool
	// Objects are a Helm release's stored manifest, and for the rest the live objects.
	Objects   []object.Manifest
	Selectors []rollout.Selector
	// Chart and HelmRevision are set if there is a Helm release, and HelmStorage if its records are outside the addon's namespace.
	Chart        v1.ChartStatus
	HelmRevision int64
	HelmStorage  string

	live map[v1.ObjectRef]*object.Live
}

// Find looks for the rendered objects and those that spec.replaces lists.
func Find(ctx context.Context, s *cache.View, rendered []object.Manifest) (*Found, error) {
	f := &Found{live: map[v1.ObjectRef]*object.Live{}}
	var ids []object.ID
	if s.Addon.Spec.Adopt {
		if err := f.findRelease(ctx, s, rendered); err != nil {
			return nil, err
		}
		for _, ref := range s.Addon.Spec.Replaces {
			ids = append(ids, object.ID{ObjectRef: ref})
		}
	}
	for _, manifest := range slices.Concat(rendered, f.Objects) {
		s.Cache.Expect(manifest.ID)
		ids = append(ids, manifest.ID)
	}
	f.Running = f.HelmRevision > 0
	var wanted []*object.Live
	for _, id := range ids {
		if !s.Client.APIs().Serves(id) && object.Defined(f.missing(rendered), id) {
			continue // it cannot be older than its CRD, which comes first and was not found
		}
		live, err := f.find(ctx, s, id)
		if err != nil {
			return nil, err
		}
		if live == nil {
			continue
		}
		if !live.Kept && !live.Deleting {
			f.Running = true
		}
		// A CRD from the crds folder need not be adopted to be used.
		shared := slices.ContainsFunc(rendered, func(m object.Manifest) bool { return m.Early && m.ObjectRef == id.ObjectRef })
		if shared {
			f.Objects[object.Index(f.Objects, id.ObjectRef)].Early = true
		} else {
			wanted = append(wanted, live)
		}
	}
	if err := refuseHeld(ctx, s, wanted); err != nil {
		return nil, err
	}
	return f, nil
}

// refuseHeld names all of the objects that a GitOps tool manages.
func refuseHeld(ctx context.Context, s *cache.View, objects []*object.Live) error {
	var holds []problem.Hold
	for _, live := range objects {
		gone, err := GoneHolders(ctx, s, live)
		if err != nil {
			return err
		}
		if held := ownership.Held(live, gone...); held != nil {
			holds = append(holds, held.Holds...)
		}
	}
	if holds != nil {
		return problem.Held(holds...)
	}
	return nil
}

// FindAdded looks for the objects that an upgrade adds.
func FindAdded(ctx context.Context, s *cache.View, rendered []object.Manifest, head *rollout.Revision) (*Found, error) {
	f := &Found{live: map[v1.ObjectRef]*object.Live{}}
	for _, manifest := range rendered {
		if head.Has(manifest.ObjectRef) || !s.Client.APIs().Serves(manifest.ID) {
			continue
		}
		if _, err := f.find(ctx, s, manifest.ID); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Masked reports whether an object has been a masked addon's, and so may hold a secret.
func (f *Found) Masked() bool { return slices.ContainsFunc(f.Current(), mask.Marked) }

// missing lists the manifests whose objects have not been found so far.
func (f *Found) missing(manifests []object.Manifest) []object.Manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m object.Manifest) bool { return f.live[m.ObjectRef] != nil })
}

func (f *Found) find(ctx context.Context, s *cache.View, id object.ID) (*object.Live, error) {
	id, served, err := s.Client.APIs().Resolve(id)
	if !served || f.live[id.ObjectRef] != nil {
		return nil, err
	}
	live, err := s.Find(ctx, id, s.Addon.Spec.Adopt)
	if live == nil {
		return nil, err
	}
	if live.Addon != s.Addon.Name && !s.Addon.Spec.Adopt {
		return nil, nil
	}
	tree := live.Tree()
	f.live[id.ObjectRef] = live
	if selector := field.At[field.Tree](tree, "spec", "selector"); selector != nil && id.Group == "apps" {
		f.Selectors = append(f.Selectors, rollout.Selector{Object: id.ObjectRef, Selector: selector})
	}
	if object.Index(f.Objects, id.ObjectRef) < 0 {
		f.Objects = append(f.Objects, object.Manifest{ID: id}.With(declared(tree)))
	}
	return live, nil
}

// serverSet lists the fields that servers and tools set, and that do not belong in a manifest.
var serverSet = []field.Path{
	field.Named("status"), field.Named("metadata", "labels", v1.AddonLabel),
	field.Named("metadata", "annotations", corev1.LastAppliedConfigAnnotation),
	field.Named("metadata", "annotations", "deployment.kubernetes.io/revision"),
}

// declared reduces a live object to what installers and people have set in it.
func declared(tree field.Tree) field.Tree {
	meta := field.At[field.Tree](tree, "metadata")
	kept := fieldpath.NewSet(field.Named("apiVersion"), field.Named("kind"), field.Named("metadata", "name"), field.Named("metadata", "namespace"))
	owners := field.OwnersOf(tree)
	kept = kept.Union(owners.Fields(func(o field.Owner) bool { return o.Subresource != "status" && o.Manager != "kube-controller-manager" }))
	if len(owners) == 0 {
		tree["metadata"] = field.Tree{
			"name": meta["name"], "namespace": meta["namespace"], "labels": meta["labels"], "annotations": meta["annotations"],
		}
	} else {
		tree = field.Extract(tree, kept)
	}
	for _, path := range serverSet {
		field.Remove(tree, path)
	}
	for key, value := range field.At[field.Tree](tree, "metadata") {
		if value == nil {
			field.Remove(tree, field.Named("metadata", key))
		}
	}
	return tree
}

// Current returns the objects as the server has them, which a Helm release's manifest may no longer say.
func (f *Found) Current() (objects []object.Manifest) {
	for _, manifest := range f.Objects {
		if live := f.live[manifest.ObjectRef]; live != nil {
			objects = append(objects, object.Manifest{ID: live.ID, JSON: live.JSON})
		}
	}
	return objects
}

// Leftovers lists what was found and has no place in a render.
func (f *Found) Leftovers(render *rollout.Render) (leftovers []rollout.Leftover) {
	for _, manifest := range f.Objects {
		if live := f.live[manifest.ObjectRef]; live != nil && !render.Has(manifest.ObjectRef) {
			leftovers = append(leftovers, rollout.Leftover{ID: live.ID, UID: live.UID, Keep: manifest.Kept()})
		}
	}
	return leftovers
}
