package ownership

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Rule is one path of spec.ignore.
type Rule struct {
	Target v1.Target
	Path   field.Path
}

// identity is what every apply must carry.
var identity = []field.Path{
	field.Named("apiVersion"), field.Named("kind"), field.Named("metadata", "name"), field.Named("metadata", "namespace"),
}

// ParseRules reads spec.ignore.
func ParseRules(ignore []v1.IgnoreRule) ([]Rule, error) {
	var rules []Rule
	for i, rule := range ignore {
		for _, text := range rule.Paths {
			path, err := field.Parse(text)
			if err != nil {
				return nil, fmt.Errorf("spec.ignore[%d]: %w", i, err)
			}
			if slices.ContainsFunc(identity, func(part field.Path) bool { return field.Within(part, path) }) {
				return nil, fmt.Errorf("spec.ignore[%d]: %s identifies the object, so it cannot be left to others", i, text)
			}
			rules = append(rules, Rule{rule.Target, path})
		}
	}
	return rules, nil
}

// IgnoredPaths lists the paths of the rules that apply to an object, whether or not it has them.
func IgnoredPaths(rules []Rule, ref v1.ObjectRef) (paths []field.Path) {
	for _, rule := range rules {
		if rule.Target.Matches(ref) {
			paths = append(paths, rule.Path)
		}
	}
	return paths
}
