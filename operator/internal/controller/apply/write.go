package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

var errSuspended = errors.New("the addon has been suspended")

// send makes a step's requests. It also reports whether it has put an item back, which a later failure does not undo.
// A create has had no dry run, so its unknown fields are set here.
func (s *Session) send(ctx context.Context, rev *rollout.Revision, step *plan.Step) (live *object.Live, unblocked bool, err error) {
	if s.Suspended() {
		return nil, false, errSuspended
	}
	if step.Action == plan.Create {
		live, err = s.create(ctx, rev, step)
		return live, false, err
	}
	body := step.Body()
	var edits []field.Edit
	for _, replacement := range step.Unblock {
		edits = append(edits, field.Edit{Op: "replace", Path: replacement.Pointer, Value: replacement.To})
		// The server fills an emptied map with its schema's defaults. If Ballast owned those, the apply would leave a null again.
		if to, isMap := replacement.To.(field.Tree); isMap && len(to) == 0 {
			step.Claim.Yielded = append(slices.Clip(step.Claim.Yielded), replacement.Path)
		}
	}
	live = step.Live
	if edits != nil {
		if live, err = s.Client.Patch(ctx, live, edits); err != nil {
			return nil, false, err
		}
	}
	live, err = s.update(ctx, step, body, live)
	// An apply that takes the last item out of a custom resource's list drops the list, and a parent that has nothing else. Another adds them.
	if err == nil && s.Client.APIs().Custom(live.ID) && field.LacksEmpty(live.Tree(), body) {
		live, err = s.update(ctx, step, body, live)
	}
	return live, edits != nil, err
}

// update puts the fields in the right hands, and applies. Each request rests on the version that
// the one before left. A controller answers a change at once with a status, which alters no decision.
func (s *Session) update(ctx context.Context, step *plan.Step, body field.Tree, live *object.Live) (*object.Live, error) {
	for round := 0; ; round++ {
		entries, err := step.Claim.Rewrite(live, body)
		var next *object.Live
		if len(entries) > 0 {
			if next, err = s.Client.Patch(ctx, live, []field.Edit{{Op: "add", Path: "/metadata/managedFields", Value: entries}}); err == nil {
				live = next
			}
		}
		if err == nil {
			if live != step.Live {
				field.Set(body, object.ResourceVersion, live.ResourceVersion)
			}
			next, _, err = s.sendKnown(ctx, s.Client.Apply, step.Manifest.ID, body)
		}
		if !apierrors.IsConflict(err) || live == step.Live || round == rounds {
			return next, err
		}
		fresh, _ := s.Client.Get(ctx, live.ID) // without it, the conflict stands
		if fresh == nil || !fresh.Alike(live) {
			return nil, err
		}
		live = fresh
	}
}

// Put applies an object that is not planned for: over the one that was seen, or else only if there is none.
// It returns nil if that is no longer so.
func (s *Session) Put(ctx context.Context, masker mask.Masker, id object.ID, body field.Tree, seen *object.Live) (*object.Live, error) {
	if s.Suspended() {
		return nil, errSuspended
	}
	field.Set(body, object.ResourceVersion, plan.OnlyIfAbsent)
	if seen != nil {
		field.Set(body, object.ResourceVersion, seen.ResourceVersion)
		plan.KeepAdmitted(body, seen)
	}
	live, _, err := s.sendKnown(ctx, s.Client.Apply, id, body)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		_, err := s.Read(ctx, id)
		return nil, err
	}
	if err != nil {
		return nil, s.failed(masker, "apply", id, err)
	}
	s.Saw(id, live)
	return live, nil
}

// failed describes a write that did not succeed, as far as is known.
func (s *Session) failed(masker mask.Masker, verb string, id object.ID, err error) *problem.Problem {
	failure := problem.Request(masker, verb, id.ObjectRef, err)
	s.Unconfirmed = s.Unconfirmed || failure.Unanswered
	return failure
}

// EnsureNamespace makes the release's namespace if it is missing. It gets no label: other addons may share it.
// By owning an annotation of it, Ballast knows it again if a chart has that Namespace.
func (s *Session) EnsureNamespace(ctx context.Context, name string) error {
	if s.Cache.HasNamespace(name) {
		return nil
	}
	id := object.Core("Namespace", "", name)
	s.Intend(ctx, "create", []object.ID{id})
	metadata := field.Tree{"name": name, "annotations": field.Tree{"ballast.sh/created-for": s.Addon.Name}}
	live, err := s.Put(ctx, mask.Masker{}, id, field.Tree{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, nil)
	if live != nil {
		s.Log.Append(store.Event{
			Type: store.Applied, Object: store.Object(id.ObjectRef), Message: fmt.Sprintf("Created %s.", id),
			Cause: "spec.namespace was missing.", Memo: store.Memo{Created: true},
		})
	}
	return err
}
