package offline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/credential"
	"ballast.sh/ballast/operator/internal/core/field"
)

// checkCredentials warns of each inline value that looks like a password. Many who may not read Secrets may read Addons.
func (l *linter) checkCredentials(spec v1.AddonSpec) {
	l.checkValues("values", v1.AddonSpec{Values: spec.Values})
	l.checkValues("valuesYAML", v1.AddonSpec{ValuesYAML: spec.ValuesYAML})
}

func (l *linter) checkValues(name string, part v1.AddonSpec) {
	merged, _ := addons.MergeValues(nil, part) // checkRender reports values that do not parse.
	values, _ := field.Decode(merged)
	for _, path := range credentialsAt(valuePath{steps: []string{"spec", name}, text: "spec." + name}, "", values) {
		l.add(Warning, path.steps, path.text+" looks like a password or a key, and anyone who may read the Addon can read it; "+
			"put it in a Secret, and name that in spec.valuesFrom")
	}
}

// valuePath is where a value stands: as steps for finding its line, and as text for the message.
type valuePath struct {
	steps []string
	text  string
}

func (p valuePath) key(name string) valuePath {
	return valuePath{steps: append(slices.Clone(p.steps), name), text: p.text + "." + name}
}

func (p valuePath) index(i int) valuePath {
	return valuePath{steps: append(slices.Clone(p.steps), strconv.Itoa(i)), text: fmt.Sprintf("%s[%d]", p.text, i)}
}

// credentialsAt returns the paths of the credentials in a value. The name is that of the key or the variable that holds it.
func credentialsAt(path valuePath, name string, value any) (found []valuePath) {
	switch value := value.(type) {
	case field.Tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := key
			if key == "value" {
				name = field.At[string](value, "name") // It is an item of env.
			}
			found = append(found, credentialsAt(path.key(key), name, value[key])...)
		}
	case []any:
		for i, item := range value {
			found = append(found, credentialsAt(path.index(i), "", item)...)
		}
	default:
		isTemplate := strings.HasPrefix(field.At[string](value), "{{")
		if !isTemplate && credential.In(name, value) {
			found = append(found, path)
		}
	}
	return found
}
