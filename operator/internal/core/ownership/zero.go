package ownership

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// WantsPods reports whether a count of 0 at a path is a fault: the manifest asks for more, no rule ignores the count,
// and none of the object's autoscalers is meant to go to 0. A workload with no count asks for 1.
func WantsPods(manifest object.Manifest, count field.Path, rules []Rule, autoscalers []Autoscaler) bool {
	asked, set := field.Get(manifest.Tree(), count)
	ignored := field.WithinAny(count, IgnoredPaths(rules, manifest.ObjectRef))
	switch {
	case ignored, slices.ContainsFunc(autoscalers, func(a Autoscaler) bool { return a.ToZero }):
		return false
	case set:
		return asked != int64(0)
	}
	return manifest.IsWorkload()
}
