package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Claim describes the rewrite of managedFields that must come before an apply, so that the apply deletes the right fields and no
// others.
type Claim struct {
	// Yielded fields are about to be omitted. One that only Ballast owns would be deleted, so it is handed over.
	Yielded []field.Path
	// Dropped fields are about to be omitted too, and are to go. So Ballast becomes their only owner.
	Dropped []field.Path
	// Adopt takes the former installers' fields. Migration counts the old operator among those.
	Adopt, Migration bool
	// Assumed stands in for the entries of an object that has none.
	Assumed field.Owners
}

// Rewrite returns the managedFields that a live object needs before body is applied, or nil if it has them.
func (c Claim) Rewrite(live *object.Live, body field.Tree) ([]field.Tree, error) {
	tree := live.Tree()
	owners := field.OwnersOf(tree)
	if len(owners) == 0 {
		owners = c.Assumed
	}
	taken := field.Owner.Ours
	if c.Adopt {
		installed := Installed(tree, c.Migration)
		taken = func(o field.Owner) bool { return o.Ours() || installed(o) }
	}
	stays := func(o field.Owner) bool { return o.Rival() && !taken(o) }
	ours := owners.Fields(taken)
	held := owners.Fields(func(o field.Owner) bool { return o.Manager == field.Handover })

	dropped := c.dropped(tree, owners)
	given := c.given(tree, body, ours, held).Difference(dropped)
	handover := given.Difference(owners.Fields(stays))
	merges := owners.Any(func(o field.Owner) bool {
		isOurApply := o.Ours() && o.Applied()
		return taken(o) && !isOurApply
	})
	if !merges && handover.Equals(held) && dropped.Empty() {
		return nil, nil
	}
	next := slices.DeleteFunc(slices.Clone(owners), func(o field.Owner) bool { return !stays(o) })
	var sets []*fieldpath.Set
	for _, owner := range next {
		sets = append(sets, owner.Fields().Difference(dropped))
	}
	next = append(next, field.Applier(field.Manager, live.APIVersion), field.Applier(field.Handover, live.APIVersion))
	sets = append(sets, ours.Union(held).Union(dropped).Difference(given), handover)
	return next.Owning(sets)
}

// dropped returns the fields at or under those of Dropped that the object has.
func (c Claim) dropped(tree field.Tree, owners field.Owners) *fieldpath.Set {
	dropped := &fieldpath.Set{}
	if c.Dropped == nil {
		return dropped
	}
	all := owners.All()
	for _, path := range c.Dropped {
		if field.Has(tree, path) {
			dropped = dropped.Union(field.Under(all, tree, path))
			dropped.Insert(path)
		}
	}
	return dropped
}

// given returns the fields that Ballast must not own: the yielded ones, and those that were handed over earlier and are not in body.
func (c Claim) given(tree, body field.Tree, ours, held *fieldpath.Set) *fieldpath.Set {
	given, paths := &fieldpath.Set{}, c.Yielded
	if c.Adopt && !field.Has(body, object.Replicas) {
		paths = append(slices.Clone(paths), object.Replicas)
	}
	for _, path := range paths {
		given = given.Union(field.Under(ours, tree, path))
	}
	held.Iterate(func(path field.Path) {
		if !field.Has(body, path) {
			given.Insert(path)
		}
	})
	return given
}
