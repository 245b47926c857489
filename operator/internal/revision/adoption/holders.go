package adoption

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// Held refuses an object that a GitOps tool manages, or may manage, and is nil for any other.
func Held(ctx context.Context, s *cache.View, live *object.Live) *problem.Problem {
	gone, err := GoneHolders(ctx, s, live)
	if err != nil {
		return problem.Of(err)
	}
	return ownership.Held(live, gone...)
}

// GoneHolders lists the HelmRelease and the Kustomization that an object's labels name, and that no longer exist.
// Without spec.adopt it finds none, since Flux can manage this cluster from another.
func GoneHolders(ctx context.Context, s *cache.View, live *object.Live) (gone []v1.ObjectRef, err error) {
	if !s.Addon.Spec.Adopt {
		return nil, nil
	}
	for _, holder := range ownership.FluxHolders(live.Tree()) {
		found, err := Exists(ctx, s.Client, holder)
		if err != nil {
			return nil, err
		}
		if !found {
			gone = append(gone, holder.ObjectRef)
		}
	}
	return gone, nil
}

// Exists reports whether the server has an object, in whichever version it serves. One whose CRD has been removed does not exist.
func Exists(ctx context.Context, client *kube.Client, id object.ID) (bool, error) {
	id, served, err := client.APIs().Resolve(id)
	if !served {
		return false, err
	}
	data, err := client.Raw(ctx, id)
	if err != nil {
		return false, problem.Read(id.ObjectRef, err)
	}
	return data != nil, nil
}
