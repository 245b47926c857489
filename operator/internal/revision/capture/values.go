package capture

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// exact is a map that must replace the chart's default. Helm would merge the two.
type exact field.Tree

// over returns the values that turn a chart's defaults into those wanted.
func over(defaults, wanted field.Tree) field.Tree {
	values := field.Tree{}
	for key, value := range wanted {
		fallback, _ := defaults[key].(field.Tree)
		switch typed := value.(type) {
		case exact:
			value = replacing(fallback, typed)
		case field.Tree:
			value = over(fallback, typed)
		}
		tree, isMap := value.(field.Tree)
		isEmptyMap := isMap && len(tree) == 0
		bothEmpty := empty(value) && empty(defaults[key])
		if isEmptyMap || bothEmpty {
			continue
		}
		values[key] = value
	}
	return values
}

// replacing returns wanted, with a null for each default that it lacks.
func replacing(defaults, wanted field.Tree) field.Tree {
	values := field.Tree{}
	for key := range defaults {
		values[key] = nil
	}
	for key, value := range wanted {
		if tree, isMap := value.(field.Tree); isMap {
			value = replacing(field.At[field.Tree](defaults, key), tree)
		}
		values[key] = value
	}
	return values
}

func empty(value any) bool {
	switch string(field.JSON(value)) {
	case "null", "{}", "[]", `""`, "false":
		return true
	}
	return false
}

// list returns the list under the given keys. It is never nil, which would read as a null.
func list(node any, names ...string) []any {
	return append([]any{}, field.At[[]any](node, names...)...)
}

// Fill writes the result into a spec. Nulls go into valuesYAML, since kubectl drops them from values.
func (r Result) Fill(spec *v1.AddonSpec) error {
	spec.Namespace = r.Namespace
	spec.Chart.Name = r.Chart
	spec.Chart.Version = r.Version
	spec.Adopt = true
	spec.Patches = r.Patches
	spec.Replaces = r.Replaces
	spec.Values = nil
	spec.ValuesYAML = ""
	plain, nulls := splitNulls(r.Values)
	if len(plain) > 0 {
		spec.Values = &runtime.RawExtension{Raw: field.JSON(plain)}
	}
	if len(nulls) == 0 {
		return nil
	}
	data, err := yaml.Marshal(nulls)
	spec.ValuesYAML = string(data)
	return err
}

// splitNulls splits values into those without nulls and those with, so that merging the two gives the values back. A list that holds a
// null goes whole into nulls.
func splitNulls(values field.Tree) (plain, nulls field.Tree) {
	plain = field.Tree{}
	nulls = field.Tree{}
	for key, value := range values {
		tree, isMap := value.(field.Tree)
		switch {
		case !holdsNull(value):
			plain[key] = value
		case !isMap:
			nulls[key] = value
		default:
			rest, inner := splitNulls(tree)
			nulls[key] = inner
			if len(rest) > 0 {
				plain[key] = rest
			}
		}
	}
	return plain, nulls
}

func holdsNull(value any) bool {
	switch typed := value.(type) {
	case field.Tree:
		return slices.ContainsFunc(slices.Collect(maps.Values(typed)), holdsNull)
	case []any:
		return slices.ContainsFunc(typed, holdsNull)
	}
	return value == nil
}
