package offline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// valuesAt are the values that one field of an Addon holds.
type valuesAt struct {
	path   valuePath
	values field.Tree
}

func inlineValues(spec v1.AddonSpec) []valuesAt {
	top := valuePath{steps: []string{"spec"}, text: "spec"}
	all := []valuesAt{
		{path: top.key("values"), values: valuesOf(nil, v1.AddonSpec{Values: spec.Values})},
		{path: top.key("valuesYAML"), values: valuesOf(nil, v1.AddonSpec{ValuesYAML: spec.ValuesYAML})},
	}
	for i, entry := range spec.Kubernetes {
		all = append(all, valuesAt{path: top.key("kubernetes").index(i).key("values"), values: valuesOf(nil, v1.AddonSpec{Values: entry.Values})})
	}
	return all
}

// valuesOf gives nothing for values that do not parse, which checkRender reports.
func valuesOf(from []addons.ValuesFile, spec v1.AddonSpec) field.Tree {
	merged, _ := addons.MergeValues(from, spec)
	values, _ := field.Decode(merged)
	return values
}

// valuePath is where a value stands: as steps for finding its line, and as text for the message.
type valuePath struct {
	steps []string
	text  string
}

func (p valuePath) key(names ...string) valuePath {
	return valuePath{steps: slices.Concat(p.steps, names), text: p.text + "." + strings.Join(names, ".")}
}

func (p valuePath) index(i int) valuePath {
	return valuePath{steps: append(slices.Clone(p.steps), strconv.Itoa(i)), text: fmt.Sprintf("%s[%d]", p.text, i)}
}
