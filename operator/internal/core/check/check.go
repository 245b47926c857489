// Package check works out which checks an addon has, what requests each sends, and what the responses mean. It sends nothing itself.
package check

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Set has the checks, the trials and the soak that a revision must pass.
type Set struct {
	Checks []v1.Check
	Trial  []v1.Target
	Soak   time.Duration
}

// FromChart reads the annotations of a render's objects, and adds what a chart for cluster DNS gets without any.
func FromChart(objects []object.Manifest) (s Set, err error) {
	for _, manifest := range objects {
		mentions := func(key string) bool { return bytes.Contains(manifest.JSON, []byte(key)) }
		if !mentions(v1.ChecksAnnotation) && !mentions(v1.TrialAnnotation) && !mentions(v1.SoakAnnotation) {
			continue
		}
		if key, err := s.read(manifest); err != nil {
			return Set{}, &AnnotationError{Key: key, Object: manifest.ObjectRef, Err: err}
		}
	}
	s.addClusterDNS(objects)
	return s, nil
}

// AnnotationError is a fault in one of a chart's annotations. Err may quote the annotation.
type AnnotationError struct {
	Key    string
	Object v1.ObjectRef
	Err    error
}

func (e *AnnotationError) Error() string {
	return fmt.Sprintf("the annotation %s of %s is not valid: %s", e.Key, e.Object, e.Err)
}

func (s *Set) read(manifest object.Manifest) (badKey string, err error) {
	annotations := field.Labels(manifest.Tree(), "metadata", "annotations")
	var checks []v1.Check
	if err := yaml.UnmarshalStrict([]byte(annotations[v1.ChecksAnnotation]), &checks); err != nil {
		return v1.ChecksAnnotation, err
	}
	s.Checks = append(s.Checks, checks...)
	if err := Validate(s.Checks); err != nil {
		return v1.ChecksAnnotation, err
	}
	switch text := annotations[v1.TrialAnnotation]; {
	case text == "true" && manifest.IsWorkload():
		s.Trial = append(s.Trial, v1.Target(manifest.ObjectRef))
	case text != "" && text != "false":
		return v1.TrialAnnotation, fmt.Errorf(`it must be "true" or "false" on a workload, and is %q`, text)
	}
	if text := annotations[v1.SoakAnnotation]; text != "" {
		soak, err := time.ParseDuration(text)
		if err != nil {
			return v1.SoakAnnotation, err
		}
		s.Soak = max(s.Soak, soak)
	}
	return "", nil
}

// With returns the chart's set with the spec's checks, trial and soak merged over it. It ignores invalid checks in the spec.
func (s Set) With(spec *v1.AddonSpec) Set {
	own := slices.DeleteFunc(slices.Clone(spec.Checks), func(c v1.Check) bool { return validate(c) != nil })
	charts := slices.DeleteFunc(slices.Clone(s.Checks), func(c v1.Check) bool { return named(own, c.Name) })
	s.Checks = slices.DeleteFunc(append(charts, own...), func(c v1.Check) bool { return c.Skip || isSkippedWithCluster(spec, c) })
	if spec.Trial != nil {
		s.Trial = spec.Trial
	}
	if spec.Soak != nil {
		s.Soak = spec.Soak.Duration
	}
	return s
}

// Skips reports whether a spec turns off the check of a name.
func Skips(spec *v1.AddonSpec, name string) bool {
	return slices.ContainsFunc(spec.Checks, func(c v1.Check) bool { return c.Name == name && c.Skip })
}

func isSkippedWithCluster(spec *v1.AddonSpec, c v1.Check) bool {
	return c.Name == dnsServerCheck && Skips(spec, v1.ClusterChecks)
}

func named(checks []v1.Check, name string) bool {
	return slices.ContainsFunc(checks, func(c v1.Check) bool { return c.Name == name })
}

// Tries reports whether an object gets a trial pod. A DaemonSet gets a canary instead.
func (s Set) Tries(id object.ID) bool {
	return id.IsWorkload() && !id.IsDaemonSet() && slices.ContainsFunc(s.Trial, func(t v1.Target) bool { return t.Matches(id.ObjectRef) })
}

// NeedsTests reports whether a spec's checks run the chart's test hooks.
func NeedsTests(spec *v1.AddonSpec) bool {
	return slices.ContainsFunc(spec.Checks, func(c v1.Check) bool { return c.HelmTests != nil })
}
