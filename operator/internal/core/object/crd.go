package object

import (
	"reflect"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
)

// CRDVersion returns the item of a CRD's spec.versions for an apiVersion or the name of a version, or nil if that is not served.
func CRDVersion(crd field.Tree, apiVersion string) field.Tree {
	for _, version := range field.At[[]any](crd, "spec", "versions") {
		if field.At[string](version, "name") == apiVersion[strings.LastIndex(apiVersion, "/")+1:] && field.At[bool](version, "served") {
			return field.At[field.Tree](version)
		}
	}
	return nil
}

func schemaOf(version any) field.Tree {
	return field.At[field.Tree](version, "schema", "openAPIV3Schema")
}

func takesAnyField(schema field.Tree) bool {
	return field.At[bool](schema, "x-kubernetes-preserve-unknown-fields") || field.At[bool](schema, "additionalProperties")
}

// inner returns the schema of a map's field or of a list's items, or nil.
func inner(schema field.Tree, name string) field.Tree {
	if name == field.AnyItem {
		return field.At[field.Tree](schema, "items")
	}
	if property := field.At[field.Tree](schema, "properties", name); property != nil {
		return property
	}
	return field.At[field.Tree](schema, "additionalProperties")
}

// Declares reports whether a CRD's objects may have a field.
func Declares(crd field.Tree, apiVersion string, route field.Route) bool {
	schema := schemaOf(CRDVersion(crd, apiVersion))
	for _, name := range route {
		next := inner(schema, name)
		if next == nil {
			return takesAnyField(schema) && route[0] != "metadata"
		}
		schema = next
	}
	return true
}

// Loses reports whether writing one CRD over another would take away a conversion webhook, a served version, a subresource,
// a field, its type, or a value of an enum.
func Loses(live, wanted field.Tree) bool {
	if field.At[any](live, "spec", "conversion", "webhook") != nil && field.At[any](wanted, "spec", "conversion", "webhook") == nil {
		return true
	}
	return slices.ContainsFunc(field.At[[]any](live, "spec", "versions"), func(version any) bool {
		if !field.At[bool](version, "served") {
			return false
		}
		next := CRDVersion(wanted, field.At[string](version, "name"))
		for name := range field.At[field.Tree](version, "subresources") {
			if field.At[any](next, "subresources", name) == nil {
				return true
			}
		}
		return narrows(schemaOf(version), schemaOf(next))
	})
}

func narrows(live, wanted field.Tree) bool {
	if live == nil || wanted == nil {
		return live != nil
	}
	if kind := field.At[string](wanted, "type"); kind != "" && kind != field.At[string](live, "type") {
		return true
	}
	values, allowed := field.At[[]any](live, "enum"), field.At[[]any](wanted, "enum")
	lost := func(value any) bool {
		return !slices.ContainsFunc(allowed, func(other any) bool { return reflect.DeepEqual(value, other) })
	}
	losesValues := values == nil || slices.ContainsFunc(values, lost)
	narrowsEnum := allowed != nil && losesValues
	closes := takesAnyField(live) && !takesAnyField(wanted)
	if narrowsEnum || closes {
		return true
	}
	for name := range field.At[field.Tree](live, "properties") {
		next := inner(wanted, name)
		isFreeForm := next == nil && takesAnyField(wanted)
		if !isFreeForm && narrows(inner(live, name), next) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"items", "additionalProperties"}, func(key string) bool {
		return narrows(field.At[field.Tree](live, key), field.At[field.Tree](wanted, key))
	})
}
