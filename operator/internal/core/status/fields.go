package status

import (
	"cmp"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/observe"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// These keep an Addon under etcd's limit of 1.5 MiB. An addon whose status cannot be written cannot finish a revision.
const (
	yieldedBytes   = 768 << 10
	contestedBytes = 128 << 10
	addedBytes     = 16 << 10
)

// yielded lists the fields that fit. Those that have to be remembered get their place first.
func yielded(state store.State) []v1.YieldedField {
	var remembered, evident []v1.YieldedField
	for _, yield := range state.Yields {
		y := v1.YieldedField{Object: v1.ObjectRef(yield.Object), Path: yield.Path, To: yield.To, Reason: yield.Reason}
		if ownership.Evident(y.Reason) {
			evident = append(evident, y)
		} else {
			remembered = append(remembered, y)
		}
	}
	key := func(y v1.YieldedField) string { return y.Object.String() + y.Path }
	return sortedBy(fitting(slices.Concat(sortedBy(remembered, key), sortedBy(evident, key)), yieldedBytes), key)
}

func contested(state store.State) []v1.ContestedField {
	var fields []v1.ContestedField
	for _, logged := range state.Fights {
		if logged.Contested {
			fields = append(fields, fight.Status(logged))
		}
	}
	return fitting(sortedBy(fields, func(c v1.ContestedField) string { return c.Object.String() + c.Path }), contestedBytes)
}

// Added lists the fields that were added by hand, as many as fit.
func Added(state store.State) []v1.AddedField {
	var fields []v1.AddedField
	for _, seen := range state.Observations {
		ref := v1.ObjectRef(seen.Object)
		ref.Name = problem.Legible(ref.Name)
		for _, added := range seen.Additions {
			if observe.ByHand(added) {
				fields = append(fields, v1.AddedField{Object: ref, Path: problem.Legible(added.Path), Manager: problem.Legible(added.Manager)})
			}
		}
	}
	return fitting(sortedBy(fields, func(a v1.AddedField) string { return a.Object.String() + a.Path }), addedBytes)
}

func sortedBy[T any](items []T, key func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return items
}

// fitting returns as many of the first items as have room in so many bytes of JSON.
func fitting[T any](items []T, room int) []T {
	for i, item := range items {
		if room -= len(field.JSON(item)); room < 0 {
			return items[:i]
		}
	}
	return items
}
