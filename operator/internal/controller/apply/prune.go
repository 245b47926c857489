package apply

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/removal"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/store"
)

// ShouldPrune returns the live object if pruning a leftover would delete it. That takes both a place in
// a stored revision and this addon's label, or the UID that an adoption found.
// What has become a hook stays, and so does what someone else manages or is about to adopt.
func (s *Session) ShouldPrune(ctx context.Context, leftover rollout.Leftover, spared []object.Manifest) (*object.Live, error) {
	if leftover.Keep {
		return nil, nil
	}
	id, served, err := s.Client.APIs().Resolve(leftover.ID)
	if !served {
		return nil, err
	}
	live, err := s.Find(ctx, id, leftover.UID != "")
	if live == nil || live.Kept || leftover.IsNowHook(live) {
		return nil, err
	}
	found := live.Addon == "" && live.UID == leftover.UID
	isOurs := live.Addon == s.Addon.Name || found
	if !isOurs || len(s.Others.Copies(id)) > 0 {
		return nil, nil
	}
	gone, err := adoption.GoneHolders(ctx, s.View, live)
	if err != nil || ownership.Held(live, gone...) != nil {
		return nil, err
	}
	// One object can be served under two groups.
	if slices.ContainsFunc(spared, func(m object.Manifest) bool {
		seen := s.Look(ctx, m.ID)
		return seen.Object != nil && seen.Object.UID == live.UID
	}) {
		return nil, nil
	}
	return live, nil
}

// Prune deletes leftovers in the order of removal, as far as that goes now. It returns those that the rest are waiting for.
func (s *Session) Prune(ctx context.Context, leftovers []rollout.Leftover, spared []object.Manifest, cause string) ([]*object.Live, error) {
	var pruned []*object.Live
	for _, leftover := range leftovers {
		live, err := s.ShouldPrune(ctx, leftover, spared)
		switch {
		case err != nil:
			return nil, err
		case live == nil:
			s.release(leftover)
		default:
			pruned = append(pruned, live)
		}
	}
	return s.remove(ctx, pruned, cause)
}

// remove deletes one stage after another, until one has objects that are still there. It returns those.
func (s *Session) remove(ctx context.Context, objects []*object.Live, cause string) (remaining []*object.Live, err error) {
	for _, stage := range removal.Order(objects, s.Client.APIs().Custom) {
		s.intendToDelete(ctx, stage)
		for _, live := range stage {
			after, err := s.prune(ctx, live, cause)
			if err != nil {
				return nil, err
			}
			if after != nil {
				remaining = append(remaining, after)
			}
		}
		if remaining != nil {
			break
		}
	}
	return remaining, nil
}

func (s *Session) intendToDelete(ctx context.Context, objects []*object.Live) {
	var ids []object.ID
	for _, live := range objects {
		if !live.Deleting {
			ids = append(ids, live.ID)
		}
	}
	if ids != nil {
		s.Intend(ctx, "delete", ids)
	}
}

// prune reads the object back, since a finalizer may hold it.
func (s *Session) prune(ctx context.Context, live *object.Live, cause string) (*object.Live, error) {
	if live.Deleting {
		return live, nil
	}
	if err := s.Delete(ctx, live); err != nil {
		return nil, err
	}
	s.Log.Append(store.Event{Type: store.Pruned, Object: store.Object(live.ObjectRef), Message: fmt.Sprintf("Deleted %s.", live), Cause: cause})
	after, err := s.Read(ctx, live.ID)
	if after == nil || after.UID != live.UID {
		return nil, err
	}
	return after, nil
}

func (s *Session) release(leftover rollout.Leftover) {
	key, state := store.Object(leftover.ObjectRef), s.Log.State()
	if state.Record(key).Sent == "" && !slices.ContainsFunc(state.Yields, func(y store.Yield) bool { return y.Object == key }) {
		return
	}
	cause := "It is gone, marked to be kept, a hook now, someone else's, or about to be adopted."
	if leftover.Keep {
		cause = "CRDs, Namespaces, PVCs and objects with resource-policy keep are never deleted, nor does a rollback delete what was adopted."
	}
	s.Log.Append(store.Event{
		Type: store.Released, Object: key, Message: fmt.Sprintf("Let go of %s without deleting it.", leftover), Cause: cause,
	})
}

// RetireHelm deletes Helm's record of the release, so that helm uninstall cannot delete the addon.
func (s *Session) RetireHelm(ctx context.Context, storage string) error {
	secrets, err := adoption.HelmRecords(ctx, s.View, storage)
	for _, secret := range secrets {
		s.Intend(ctx, "delete", []object.ID{secret.ID})
		if err := s.Delete(ctx, secret); err != nil {
			return err
		}
		s.Log.Append(store.Event{
			Type: store.Pruned, Object: store.Object(secret.ObjectRef), Message: fmt.Sprintf("Deleted %s.", secret),
			Cause: "It is Helm's record of the release, with which helm uninstall could delete the addon.",
		})
	}
	return err
}
