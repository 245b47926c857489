package ownership

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// AsksForPods reports whether a manifest has more than 0 at the path of its count. A workload with no count asks for 1.
func AsksForPods(manifest object.Manifest, count field.Path) bool {
	if asked, set := field.Get(manifest.Tree(), count); set {
		return asked != int64(0)
	}
	return manifest.IsWorkload()
}

// MayGoToZero reports whether a rule ignores an object's count, or one of its autoscalers is meant to go to 0.
func MayGoToZero(id object.ID, count field.Path, rules []Rule, autoscalers []Autoscaler) bool {
	ignored := field.WithinAny(count, IgnoredPaths(rules, id.ObjectRef))
	return ignored || slices.ContainsFunc(autoscalers, func(a Autoscaler) bool { return a.ToZero })
}
