package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

const (
	orphaned    = "Its objects stay as they are."
	uninstalled = "spec.deletionPolicy is Delete, so its objects were deleted too."
)

func deletion(name, cause string) store.Event {
	return store.Event{Addon: name, Type: store.Deleted, Message: "The Addon was deleted.", Cause: cause}
}

// forget drops the revisions and the memory of an Addon that a direct read confirms to be gone.
func (r *reconciler) forget(ctx context.Context, name string, err error) reconcile.Result {
	state := r.Log.State(name)
	if err == nil && (state.UID != "" || r.shelf.Has(name)) {
		var addon *v1.Addon
		if addon, err = r.addons.read(ctx, name); addon != nil {
			return reconcile.Result{RequeueAfter: firstRetry}
		}
		if err == nil {
			err = r.shelf.Clear(ctx, name)
		}
	}
	if err != nil {
		if !r.client.APIs().Serves(addonID(name)) {
			r.cache.Rediscover()
		}
		return reconcile.Result{RequeueAfter: firstLasting}
	}
	if state.UID != "" {
		cause := orphaned
		if state.Progress.Phase == string(revision.Deleting) && len(state.Records) == 0 {
			cause = uninstalled
		}
		event := deletion(name, cause)
		event.Revision = state.Progress.Revision
		r.Log.Append(event)
	}
	r.dropScratch(name)
	r.cache.Follow(name, nil)
	return reconcile.Result{}
}
