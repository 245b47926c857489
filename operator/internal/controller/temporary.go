package controller

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// ensureTemporary returns a temporary object, and creates it if it is missing. Its owner is the Addon, unless it has a controller.
func ensureTemporary(ctx context.Context, s scope, manifest object.Manifest, controller *object.Live) (*object.Live, error) {
	live, err := s.session.Find(ctx, manifest.ID, false)
	if live != nil || err != nil {
		return live, err
	}
	owner := field.Tree{"apiVersion": v1.GroupVersion.String(), "kind": "Addon", "name": s.addon.Name, "uid": string(s.addon.UID)}
	if c := controller; c != nil {
		owner = field.Tree{"apiVersion": c.APIVersion, "kind": c.Kind, "name": c.Name, "uid": c.UID, "controller": true}
	}
	body := manifest.Body(s.addon.Name)
	field.Set(body, field.Named("metadata", "ownerReferences"), []any{owner})
	s.session.Log.Sync(ctx)
	var masker mask.Masker
	if s.head != nil { // A probe may come before an adoption's first revision.
		masker = s.head.Mask()
	}
	if live, err = s.session.Put(ctx, masker, manifest.ID, body, nil); live == nil && err == nil {
		return s.session.Find(ctx, manifest.ID, false) // An earlier try has made it.
	}
	return live, err
}

// deleteTemporary deletes those of some trial objects that the watches show, last first. One that they show later wakes the addon.
// These objects are Ballast's own, so they go even while the addon is suspended.
func deleteTemporary(ctx context.Context, view *cache.View, ids []object.ID) (failed error) {
	for _, id := range slices.Backward(ids) {
		seen := view.Look(ctx, id)
		if seen.Presence != object.Present || seen.Object.Deleting || seen.Object.Addon != view.Addon.Name {
			continue
		}
		if err := view.Client.Delete(ctx, id, seen.Object.UID, metav1.DeletePropagationBackground); err != nil {
			failed = errors.Join(failed, problem.Request(mask.Masker{}, "delete", id.ObjectRef, err))
			continue
		}
		view.Deleted(seen.Object)
	}
	return failed
}
