package apply

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/store/progress"
)

// Delete deletes that very object, unless a GitOps tool manages it.
func (s *Session) Delete(ctx context.Context, live *object.Live) error {
	return s.DeleteWith(ctx, live, metav1.DeletePropagationBackground)
}

// deleteToReplace leaves the dependents that the new object can take over. Those of a custom resource may be claims, or may own some.
func (s *Session) deleteToReplace(ctx context.Context, step plan.Step) error {
	if step.KeepsPods || s.Client.APIs().Custom(step.Live.ID) {
		return s.DeleteWith(ctx, step.Live, metav1.DeletePropagationOrphan)
	}
	return s.Delete(ctx, step.Live)
}

// DeleteWith is Delete with a policy for the object's dependents. A StatefulSet's claims go with it only in an uninstall.
func (s *Session) DeleteWith(ctx context.Context, live *object.Live, policy metav1.DeletionPropagation) error {
	if s.Suspended() || s.LeftAlone(live.ObjectRef) {
		return errSuspended
	}
	if held := adoption.Held(ctx, s.View, live); held != nil {
		return held
	}
	if live.IsStatefulSet() && s.Log.State().Progress.Phase != progress.Deleting {
		if err := s.retainClaims(ctx, live); err != nil {
			return err
		}
	}
	if err := s.Client.Delete(ctx, live.ID, live.UID, policy); err != nil {
		return s.failed(mask.Masker{}, "delete", live.ID, err)
	}
	s.Deleted(live)
	return nil
}

// retainClaims keeps the garbage collector from deleting a StatefulSet's claims with it, as whenDeleted: Delete has it do.
// Changing that policy is not enough, since the controller then releases only the claims that have a pod.
func (s *Session) retainClaims(ctx context.Context, set *object.Live) error {
	tree := set.Tree()
	if len(field.At[[]any](tree, "spec", "volumeClaimTemplates")) == 0 {
		return nil
	}
	// Until the controller has seen the new policy, it would make the StatefulSet the claims' owner again.
	seen := field.At[int64](tree, "status", "observedGeneration") == set.Generation
	if field.At[string](tree, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" {
		retain := field.Edit{Op: "replace", Path: "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted", Value: "Retain"}
		patched, err := s.Client.Patch(ctx, set, []field.Edit{retain})
		if err != nil {
			return s.failed(mask.Masker{}, "keep the claims of", set.ID, err)
		}
		s.Saw(set.ID, patched)
		seen = false
	}
	if !seen {
		return problem.New(problem.Transient, problem.Retrying, "waiting for the controller of %s to let go of its claims", set)
	}
	kind := object.Core("PersistentVolumeClaim", set.Namespace, "")
	claims, err := s.Client.List(ctx, kind, "")
	if err != nil {
		return problem.ReadFailed("cannot list the claims of %s: %s", set, mask.Masker{}.Error(kind.ObjectRef, err))
	}
	for _, claim := range claims {
		owners := field.At[[]any](claim.Tree(), "metadata", "ownerReferences")
		i := slices.IndexFunc(owners, func(owner any) bool { return field.At[string](owner, "uid") == set.UID })
		if i < 0 {
			continue
		}
		if _, err := s.Client.Patch(ctx, claim, []field.Edit{{Op: "remove", Path: fmt.Sprint("/metadata/ownerReferences/", i)}}); err != nil {
			return s.failed(mask.Masker{}, "keep", claim.ID, err)
		}
	}
	return nil
}
