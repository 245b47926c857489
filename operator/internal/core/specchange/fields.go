package specchange

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/store"
)

// longestValue bounds the JSON that the log keeps of one field. It has a digest of a longer one.
const longestValue = 1000

// rendered are the fields whose change a revision's cause tells of.
var rendered = []string{
	".spec.chart.name", ".spec.chart.version", ".spec.chart.digest", ".spec.chart.format",
	".spec.values", ".spec.valuesYAML", ".spec.valuesFrom", ".spec.patches",
}

// public are the fields that hold no secret. Every other is masked, so that a new field is safe until someone adds it here.
var public = []string{
	".spec.namespace", ".spec.releaseName", ".spec.valuesFrom", ".spec.ignore", ".spec.recreate", ".spec.dependsOn", ".spec.windows",
	".spec.adopt", ".spec.replaces", ".spec.drift", ".spec.trial", ".spec.soak", ".spec.onFailure", ".spec.timeout",
	".spec.deletionPolicy", ".spec.suspend",
	".spec.chart.name", ".spec.chart.format", ".spec.chart.from", ".spec.chart.version", ".spec.chart.digest", ".spec.chart.secretRef",
	".spec.chart.passCredentials", ".spec.chart.plainHTTP", ".spec.chart.provider", ".spec.chart.verify",
}

// addresses are public unless they have a login, a query or a fragment, any of which may hold a token.
var addresses = []string{".spec.chart.repository", ".spec.chart.url"}

func isRendered(change store.Change) bool { return slices.Contains(rendered, change.Path) }

func isMasked(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"masked:`)) }

// fieldsOf returns the fields of a spec and of its chart, by path, as the log may have them.
func fieldsOf(spec v1.AddonSpec, masker mask.Masker) map[string]json.RawMessage {
	tree := field.TreeOf(spec)
	chart := field.At[field.Tree](tree, "chart")
	delete(tree, "chart")
	fields := map[string]json.RawMessage{}
	for prefix, values := range map[string]field.Tree{".spec.": tree, ".spec.chart.": chart} {
		for name, value := range values {
			data := field.JSON(value)
			if !isShown(prefix+name, string(data)) {
				data = field.JSON(masker.Text(string(data)))
			}
			fields[prefix+name] = data
		}
	}
	return fields
}

func isShown(path, value string) bool {
	switch {
	case len(value) > longestValue:
		return false
	case slices.Contains(addresses, path):
		return !strings.ContainsAny(value, "@?#")
	}
	return slices.Contains(public, path)
}
