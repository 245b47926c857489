package object

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
)

// keptMoves bounds a trail.
const keptMoves = 32

// Scale is a workload's count, and who moves it.
type Scale struct {
	Path  field.Path
	Count int64
	// Manager owns the count. Subresource says that it wrote through scale, and that Ballast has not since.
	Manager     string
	Subresource bool
	// Anonymous is set if someone has changed a count that no manager owns. The server records no manager for such a write to the scale
	// subresource, so the count has none afterwards either.
	Anonymous bool
	// Trail lists the latest moves by others, which can come faster than reconciles do.
	Trail []Move

	// unowned is set if the object has managers, and none of them has the count.
	unowned bool
}

// Move is one change of a count.
type Move struct {
	From, To, Generation int64
	Manager              string
}

func scaleOf(kind ID, tree field.Tree, owners field.Owners) *Scale {
	scale := Scale{Path: Replicas, Manager: field.Unknown}
	for _, owner := range owners {
		if owner.Subresource == "scale" {
			// A custom resource may keep its count anywhere.
			owner.Fields().Leaves().Iterate(func(path field.Path) { scale.Path = path.Copy() })
		}
	}
	value, _ := field.Get(tree, scale.Path)
	count, counted := value.(int64)
	if !counted {
		return nil
	}
	scale.Count = count
	entry := []string{"fieldsV1"}
	for _, element := range scale.Path {
		if element.FieldName != nil {
			entry = append(entry, "f:"+*element.FieldName)
		}
	}
	scale.unowned = len(owners) > 0 && !owners.Any(func(o field.Owner) bool {
		spec := field.At[field.Tree](o.Entry, "fieldsV1", "f:spec")
		ownsWholeSpec := spec != nil && len(spec) == 0
		return ownsWholeSpec || field.At[field.Tree](o.Entry, entry...) != nil
	})
	for _, owner := range owners {
		takesPrecedence := owner.Ours() || !scale.Subresource
		if field.At[field.Tree](owner.Entry, entry...) != nil && scale.Manager != field.Manager && takesPrecedence {
			scale.Manager = owner.Manager
			scale.Subresource = owner.Subresource == "scale"
		}
	}
	// A built-in workload's count is 1 unless someone has set it. In its first generation, that was an admission webhook.
	changed := kind.IsWorkload() && scale.Count != 1 && field.At[int64](tree, "metadata", "generation") > 1
	scale.Anonymous = changed && scale.unowned
	return &scale
}

// After returns the object with the trail that leads to it from an earlier state.
func (l *Live) After(earlier *Live) *Live {
	if earlier == nil || earlier.UID != l.UID || l.Scale == nil || earlier.Scale == nil || l.Scale.Manager == field.Manager {
		return l
	}
	next, scale := *l, *l.Scale
	next.Scale = &scale
	scale.Trail = earlier.Scale.Trail
	if scale.unowned && earlier.Scale.unowned {
		scale.Anonymous = scale.Anonymous || earlier.Scale.Anonymous || scale.Count != earlier.Scale.Count
	}
	if scale.Count != earlier.Scale.Count {
		kept := slices.Clone(scale.Trail[max(0, len(scale.Trail)-keptMoves+1):])
		scale.Trail = append(kept, Move{earlier.Scale.Count, scale.Count, l.Generation, scale.Manager})
	}
	return &next
}
