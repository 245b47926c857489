package keep

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
)

// operation is an entry of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitzero"`

	// field is where Value stands.
	field field.Path
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// operationsFor returns the JSON patch that gives a rendered object the live value at a path, and the path that it sets, which is
// shorter if the render lacks a parent. An item is found by its index, so its name is tested: a later chart may put another there.
func operationsFor(rendered, live field.Tree, path field.Path) (field.Path, []operation) {
	var operations []operation
	pointer := ""
	for i, element := range path {
		parent, _ := field.Get(rendered, path[:i])
		old, had := field.Get(rendered, path[:i+1])
		index := slices.IndexFunc(field.At[[]any](parent), func(item any) bool { return had && reflect.DeepEqual(item, old) })
		switch {
		case element.FieldName != nil:
			pointer += "/" + pointerEscapes.Replace(*element.FieldName)
		case index < 0:
			pointer += "/-"
		default:
			pointer += "/" + strconv.Itoa(index)
			if name := field.At[string](old, "name"); name != "" {
				namePath := slices.Concat(path[:i+1], field.Named("name"))
				operations = append(operations, operation{Op: "test", Path: pointer + "/name", Value: name, field: namePath})
			}
		}
		if old != nil && i < len(path)-1 {
			continue
		}
		switch value, _ := field.Get(live, path[:i+1]); {
		case reflect.DeepEqual(value, old):
			return path[:i+1], nil
		case value == nil:
			return path[:i+1], append(operations, operation{Op: "remove", Path: pointer, field: path[:i+1]})
		case had:
			return path[:i+1], append(operations, operation{Op: "replace", Path: pointer, Value: value, field: path[:i+1]})
		default:
			// The parent gets only this edit, and not the server's defaults or others' fields beside it.
			return path, append(operations, operation{Op: "add", Path: pointer, Value: only(live, path, i+1), field: path[:i+1]})
		}
	}
	return path, nil
}

// only returns the live value at the first elements of a path, with nothing in it but what the whole path leads to.
func only(live field.Tree, path field.Path, depth int) any {
	if depth == len(path) {
		value, _ := field.Get(live, path)
		return value
	}
	if name := path[depth].FieldName; name != nil {
		return field.Tree{*name: only(live, path, depth+1)}
	}
	item, _ := field.Get(live, path[:depth+1])
	return []any{item}
}

// put sets or removes a field, and unlike field.Remove leaves an emptied parent, as a patch does.
func put(tree field.Tree, path field.Path, value any) {
	if value != nil {
		field.Set(tree, path, value)
		return
	}
	parentPath := path[:len(path)-1]
	parent, found := field.Get(tree, parentPath)
	field.Remove(tree, path)
	if !found || field.Has(tree, parentPath) {
		return
	}
	if _, isList := parent.([]any); isList {
		field.Set(tree, parentPath, []any{})
	} else {
		field.Set(tree, parentPath, field.Tree{})
	}
}
