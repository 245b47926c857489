package plan

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// body is what to send: the render without the dropped fields, and of the carried fields
// only what Ballast owns now, as it is now. Omitting what nobody else owns would delete it.
func (p *planner) body(dropped, carried []field.Path) field.Tree {
	live := p.seen.Object
	body := p.manifest.Body(p.desired.Addon)
	for _, path := range dropped {
		field.Remove(body, path)
	}
	if len(carried) > 0 {
		owned := ownedPart(live)
		for _, path := range carried {
			if value, ours := field.Get(owned, path); ours {
				field.Set(body, path, value)
			} else {
				field.Remove(body, path)
			}
		}
	}
	KeepAdmitted(body, live)
	// Without the UID, an apply makes a deleted object again. Without the version, it races whoever a field is about to be yielded to.
	field.Set(body, field.Named("metadata", "uid"), live.UID)
	// A workload's status changes too often to wait for, only so that the platform need not fill a field in again.
	fillable := !p.manifest.IsWorkload() && ownership.MayBeFilled(p.manifest)
	if len(carried) > 0 || touchesCount(body, live) || fillable {
		field.Set(body, object.ResourceVersion, live.ResourceVersion)
	}
	return body
}

// ownedPart returns a fresh copy of the fields that Ballast owns.
func ownedPart(live *object.Live) field.Tree {
	tree := live.Tree()
	return field.Extract(tree, field.OwnersOf(tree).Fields(field.Owner.Ours))
}

// KeepAdmitted gives a body empty annotations once the chart has dropped its last, if admission has added another. That one has no
// owner, and the server would remove it with the map.
func KeepAdmitted(body field.Tree, live *object.Live) {
	keepUnowned(body, live, field.Named("metadata", "annotations"))
	if live.IsWorkload() {
		keepUnowned(body, live, field.Named("spec", "template", "metadata", "annotations"))
	}
}

func keepUnowned(body field.Tree, live *object.Live, path field.Path) {
	if field.Has(body, path) {
		return
	}
	tree := live.Tree()
	entries, found := field.Get(tree, path)
	if !found {
		return
	}
	owners := field.OwnersOf(tree)
	if field.Under(owners.Fields(field.Owner.Ours), tree, path).Empty() {
		return
	}
	owned := owners.All()
	for key := range field.At[field.Tree](entries) {
		if !owned.Has(slices.Concat(path, field.Named(key))) {
			field.Set(body, path, field.Tree{})
		}
	}
}

// touchesCount reports whether applying a body would set a count, or let go of one.
func touchesCount(body field.Tree, live *object.Live) bool {
	sets := live.Scale != nil && field.Has(body, live.Scale.Path)
	owns := live.Scale != nil && live.Scale.Manager == field.Manager
	if sets || owns {
		return true
	}
	return field.Has(body, object.Replicas)
}
