// Package stablevalues keeps the values that a chart makes up, such as passwords and
// certificates, when it is rendered again for some other reason.
package stablevalues

import (
	"reflect"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Keep returns next with the values of kept wherever a and b differ, and so too with whole objects.
// Those two are renders of the same inputs, so what differs between them is generated, or was looked up.
func Keep(next, kept, a, b []object.Manifest) []object.Manifest {
	var merged []object.Manifest
	for i, manifest := range next {
		x, inA := counterpart(a, next, i)
		y, inB := counterpart(b, next, i)
		old, inKept := counterpart(kept, next, i)
		switch {
		case inB && !inA && !inKept:
			continue
		case inA && inB && inKept && string(x.JSON) != string(y.JSON):
			tree, _ := keep(manifest.Tree(), old.Tree(), x.Tree(), y.Tree()).(field.Tree)
			manifest = manifest.With(tree)
			manifest.Name = field.At[string](tree, "metadata", "name")
		}
		merged = append(merged, manifest)
	}
	for i, old := range kept {
		inA := object.Index(a, old.ObjectRef) >= 0
		_, inB := counterpart(b, kept, i)
		if inA && !inB && object.Index(merged, old.ObjectRef) < 0 {
			merged = slices.Insert(merged, min(i, len(merged)), old)
		}
	}
	return merged
}

// counterpart finds an object in another render: by name, or by place if the name is generated too.
func counterpart(others, next []object.Manifest, i int) (object.Manifest, bool) {
	if j := object.Index(others, next[i].ObjectRef); j >= 0 {
		return others[j], true
	}
	if len(others) == len(next) && others[i].Kind == next[i].Kind && object.Index(next, others[i].ObjectRef) < 0 {
		return others[i], true
	}
	return object.Manifest{}, false
}

func keep(next, kept, a, b any) any {
	if kept == nil || reflect.DeepEqual(a, b) {
		return next
	}
	if reflect.DeepEqual(kept, a) && reflect.DeepEqual(next, b) {
		return kept
	}
	switch next := next.(type) {
	case field.Tree:
		for key := range next {
			next[key] = keep(next[key], field.At[any](kept, key), field.At[any](a, key), field.At[any](b, key))
		}
		for key, value := range field.At[field.Tree](kept) {
			if next[key] == nil && field.At[any](a, key) != nil && field.At[any](b, key) == nil {
				next[key] = value
			}
		}
		return next
	case []any:
		for i := range next {
			next[i] = keep(next[i], item(kept, next, i), item(a, next, i), item(b, next, i))
		}
		return next
	}
	return kept
}

// item finds an item in another list: by name, or else by place.
func item(other any, next []any, i int) any {
	list, name := field.At[[]any](other), field.At[string](next[i], "name")
	if j := slices.IndexFunc(list, func(item any) bool { return name != "" && field.At[string](item, "name") == name }); j >= 0 {
		return list[j]
	}
	if len(list) == len(next) {
		return list[i]
	}
	return nil
}
