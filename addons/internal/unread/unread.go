// Package unread finds the values that a chart does not seem to read, from its files alone. Where it is in doubt, a value counts as read.
package unread

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"helm.sh/helm/v3/pkg/chart"

	"ballast.sh/ballast/addons/internal/values"
)

// Value is a key that the user has set, and that the chart does not read.
type Value struct {
	// Path is made of the user's keys, which may be secret.
	Path []string
	// Suggestion is a key of the chart's own that may have been meant, or empty.
	Suggestion string
}

// reach says how a template could get at the keys of a map.
type reach int

const (
	// byPath means only with a path from .Values.
	byPath reach = iota
	// byName means with any word in an action, since the top of the values is passed around.
	byName
	// wholly means without naming them, as in a map of labels.
	wholly
)

// Find returns the outermost keys that are not read, sorted. encoded is the text of the given values.
func Find(c *chart.Chart, given values.Values, encoded []byte) []Value {
	// Many pass the same globals to all their charts, so any key may stand there.
	r := &reads{global: &key{taken: true}, loose: map[string]bool{}}
	top := &key{}
	r.addChart(top, c, encoded)
	return r.find(given, top, nil, byPath)
}

func (r *reads) find(given values.Values, known *key, path []string, outer reach) (found []Value) {
	reach := r.reachOf(known, path, outer)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		own := append(slices.Clip(path), name)
		switch {
		case known.below[name] != nil:
			inner, _ := given[name].(values.Values)
			found = append(found, r.find(inner, known.below[name], own, reach)...)
		case reach != byPath && r.loose[name]:
		case reach != wholly:
			found = append(found, Value{Path: own, Suggestion: known.suggest(name)})
		default:
			// In a map that may be free-form, only a misspelling of a key that is read by its name is suspect.
			if near := known.nearest(name); near != "" && r.isNamed(known, near) {
				found = append(found, Value{Path: own, Suggestion: near})
			}
		}
	}
	return found
}

func (r *reads) isNamed(parent *key, name string) bool {
	return parent.below[name].read || r.loose[name]
}

func (r *reads) reachOf(k *key, path []string, outer reach) reach {
	switch {
	case k.isChart && k.taken:
		return byName
	case k.isChart:
		return min(outer, byName)
	case k.taken, !k.read:
		return wholly
	case outer == byName && r.loose[path[len(path)-1]]:
		return wholly
	}
	return outer
}

// nearest returns the key below of which a name may be a misspelling, or "".
func (k *key) nearest(name string) (nearest string) {
	const shortName = 5
	tooMany := 3
	if len(name) <= shortName {
		tooMany = 2
	}
	for _, candidate := range slices.Sorted(maps.Keys(k.below)) {
		if count := slips(strings.ToLower(name), strings.ToLower(candidate)); count < tooMany {
			nearest = candidate
			tooMany = count
		}
	}
	return nearest
}

// slips counts the edits between two names. Two swapped letters are one, and so is replicas for replicacount.
func slips(a, b string) int {
	letters := func(name string) []byte { return slices.Sorted(slices.Values([]byte(name))) }
	stem := func(name string) string { return strings.TrimSuffix(strings.TrimSuffix(name, "count"), "s") }
	edits := levenshtein.ComputeDistance(a, b)
	isSwap := edits == 2 && slices.Equal(letters(a), letters(b))
	if isSwap || stem(a) == stem(b) {
		return min(edits, 1)
	}
	return edits
}

// suggest is nearest, or else the path of the same name one level further down, if only one map has it.
func (k *key) suggest(name string) string {
	if near := k.nearest(name); near != "" {
		return near
	}
	var paths []string
	for parent, inner := range k.below {
		if inner.below[name] != nil {
			paths = append(paths, parent+"."+name)
		}
	}
	if len(paths) != 1 {
		return ""
	}
	return paths[0]
}
