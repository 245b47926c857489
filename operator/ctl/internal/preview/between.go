package preview

import (
	"cmp"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/loss"
	"ballast.sh/ballast/store"
)

// Between compares two renders of an addon, with no cluster. The first is nil for a new addon.
func Between(from, to *rollout.Revision) Diff {
	d := Diff{Name: to.Addon}
	isInstall := from == nil
	if isInstall {
		from = &rollout.Revision{}
	}
	before := map[v1.ObjectRef]object.Manifest{}
	for _, manifest := range from.All() {
		before[manifest.ObjectRef] = manifest
	}
	for i, manifest := range to.All() {
		old, existed := before[manifest.ObjectRef]
		o := Object{Action: Create, Object: manifest.ObjectRef}
		if existed {
			o.Action = Update
			o.Changes = changesBetween(from, to, old, manifest)
		}
		if i >= len(to.Objects) {
			o.Cause = "It is a hook."
		}
		if !existed || o.Changes != nil {
			d.Objects = append(d.Objects, o)
		}
		if compare := comparisonFor(manifest, nil, isInstall); compare != nil {
			d.Findings = append(d.Findings, warnOf(manifest, compare(old.JSON, manifest.JSON), from.Masked || to.Masked)...)
		}
		delete(before, manifest.ObjectRef)
	}
	prune := loss.Prune{Rendered: to.Objects, Live: from.Objects}
	for _, manifest := range slices.Backward(from.All()) {
		if _, gone := before[manifest.ObjectRef]; gone && manifest.Kept() {
			d.Objects = append(d.Objects, orphan(manifest.ObjectRef))
		} else if gone {
			d.Objects = append(d.Objects, Object{Action: Prune, Object: manifest.ObjectRef})
			if from.Has(manifest.ObjectRef) {
				prune.Deleted = append(prune.Deleted, manifest)
			}
		}
	}
	d.Findings = append(d.Findings, warnOfLosses(prune.Losses())...)
	if why := cmp.Or(to.WhyMasked(), from.WhyMasked()); why != "" && d.Objects != nil {
		d.Notes = append(d.Notes, why)
	}
	return d
}

func orphan(ref v1.ObjectRef) Object {
	return Object{Action: Orphan, Object: ref, Cause: "The chart no longer has it, but it is not deleted."}
}

// changesBetween masks each value as its own revision does.
func changesBetween(from, to *rollout.Revision, old, next object.Manifest) (changes []store.Change) {
	a, b := old.Tree(), next.Tree()
	for _, d := range to.Mask().Coarsen(from.Mask().Coarsen(field.CompareAll(a, b), a, b), a, b) {
		changes = append(changes, store.Change{
			Path: field.Format(d.Path), From: from.Mask().Value(old.ObjectRef, d.Path, d.From), To: to.Mask().Value(next.ObjectRef, d.Path, d.To),
		})
	}
	return changes
}
