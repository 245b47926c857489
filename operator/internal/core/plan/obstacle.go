package plan

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Replacement puts back a whole item, for an edit that an apply cannot undo. After someone
// changes a volume's type, say, their field stays beside Ballast's and the two are invalid together.
type Replacement struct {
	field.Difference

	// Pointer is the item's place, for a JSON patch.
	Pointer string
}

// obstacles finds the items that enclose the fields which the server named, and are not as wanted.
func obstacles(live *object.Live, body field.Tree, causes []string, omitted []field.Path) []Replacement {
	tree := live.Tree()
	spared := slices.Clone(omitted)
	if live.Scale != nil {
		spared = append(spared, live.Scale.Path)
	}
	var found []Replacement
	for _, cause := range causes {
		route := strings.Split(cause, ".")
		whole := Replacement{Difference: field.Difference{From: tree, To: body}}
		// An apply that takes the last member out of a custom resource's map leaves a null, which the schema refuses.
		items := slices.DeleteFunc(whole.follow(route), func(r Replacement) bool { return !reflect.DeepEqual(r.To, field.Tree{}) })
		if len(route) > 1 && !strings.HasSuffix(cause, "]") {
			route = route[:len(route)-1]
		}
		if len(items) == 0 {
			items = whole.follow(route)
		}
		for _, next := range items {
			known := slices.ContainsFunc(found, func(r Replacement) bool { return r.Pointer == next.Pointer })
			holds := slices.ContainsFunc(spared, func(path field.Path) bool { return field.Within(path, next.Path) })
			if !known && !holds && route[0] != "metadata" {
				found = append(found, next)
			}
		}
	}
	return found
}

// follow walks the live and the wanted object together. The server's indexes are into a
// merge of the two, which it does not show, so every item of a list is looked at.
func (r Replacement) follow(route []string) []Replacement {
	switch {
	case r.From == nil || r.To == nil || field.Contains(r.From, r.To):
		return nil
	case len(route) == 0:
		return []Replacement{r}
	}
	name, _, indexed := strings.Cut(route[0], "[")
	r = r.into(fieldpath.PathElement{FieldName: &name}, name, field.At[any](r.From, name), field.At[any](r.To, name))
	if !indexed {
		return r.follow(route[1:])
	}
	var found []Replacement
	items := field.At[[]any](r.From)
	for _, wanted := range field.At[[]any](r.To) {
		name := field.At[string](wanted, "name")
		i := slices.IndexFunc(items, func(item any) bool { return field.At[string](item, "name") == name })
		switch {
		case i < 0 || slices.ContainsFunc(items, func(item any) bool { return field.Contains(item, wanted) }):
		case name == "":
			return []Replacement{r}
		default:
			item := r.into(fieldpath.PathElement{Key: fieldpath.KeyByFields("name", name)}, strconv.Itoa(i), items[i], wanted)
			found = append(found, item.follow(route[1:])...)
		}
	}
	return found
}

func (r Replacement) into(element fieldpath.PathElement, token string, live, wanted any) Replacement {
	return Replacement{field.Difference{Path: append(r.Path.Copy(), element), From: live, To: wanted}, r.Pointer + "/" + token}
}

// covers reports whether a path leads into the replaced item, under whichever key.
func (r Replacement) covers(live, body field.Tree, path field.Path) bool {
	if len(path) < len(r.Path) || !field.Within(path, r.Path[:len(r.Path)-1]) {
		return false
	}
	from, _ := field.Get(live, path[:len(r.Path)])
	to, _ := field.Get(body, path[:len(r.Path)])
	return reflect.DeepEqual(from, r.From) || reflect.DeepEqual(to, r.To)
}
