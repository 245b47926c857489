package apply

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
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
	if live == nil || live.Kept || live.HookRun() != "" {
		return nil, err
	}
	found := live.Addon == "" && live.UID == leftover.UID
	if live.Addon != s.Addon.Name && !found || ownership.Held(live) != nil || len(s.Others.Copies(id)) > 0 {
		return nil, nil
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

// Prune deletes leftovers, last first, and returns those that are still there.
func (s *Session) Prune(ctx context.Context, leftovers []rollout.Leftover, spared []object.Manifest, cause string) ([]*object.Live, error) {
	var pruned []*object.Live
	var ids []object.ID
	for _, leftover := range slices.Backward(leftovers) {
		live, err := s.ShouldPrune(ctx, leftover, spared)
		switch {
		case err != nil:
			return nil, err
		case live == nil:
			s.release(leftover)
		case !live.Deleting:
			ids = append(ids, live.ID)
			fallthrough
		default:
			pruned = append(pruned, live)
		}
	}
	if ids != nil {
		s.Intend(ctx, "delete", ids)
	}
	var remaining []*object.Live
	for _, live := range pruned {
		after, err := s.prune(ctx, live, cause)
		if err != nil {
			return nil, err
		}
		if after != nil {
			remaining = append(remaining, after)
		}
	}
	return remaining, nil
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
func (s *Session) RetireHelm(ctx context.Context) error {
	secrets, err := adoption.HelmRecords(ctx, s.View)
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
