package keep

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/field"
)

// maxGuesses bounds the renders that are tried for one edit.
const maxGuesses = 10

// guess is a value that may give an edit.
type guess struct {
	keys  []string
	value any
}

// keepAsValue renders each guess, and takes the first that changes the edited field and nothing else.
func (k *keeper) keepAsValue(e preview.Edit) (done bool) {
	old, _ := field.Get(k.objects[e.Object], e.Path)
	value, _ := field.Get(e.Live, e.Path)
	if value == nil || k.objects[e.Object] == nil || k.withholds(e.Object, e.Path, value) {
		return false
	}
	if reflect.DeepEqual(old, value) {
		k.kept = append(k.kept, describe(e)+", which the spec has already")
		return true
	}
	wanted := maps.Clone(k.objects)
	wanted[e.Object] = runtime.DeepCopyJSON(wanted[e.Object])
	field.Set(wanted[e.Object], e.Path, value)
	guesses := guessesFor(nil, k.values(), e.Path, old, value)
	for _, g := range guesses[:min(len(guesses), maxGuesses)] {
		spec := k.with(g)
		if objects, err := k.render(spec); err == nil && k.same(wanted, objects) {
			k.Addon.Spec = spec
			k.objects = objects
			k.kept = append(k.kept, describe(e)+", as the value "+strings.Join(g.keys, "."))
			return true
		}
	}
	return false
}

// with returns the spec with a guess in it. That goes into the entry of spec.kubernetes that applies if the entry has the value, which
// would otherwise override it.
func (k *keeper) with(g guess) v1.AddonSpec {
	spec, path := *k.Addon.Spec.DeepCopy(), field.Named(g.keys...)
	into := &spec.Values
	if entry := k.entryIn(spec); field.Has(treeOf(entry.Values), path) {
		into = &entry.Values
	}
	values := treeOf(*into)
	field.Set(values, path, g.value)
	*into = &runtime.RawExtension{Raw: field.JSON(values)}
	return spec
}

// entryIn points to the entry of spec.kubernetes that applies, or to an empty one.
func (k *keeper) entryIn(spec v1.AddonSpec) *v1.KubernetesEntry {
	if i := slices.IndexFunc(spec.Kubernetes, func(e v1.KubernetesEntry) bool { return e.Version == k.Entry }); i >= 0 {
		return &spec.Kubernetes[i]
	}
	return &v1.KubernetesEntry{}
}

func treeOf(values *runtime.RawExtension) field.Tree {
	if values == nil {
		return field.Tree{}
	}
	tree, _ := field.Decode(values.Raw) // The server has validated it.
	return tree
}

// same ignores generated values, and the checksums by which charts restart pods when their settings change.
func (k *keeper) same(a, b map[v1.ObjectRef]field.Tree) bool {
	for place := range differing(a, b) {
		if !k.random[place] && !strings.Contains(place, "/annotations/checksum") {
			return false
		}
	}
	return true
}

// differing returns the places of the strings, numbers and booleans in which two renders differ.
func differing(a, b map[v1.ObjectRef]field.Tree) map[string]bool {
	places := map[string]bool{}
	inA, inB := leavesOf(a), leavesOf(b)
	for place, text := range inA {
		if other, found := inB[place]; !found || other != text {
			places[place] = true
		}
	}
	for place := range inB {
		if _, found := inA[place]; !found {
			places[place] = true
		}
	}
	return places
}

// leavesOf returns the text of each string, number and boolean in a render, by its place.
func leavesOf(objects map[v1.ObjectRef]field.Tree) map[string]string {
	leaves := map[string]string{}
	var walk func(place string, node any)
	walk = func(place string, node any) {
		switch node := node.(type) {
		case nil:
		case field.Tree:
			for key, inner := range node {
				walk(place+"/"+key, inner)
			}
		case []any:
			for i, inner := range node {
				walk(place+"/"+strconv.Itoa(i), inner)
			}
		default:
			leaves[place] = fmt.Sprint(node)
		}
	}
	for ref, tree := range objects {
		walk(ref.String(), tree)
	}
	return leaves
}

// values merges the chart's defaults with the Addon's own. Errors are ignored, since they only mean fewer guesses.
func (k *keeper) values() field.Tree {
	var defaults []byte
	if unzipped, err := gzip.NewReader(bytes.NewReader(k.Chart.Data)); err == nil {
		files := tar.NewReader(unzipped)
		for header, err := files.Next(); err == nil; header, err = files.Next() {
			if _, name, _ := strings.Cut(header.Name, "/"); name == "values.yaml" {
				defaults, _ = io.ReadAll(files)
			}
		}
	}
	entry := addons.ValuesFile{Data: field.JSON(treeOf(k.entryIn(k.Addon.Spec).Values))}
	merged, _ := addons.MergeStoredValues([]addons.ValuesFile{{Source: "values.yaml", Data: defaults}}, k.Addon.Spec, entry)
	tree, _ := field.Decode(merged)
	return tree
}

// guessesFor looks for a key that is named like a part of the path, as resources is,
// or whose value is part of the old one, as an image's tag does.
func guessesFor(keys []string, values field.Tree, path field.Path, old, value any) (guesses []guess) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		inner := append(slices.Clone(keys), key)
		if rest, named := namesAfter(path, key); named {
			guesses = slices.Insert(guesses, 0, guess{slices.Concat(inner, rest), value})
		}
		if part, found := replacedPart(key, values[key], old, value); found {
			guesses = append(guesses, guess{inner, part})
		}
		guesses = append(guesses, guessesFor(inner, field.At[field.Tree](values, key), path, old, value)...)
	}
	return guesses
}

// namesAfter returns the field names that follow one in a path, if no item of a list does.
func namesAfter(path field.Path, name string) (rest []string, found bool) {
	for _, element := range slices.Backward(path) {
		if element.FieldName == nil || *element.FieldName == name {
			return rest, element.FieldName != nil
		}
		rest = slices.Insert(rest, 0, *element.FieldName)
	}
	return nil, false
}

// replacedPart returns what has taken the place of a value's text in a field, if the text around it is the same.
func replacedPart(key string, current, old, value any) (part any, found bool) {
	if current != nil && fmt.Sprint(current) == fmt.Sprint(old) {
		return value, true
	}
	text, was := fmt.Sprint(current), field.At[string](old)
	if key == "tag" && text == "" {
		text = was[strings.LastIndex(was, ":")+1:] // An empty tag stands for the chart's appVersion.
	}
	at := strings.LastIndex(was, text)
	if text == "" || at < 0 {
		return nil, false
	}
	middle, hasPrefix := strings.CutPrefix(field.At[string](value), was[:at])
	middle, hasSuffix := strings.CutSuffix(middle, was[at+len(text):])
	if number, err := strconv.ParseInt(middle, 10, 64); err == nil && reflect.TypeOf(current) == reflect.TypeOf(number) {
		return number, hasPrefix && hasSuffix
	}
	return middle, hasPrefix && hasSuffix
}
