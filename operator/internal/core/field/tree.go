package field

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// Tree is a decoded object of any kind.
type Tree = map[string]any

// Decode reads an object, keeping integers exact.
func Decode(data []byte) (Tree, error) {
	var tree Tree
	err := kjson.Unmarshal(data, &tree)
	return tree, err
}

// JSON encodes a tree or a part of one, with sorted keys.
func JSON(node any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(node); err != nil {
		panic(fmt.Sprintf("what was decoded from JSON does not encode: %v", err))
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// TreeOf returns a struct or a map as a tree that shares nothing with it.
func TreeOf(value any) Tree {
	tree, _ := Decode(JSON(value)) // It has just been encoded.
	return tree
}

// At returns the value under the given map keys, or zero if there is none of that type.
func At[T any](node any, names ...string) T {
	for _, name := range names {
		tree, _ := node.(Tree)
		node = tree[name]
	}
	typed, _ := node.(T)
	return typed
}

// Labels returns the map of strings under the given keys.
func Labels(tree Tree, names ...string) labels.Set {
	set := labels.Set{}
	for key, value := range At[Tree](tree, names...) {
		set[key] = At[string](value)
	}
	return set
}

// Get returns the value at a path.
func Get(node any, path Path) (any, bool) {
	for _, element := range path {
		var found bool
		if node, found = child(node, element); !found {
			return nil, false
		}
	}
	return node, true
}

// Has reports whether there is a value at a path.
func Has(node any, path Path) bool {
	_, found := Get(node, path)
	return found
}

func child(node any, element fieldpath.PathElement) (any, bool) {
	if element.FieldName != nil {
		tree, _ := node.(Tree)
		child, found := tree[*element.FieldName]
		return child, found
	}
	list, _ := node.([]any)
	if i := index(list, element); i >= 0 {
		return list[i], true
	}
	return nil, false
}

func index(list []any, element fieldpath.PathElement) int {
	switch {
	case element.Key != nil:
		return slices.IndexFunc(list, func(item any) bool { return hasKey(item, *element.Key) })
	case element.Value != nil:
		return slices.IndexFunc(list, func(item any) bool { return equal(item, *element.Value) })
	case element.Index != nil && *element.Index < len(list):
		return *element.Index
	}
	return -1
}

func hasKey(item any, key value.FieldList) bool {
	tree, _ := item.(Tree)
	for _, pair := range key {
		got, found := tree[pair.Name]
		if !found && pair.Name == "protocol" {
			got = "TCP" // a port's key holds the default that a chart leaves out
		}
		if !equal(got, pair.Value) {
			return false
		}
	}
	return true
}

func equal(node any, want value.Value) bool {
	if text, ok := node.(string); ok {
		return want.IsString() && want.AsString() == text
	}
	return value.Equals(value.NewValueInterface(node), want)
}

// Set puts a value at a path, and makes the maps on the way. Under an item that is not there, it does nothing.
func Set(tree Tree, path Path, to any) {
	set(tree, path, to)
}

func set(node any, path Path, to any) (result any, done bool) {
	if len(path) == 0 {
		return to, true
	}
	if name := path[0].FieldName; name != nil {
		tree, _ := node.(Tree)
		if tree == nil {
			tree = Tree{}
		}
		child, done := set(tree[*name], path[1:], to)
		if done {
			tree[*name] = child
		}
		return tree, done
	}
	list, _ := node.([]any)
	i := index(list, path[0])
	if i < 0 {
		if len(path) > 1 {
			return node, false
		}
		return append(list, to), true
	}
	child, done := set(list[i], path[1:], to)
	if done {
		list[i] = child
	}
	return list, done
}

// Remove takes out the value at a path, and whatever that leaves empty: an empty map is a field of its own.
func Remove(tree Tree, path Path) {
	remove(tree, path)
}

func remove(node any, path Path) (result any, gone bool) {
	if len(path) == 0 {
		return nil, true
	}
	inner, found := child(node, path[0])
	if !found {
		return node, false
	}
	inner, gone = remove(inner, path[1:])
	if tree, ok := node.(Tree); ok {
		tree[*path[0].FieldName] = inner
		if gone {
			delete(tree, *path[0].FieldName)
		}
		return tree, len(tree) == 0
	}
	list, _ := node.([]any)
	i := index(list, path[0])
	if gone {
		return slices.Delete(list, i, i+1), len(list) == 1
	}
	list[i] = inner
	return list, false
}
