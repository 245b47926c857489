package flux

import (
	"regexp"

	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// selector is a target of Kustomize's, whose first four fields are regular expressions.
type selector struct {
	Group, Kind, Namespace, Name      string
	LabelSelector, AnnotationSelector string
}

// plainText matches a pattern that is meant as a name. It may have a variable for Flux to fill in.
var plainText = regexp.MustCompile(`^([\w.:-]|\$\{\w+\})*$`)

// targets returns the Addon's targets for the same objects. A selector that no one target can stand for becomes one for each object.
func (c *Conversion) targets(place string, s selector, objects []object.Manifest) (targets []v1.Target) {
	target, exact := s.target()
	for _, m := range objects {
		if s.selects(m) {
			targets = append(targets, v1.Target(m.ObjectRef))
		}
	}
	switch {
	case objects != nil && targets == nil:
		c.Notes.add("%s is left out, since it selects none of the chart's objects", place)
	case exact:
		return []v1.Target{target}
	case objects == nil:
		c.leaveOut("%s is left out, since a target takes no pattern or selector: name its objects, or adopt the release from a cluster", place)
	default:
		c.Notes.add("%s now names the objects that it selects today, since a target takes no pattern or selector", place)
	}
	return targets
}

func (s selector) target() (target v1.Target, exact bool) {
	target = v1.Target{Group: s.Group, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
	exact = s.LabelSelector == "" && s.AnnotationSelector == ""
	for _, pattern := range []*string{&target.Group, &target.Kind, &target.Namespace, &target.Name} {
		if *pattern == ".*" {
			*pattern = ""
		}
		exact = exact && plainText.MatchString(*pattern)
	}
	return target, exact
}

func (s selector) selects(m object.Manifest) bool {
	isNamed := fits(s.Group, m.Group) && fits(s.Kind, m.Kind) && fits(s.Namespace, m.Namespace) && fits(s.Name, m.Name)
	return isNamed && has(s.LabelSelector, m, "labels") && has(s.AnnotationSelector, m, "annotations")
}

// fits takes a pattern that does not compile to match nothing. Flux could not have installed a release with one.
func fits(pattern, text string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
	return pattern == "" || matched
}

func has(selector string, m object.Manifest, place string) bool {
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(field.Labels(m.Tree(), "metadata", place))
}
