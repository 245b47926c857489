package field

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Difference is one field's two values. An absent one is nil.
type Difference struct {
	Path     Path
	From, To any
}

// looseMaps hold unrelated keys, so each is named even when the whole map comes or goes.
var looseMaps = []string{"metadata", "labels", "annotations", "data", "binaryData"}

// IsLooseMap reports whether a path leads to a map of unrelated keys, such as the labels.
func IsLooseMap(path Path) bool { return slices.Contains(looseMaps, Name(path)) }

// Compare lists how two trees differ in the fields of a set. A part that only one of them has is one difference.
func Compare(from, to Tree, set *fieldpath.Set) []Difference {
	return compare(nil, from, to, set)
}

// CompareAll is Compare for two trees that no server has seen. It goes into the lists whose items have names.
func CompareAll(from, to Tree) []Difference {
	set := &fieldpath.Set{}
	var add func(path Path, a, b any)
	add = func(path Path, a, b any) {
		inA, okA := members(a)
		inB, okB := members(b)
		isLeaf := !okA || !okB || len(inA)+len(inB) == 0
		changesType := a != nil && b != nil && reflect.TypeOf(a) != reflect.TypeOf(b)
		if isLeaf || changesType || reflect.DeepEqual(a, b) {
			set.Insert(path)
			return
		}
		for _, element := range append(inA, inB...) {
			if inner := append(path.Copy(), element); !set.Has(inner) {
				innerA, _ := child(a, element)
				innerB, _ := child(b, element)
				add(inner, innerA, innerB)
				set.Insert(inner)
			}
		}
	}
	add(nil, from, to)
	return Compare(from, to, set)
}

// members lists the keys of a map, or the items of a list in which each has a name of its own.
func members(node any) (elements []fieldpath.PathElement, ok bool) {
	tree, isTree := node.(Tree)
	for key := range tree {
		elements = append(elements, fieldpath.PathElement{FieldName: &key})
	}
	list, isList := node.([]any)
	seen := map[string]bool{"": true}
	for _, item := range list {
		name := At[string](item, "name")
		if seen[name] {
			return nil, false
		}
		seen[name] = true
		elements = append(elements, fieldpath.PathElement{Key: fieldpath.KeyByFields("name", name)})
	}
	return elements, isTree || isList || node == nil
}

func compare(path Path, from, to any, set *fieldpath.Set) []Difference {
	differences := reordered(path, from, to, set)
	for _, element := range elements(set) {
		a, _ := child(from, element)
		b, _ := child(to, element)
		if reflect.DeepEqual(a, b) {
			continue
		}
		inner := append(path.Copy(), element)
		under, parent := set.Children.Get(element)
		inBoth := a != nil && b != nil
		goesByMember := inBoth || IsLooseMap(inner)
		if parent && goesByMember {
			differences = append(differences, compare(inner, a, b, under)...)
		} else {
			differences = append(differences, Difference{inner, a, b})
		}
	}
	return differences
}

// Coarsen turns the differences between two trees that have one parent into a difference of that parent, if they are more than a limit.
func Coarsen(differences []Difference, from, to Tree, limit int) []Difference {
	parent := func(d Difference) Path { return d.Path[:len(d.Path)-1] }
	siblings := map[string]int{}
	for _, d := range differences {
		siblings[Format(parent(d))]++
	}
	for _, d := range differences {
		if outer := parent(d); len(outer) > 0 && siblings[Format(outer)] > limit {
			whole := Difference{Path: outer}
			whole.From, _ = Get(from, outer)
			whole.To, _ = Get(to, outer)
			rest := slices.DeleteFunc(slices.Clone(differences), func(d Difference) bool { return Within(d.Path, outer) })
			return Coarsen(append(rest, whole), from, to, limit)
		}
	}
	return differences
}

// LacksEmpty reports whether a tree lacks an empty map or list that another has.
func LacksEmpty(tree, other any) bool {
	switch other := other.(type) {
	case Tree:
		for name, inner := range other {
			if LacksEmpty(At[any](tree, name), inner) {
				return true
			}
		}
		return len(other) == 0 && tree == nil
	case []any:
		for i, item := range At[[]any](tree) {
			if i < len(other) && LacksEmpty(item, other[i]) {
				return true
			}
		}
		return len(other) == 0 && tree == nil
	}
	return false
}

// reordered compares the order of the items that two lists share.
func reordered(path Path, from, to any, set *fieldpath.Set) []Difference {
	if _, isList := from.([]any); !isList {
		return nil
	}
	order := func(list, other any) (keys []any) {
		for _, element := range inOrder(set, list) {
			if _, shared := child(other, element); shared {
				keys = append(keys, Format(Path{element}))
			}
		}
		return keys
	}
	if a, b := order(from, to), order(to, from); !slices.Equal(a, b) {
		return []Difference{{path, a, b}}
	}
	return nil
}

// Contains reports whether a live value has all that is wanted, whatever has been added to it. An empty map is wanted empty.
func Contains(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case Tree:
		tree, ok := live.(Tree)
		if len(wanted) == 0 {
			return ok && len(tree) == 0
		}
		for key, inner := range wanted {
			ok = ok && Contains(tree[key], inner)
		}
		return ok
	case []any:
		return !slices.ContainsFunc(wanted, func(inner any) bool {
			return !slices.ContainsFunc(At[[]any](live), func(item any) bool { return Contains(item, inner) })
		})
	}
	return live == wanted
}
