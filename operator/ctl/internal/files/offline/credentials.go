package offline

import (
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/credential"
	"ballast.sh/ballast/operator/internal/core/field"
)

// checkCredentials warns of each inline value that looks like a password. Many who may not read Secrets may read Addons.
func (l *linter) checkCredentials(spec v1.AddonSpec) {
	for _, inline := range inlineValues(spec) {
		for _, path := range credentialsAt(inline.path, "", inline.values) {
			l.add(Warning, path.steps, path.text+" looks like a password or a key, and anyone who may read the Addon can read it; "+
				"put it in a Secret, and name that in spec.valuesFrom")
		}
	}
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
