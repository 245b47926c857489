// Package fight finds the fields that two writers keep setting back and forth. The operator and addonctl watch both show it each version
// of an object: Moves says what that version changed and who did it, and a Tally counts the moves that undo each other.
package fight

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
)

// listedMoves is how many fields with one parent are followed. More count as one move of the parent.
const listedMoves = 50

// bookkeeping is what programs rewrite in the course of their work, and what says nothing of how an object is meant to be.
var bookkeeping = []field.Path{
	field.Named("status"),
	field.Named("metadata", "generation"),
	field.Named("metadata", "managedFields"),
	field.Named("metadata", "resourceVersion"),
	field.Named("metadata", "annotations", corev1.LastAppliedConfigAnnotation),
	field.Named("metadata", "annotations", "control-plane.alpha.kubernetes.io/leader"),
}

// replicas has no manager if it was never set, even after someone has scaled it.
var replicas = field.Named("spec", "replicas")

// Move is one writer's change of one field.
type Move struct {
	field.Difference

	// Manager is field.Unknown if the write left no trace, as one that only removes fields does.
	Manager string
	// Scale is set for a write to the scale subresource.
	Scale bool
}

// entry is a managedFields entry, with its fields parsed.
type entry struct {
	field.Owner

	fields *fieldpath.Set
	// wrote is set if the entry has gained a field or a later time since the version before.
	wrote bool
}

// Moves lists the changes between two versions of an object. It leaves out a status, and whatever takes part in a leader election.
func Moves(from, to field.Tree) (moves []Move) {
	if field.At[string](to, "apiVersion") == "coordination.k8s.io/v1" {
		return nil
	}
	before := entriesOf(from, nil)
	after := entriesOf(to, before)
	differences := slices.DeleteFunc(compare(from, to, slices.Concat(before, after)), func(d field.Difference) bool {
		return field.WithinAny(d.Path, bookkeeping)
	})
	for _, difference := range field.Coarsen(differences, from, to, listedMoves) {
		writer := writerOf(difference.Path, to, after)
		anonymousScale := writer.Manager == field.Unknown && after != nil && difference.Path.Equals(replicas)
		if writer.Subresource != "status" {
			moves = append(moves, Move{Difference: difference, Manager: writer.Manager, Scale: writer.Subresource == "scale" || anonymousScale})
		}
	}
	return moves
}

// compare spells paths as managedFields does. An object that has none, such as one from a backup, gets none from later updates either.
func compare(from, to field.Tree, entries []entry) []field.Difference {
	if len(entries) == 0 {
		return field.CompareAll(from, to)
	}
	owned := fieldpath.NewSet(replicas)
	for _, e := range entries {
		if e.Subresource != "status" {
			owned = owned.Union(e.fields)
		}
	}
	return field.Compare(from, to, owned)
}

// entriesOf returns an object's entries, the latest first.
func entriesOf(tree field.Tree, before []entry) (entries []entry) {
	for _, owner := range field.OwnersOf(tree) {
		next := entry{Owner: owner, fields: owner.Fields(), wrote: true}
		for _, old := range before {
			if old.Manager == owner.Manager && old.Operation == owner.Operation && old.Subresource == owner.Subresource {
				next.wrote = old.Time != owner.Time || !next.fields.Difference(old.fields).Empty()
			}
		}
		entries = append(entries, next)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.Time, a.Time) })
	return entries
}

// writerOf names who has changed a field. Times have whole seconds, so a manager that writes twice in one may not be seen to have written.
func writerOf(path field.Path, tree field.Tree, entries []entry) field.Owner {
	var owners, writers []field.Owner
	for _, e := range entries {
		owns := !field.Under(e.fields, tree, path).Empty()
		switch {
		case owns && e.wrote:
			return e.Owner
		case owns:
			owners = append(owners, e.Owner)
		case e.wrote && e.Subresource == "":
			writers = append(writers, e.Owner)
		}
	}
	switch {
	case len(owners) > 0:
		return owners[0]
	case len(writers) == 1:
		return writers[0] // A removed field has no owner, but the same write has set something else.
	}
	return field.Owner{Manager: field.Unknown}
}

// Covered reports whether a field of an object lies within one of some paths, which may pick its list items by other keys.
func Covered(path field.Path, tree field.Tree, outers []field.Path) bool {
	set := fieldpath.NewSet(path)
	return slices.ContainsFunc(outers, func(outer field.Path) bool { return !field.Under(set, tree, outer).Empty() })
}
