package rollout

import (
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Leftover is an object of an earlier revision.
type Leftover struct {
	object.ID

	// UID identifies a former installer's object, which has no label.
	UID  string `json:"uid,omitempty"`
	Keep bool   `json:"keep,omitempty"`
	// Placeholder is set if a post-hook of that revision replaced the object. The hook's object then goes in its place.
	Placeholder bool `json:"placeholder,omitempty"`
}

// IsNowHook reports whether the leftover has gone already, and a hook has taken its name.
func (l Leftover) IsNowHook(live *object.Live) bool {
	if l.Placeholder {
		return strings.Contains(live.HookRun(), "/"+string(PostDelete)+"/")
	}
	return live.HookRun() != ""
}

// AsLeftover returns one of the revision's objects as it is to be deleted.
func (r *Revision) AsLeftover(manifest object.Manifest) Leftover {
	_, isPlaceholder := r.Replacement(manifest.ObjectRef)
	return Leftover{ID: manifest.ID, Keep: manifest.Kept(), Placeholder: isPlaceholder}
}

// Drops reports whether an object is among the leftovers.
func (r *Revision) Drops(ref v1.ObjectRef) bool {
	return slices.ContainsFunc(r.Leftovers, func(l Leftover) bool { return l.ObjectRef == ref })
}

// noteDropped adds to Leftovers the objects that only the earlier revision has.
func (r *Revision) noteDropped(earlier *Revision) {
	r.Adopted = slices.Clone(earlier.Adopted)
	for _, manifest := range earlier.Objects {
		if r.Has(manifest.ObjectRef) {
			continue
		}
		if r.Operation != Rollback {
			r.Adopted = slices.DeleteFunc(r.Adopted, func(ref v1.ObjectRef) bool { return ref == manifest.ObjectRef })
		}
		leftover := earlier.AsLeftover(manifest)
		leftover.Keep = leftover.Keep || slices.Contains(r.Adopted, manifest.ObjectRef)
		if slices.ContainsFunc(r.Hooks, func(h Hook) bool { return h.ObjectRef == manifest.ObjectRef }) {
			leftover.Placeholder = false // Only the placeholder is dropped.
		}
		r.Leftovers = append(r.Leftovers, leftover)
	}
}
