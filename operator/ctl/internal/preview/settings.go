package preview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

// Settings lists how two specs differ. Values and patches show in what they render, where secrets are masked.
func Settings(from, to v1.AddonSpec) []store.Change {
	a, b := flatten(from), flatten(to)
	both := maps.Clone(a)
	maps.Copy(both, b)
	var changes []store.Change
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if !bytes.Equal(a[path], b[path]) {
			changes = append(changes, store.Change{Path: path, From: shown(path, a[path]), To: shown(path, b[path])})
		}
	}
	return changes
}

// shown masks a value of an entry of spec.kubernetes. Its key is named, since an entry for a later version renders nothing yet.
func shown(path string, value json.RawMessage) json.RawMessage {
	if value != nil && strings.Contains(path, "].values") {
		return field.JSON("masked")
	}
	return value
}

// addLeaves adds each field of a tree that is not a map.
func addLeaves(fields map[string]json.RawMessage, path string, node any) {
	tree, isTree := node.(field.Tree)
	if !isTree {
		fields[path] = field.JSON(node)
	}
	for key, inner := range tree {
		addLeaves(fields, path+field.Format(field.Named(key)), inner)
	}
}

func flatten(spec v1.AddonSpec) map[string]json.RawMessage {
	spec.Values = nil
	spec.ValuesYAML = ""
	spec.Patches = nil
	for _, text := range []*string{&spec.Chart.Repository, &spec.Chart.URL} {
		if address, err := url.Parse(*text); err == nil && address.User != nil {
			address.User = nil
			*text = address.String()
		}
	}
	tree, _ := field.Decode(field.JSON(spec))
	fields := map[string]json.RawMessage{}
	for name, value := range field.At[field.Tree](tree, "chart") {
		fields[".spec.chart."+name] = field.JSON(value)
	}
	for i, entry := range field.At[[]any](tree, "kubernetes") {
		addLeaves(fields, fmt.Sprintf(".spec.kubernetes[%d]", i), entry)
	}
	delete(tree, "chart")
	delete(tree, "kubernetes")
	for name, value := range tree {
		fields[".spec."+name] = field.JSON(value)
	}
	return fields
}
