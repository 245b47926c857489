// Package suspension reads the annotations that end a suspension at some time, or that suspend only some of an addon's objects.
package suspension

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// End is when the suspension of a whole addon ends. It is zero if that is not set.
func End(addon *v1.Addon) time.Time {
	until, _ := ParseEnd(addon.Annotations[v1.SuspendUntilAnnotation]) // Validate reports a fault.
	return until
}

// EndFormats describes what ParseEnd reads, for an error.
const EndFormats = "a date such as 2030-01-31, or a time with its zone such as 2030-01-31T18:00:00Z"

// ParseEnd reads the end of a suspension or a freeze. A date stands for its start in UTC, as it does in YAML.
func ParseEnd(text string) (time.Time, error) {
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	end, err := time.Parse(layout, text)
	return end.UTC(), err
}

// Validate returns the first fault in the annotations that suspend an Addon or its objects.
func Validate(addon *v1.Addon) error {
	if _, err := Parse(addon.Annotations[v1.SuspendObjectsAnnotation]); err != nil {
		return err
	}
	if !addon.SuspendedByAnnotation() {
		return nil
	}
	value := addon.Annotations[v1.SuspendAnnotation]
	if _, err := strconv.ParseBool(value); err != nil {
		return fmt.Errorf("%s must be true or false, not %q; addonctl resume removes it", v1.SuspendAnnotation, value)
	}
	until := addon.Annotations[v1.SuspendUntilAnnotation]
	if _, err := ParseEnd(until); err != nil && until != "" {
		return fmt.Errorf("%s must be %s, not %q; addonctl resume removes it", v1.SuspendUntilAnnotation, EndFormats, until)
	}
	return nil
}

// Object suspends the objects that match a pattern, as in store.Object.Matches.
type Object struct {
	store.Object

	Until time.Time `json:"until,omitzero"`
}

// Objects is the value of the annotation ballast.sh/suspend-objects.
type Objects []Object

// Parse reads that value, which may be empty.
func Parse(text string) (all Objects, err error) {
	if text == "" {
		return nil, nil
	}
	invalid := fmt.Errorf(`%s must be like [{"kind":"Deployment","name":"coredns","until":"2030-01-01T00:00:00Z"}]; addonctl resume removes it`,
		v1.SuspendObjectsAnnotation)
	var items []struct {
		store.Object

		Until string `json:"until"`
	}
	// A misspelt key would suspend other objects than were meant, or for ever.
	if yaml.UnmarshalStrict([]byte(text), &items) != nil {
		return nil, invalid
	}
	for _, item := range items {
		until, err := ParseEnd(item.Until)
		badEnd := err != nil && item.Until != ""
		if item.Name == "" || badEnd {
			return nil, invalid
		}
		all = append(all, Object{Object: item.Object, Until: until})
	}
	return all, nil
}

// Of returns the suspensions of an Addon's objects that have not ended. A value that does not parse has none.
func Of(addon *v1.Addon, now time.Time) Objects {
	all, _ := Parse(addon.Annotations[v1.SuspendObjectsAnnotation])
	return slices.DeleteFunc(all, func(o Object) bool { return !o.Until.IsZero() && !now.Before(o.Until) })
}

// Encode is the inverse of Parse.
func (all Objects) Encode() string {
	if len(all) == 0 {
		return ""
	}
	return string(field.JSON(all))
}

// Find returns the suspension of an object that lasts longest.
func (all Objects) Find(ref v1.ObjectRef) (longest Object, found bool) {
	for _, o := range all {
		switch {
		case !o.Matches(store.Object(ref)):
		case o.Until.IsZero():
			return o, true
		case !found, o.Until.After(longest.Until):
			longest = o
			found = true
		}
	}
	return longest, found
}

// Has reports whether an object is suspended.
func (all Objects) Has(ref v1.ObjectRef) bool {
	_, found := all.Find(ref)
	return found
}

// String is the pattern as a message has it.
func (o Object) String() string { return strings.TrimSpace(v1.ObjectRef(o.Object).String()) }

// Until returns "until TIME" for a message. If the time is zero, it uses otherwise in its place.
func Until(end time.Time, otherwise string) string {
	if end.IsZero() {
		return "until " + otherwise
	}
	return "until " + end.UTC().Format(time.RFC3339)
}

// Edit is drift that will be undone when a suspension ends, at Until unless that is zero.
type Edit struct {
	Object v1.ObjectRef
	Paths  []string
	Until  time.Time
}

// Edits lists the drift that will be undone when the addon's suspensions end.
func Edits(addon *v1.Addon, log store.State, now time.Time) (edits []Edit) {
	objects := Of(addon, now)
	anySuspended := len(objects) > 0 || addon.Suspended()
	if addon.Spec.Drift == v1.DriftReport || !anySuspended {
		return nil
	}
	if addon.Suspended() {
		whole := Object{Until: End(addon)}
		if addon.Spec.Suspend {
			whole = Object{}
		}
		objects = append(objects, whole)
	}
	for _, record := range log.Records {
		if o, found := objects.Find(v1.ObjectRef(record.Object)); found && record.Drift != nil {
			edits = append(edits, Edit{v1.ObjectRef(record.Object), record.Drift, o.Until})
		}
	}
	return edits
}

// Describe names the first few edits.
func Describe(edits []Edit) string {
	var all []string
	for _, e := range edits {
		all = append(all, fmt.Sprintf("%s: %s", e.Object, problem.List(e.Paths, ", ")))
	}
	return problem.List(all, "; ")
}
