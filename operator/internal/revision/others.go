package revision

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// Others says, from their revisions, which objects the Addons beside one have. It implements plan.Others.
type Others struct {
	Store *Store
	Self  string
	// Get returns nil for an Addon that does not exist.
	Get  func(name string) *v1.Addon
	List func() []*v1.Addon
	// Draft returns what an Addon has rendered and not stored yet, or nil.
	Draft func(name string) *rollout.Revision
	// Rendering, if set, reports whether that may be still to come.
	Rendering func(name string) bool
}

// IsRendering implements plan.Others.
func (o Others) IsRendering(addon string) bool {
	return o.Rendering != nil && o.Get(addon) != nil && o.Rendering(addon)
}

// Head returns an Addon's newest revision, or nil if it has none yet.
func (s *Store) Head(addon *v1.Addon) (*rollout.Revision, error) {
	if number := max(s.Recall(addon).Newest, addon.Status.Revision); number > 0 {
		return s.Get(addon.Name, number)
	}
	return nil, nil
}

// Holding goes by more than the label, which stays on what an Addon has dropped and not deleted.
func (o Others) Holding(name string, ref v1.ObjectRef) plan.Holding {
	addon := o.Get(name)
	if addon == nil {
		return plan.NotHeld
	}
	status := addon.Status
	head, _ := o.Store.Head(addon) // Without it, the label is believed.
	if head != nil && object.Index(head.All(), ref) < 0 {
		// Until the revision that drops it is healthy, a rollback may need it.
		healthy := status.Revision == head.Number && !progress.Phase(status.Phase).Before(progress.Pruning)
		if healthy || !slices.ContainsFunc(head.Leftovers, func(l rollout.Leftover) bool { return l.ObjectRef == ref }) {
			return plan.NotHeld
		}
	}
	reconciling := meta.FindStatusCondition(status.Conditions, v1.ConditionReconciling)
	isProgressing := reconciling != nil && reconciling.Reason == string(rollout.Progressing)
	if status.ObservedGeneration != addon.Generation || isProgressing {
		return plan.HeldWhileChanging
	}
	return plan.Held
}

// Copies looks in every Addon for a CRD, and for another kind of object only in those that may adopt it.
func (o Others) Copies(id object.ID) map[string]object.Manifest {
	copies := map[string]object.Manifest{}
	for _, addon := range o.List() {
		concerned := addon.DeletionTimestamp == nil && addon.Spec.Adopt
		if id.IsCRD() {
			concerned = addon.DeletionTimestamp == nil || addon.Status.Deferred != nil // It runs until its uninstall begins.
		}
		if addon.Name == o.Self || !concerned {
			continue
		}
		// A draft is dropped once it is stored, so reading the newest revision first could miss both.
		draft := o.Draft(addon.Name)
		head, _ := o.Store.Head(addon) // One that is lost says nothing.
		for _, r := range []*rollout.Revision{draft, head} {
			if r == nil {
				continue
			}
			if i := object.Index(r.Objects, id.ObjectRef); i >= 0 {
				copies[addon.Name] = r.Objects[i]
			}
		}
	}
	return copies
}
