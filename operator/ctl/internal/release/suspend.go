package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
)

// ErrNoObject says that a suspension has matched none of the addon's objects.
var ErrNoObject = errors.New("has no such object")

// timestamp is nil for the zero time.
func timestamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}

// Suspend asks the operator to stop writing to an addon's objects, until a time unless that is zero.
func Suspend(until time.Time) Request {
	return Request{
		annotation: v1.SuspendAnnotation, value: new("true"), also: map[string]*string{v1.SuspendUntilAnnotation: timestamp(until)},
		answer: func(addon *v1.Addon) (string, error) {
			if !stopped(addon) || addon.Status.Acknowledged.SuspendUntil != ptr.Deref(timestamp(until), "") {
				return "", nil
			}
			return fmt.Sprintf("Suspended %s. Ballast leaves its objects alone %s.%s",
				addon.Name, suspension.Until(until, "`addonctl resume "+addon.Name+"`"), stillScaled(addon, nil)), nil
		},
	}
}

// stillScaled warns that a suspension stops only Ballast. With no objects, all are meant.
func stillScaled(addon *v1.Addon, objects suspension.Objects) string {
	for _, y := range addon.Status.Yielded {
		autoscaled := strings.HasSuffix(y.Path, ".replicas") && y.Reason != ownership.Ignored && y.Reason != ownership.Lapsed
		isSuspended := objects == nil || objects.Has(y.Object)
		if autoscaled && isSuspended {
			return fmt.Sprintf(" That does not stop %s, which scales %s.", y.To, y.Object)
		}
	}
	return ""
}

// without returns an Addon's suspensions, except for those that the patterns cover.
func without(addon *v1.Addon, patterns []store.Object) suspension.Objects {
	return slices.DeleteFunc(suspension.Of(addon, time.Now()), func(o suspension.Object) bool {
		return slices.ContainsFunc(patterns, func(p store.Object) bool { return p.Matches(o.Object) })
	})
}

// setObjects changes the list only if the Addon is as it was read, since someone else may be suspending another object.
func setObjects(all suspension.Objects, done func(*v1.Addon) (string, error)) Request {
	r := Request{annotation: v1.SuspendObjectsAnnotation, exclusive: true, sameAs: func(string) bool { return true }}
	if len(all) > 0 {
		r.value = new(all.Encode())
	}
	r.answer = func(addon *v1.Addon) (string, error) {
		acknowledged := addon.Status.Acknowledged.SuspendObjects
		if acknowledged != addon.Annotations[r.annotation] && acknowledged != suspension.Of(addon, time.Now()).Encode() {
			return "", nil
		}
		return done(addon)
	}
	return r
}

// SuspendObjects asks the operator to leave some objects alone, and to go on managing the rest.
func SuspendObjects(addon *v1.Addon, patterns []store.Object, until time.Time) Request {
	var added suspension.Objects
	for _, pattern := range patterns {
		added = append(added, suspension.Object{Object: pattern, Until: until.UTC()})
	}
	return setObjects(append(without(addon, patterns), added...), func(addon *v1.Addon) (string, error) {
		var names []string
		for _, o := range added {
			count := len(names)
			for _, suspended := range addon.Status.SuspendedObjects {
				if o.Matches(store.Object(suspended.Object)) {
					names = append(names, suspended.Object.String())
				}
			}
			if len(names) == count {
				return "", exit.Usage.Errorf("%s %w as %s; `addonctl blame %[1]s` lists what it has", addon.Name, ErrNoObject, o)
			}
		}
		return fmt.Sprintf("Suspended %s %s. The rest of %s is still managed.%s",
			strings.Join(names, ", "), suspension.Until(until, "`addonctl resume "+addon.Name+"`"), addon.Name, stillScaled(addon, added)), nil
	})
}

func resumeObjects(addon *v1.Addon, patterns []store.Object) (Request, error) {
	left := without(addon, patterns)
	if len(left) == len(suspension.Of(addon, time.Now())) {
		return Request{}, exit.No.Errorf("no such object of %s is suspended on its own; --object must cover one of %v", addon.Name, left)
	}
	r := setObjects(left, func(*v1.Addon) (string, error) { return "Resumed those objects of " + addon.Name + ".", nil })
	r.ifGone = ifLetGo(addon)
	return r, nil
}

// Resume undoes SuspendObjects for the objects that the patterns cover. With none, it undoes both that and Suspend for the whole addon.
// It leaves spec.suspend to whoever applies the spec.
func Resume(addon *v1.Addon, patterns []store.Object) (Request, error) {
	if patterns != nil {
		return resumeObjects(addon, patterns)
	}
	if addon.Spec.Suspend {
		return Request{}, exit.No.Errorf("%s is suspended by spec.suspend; remove that field where the Addon is declared", addon.Name)
	}
	r := Request{annotation: v1.SuspendAnnotation, ifGone: ifLetGo(addon), also: map[string]*string{
		v1.SuspendAnnotation: nil, v1.SuspendUntilAnnotation: nil, v1.SuspendObjectsAnnotation: nil,
	}}
	message := "Resumed " + addon.Name + "."
	switch {
	case addon.Suspended() || stopped(addon):
	case addon.Annotations[v1.SuspendObjectsAnnotation] != "":
		r.annotation = v1.SuspendObjectsAnnotation
	default:
		message = addon.Name + " is not suspended."
	}
	r.answer = func(addon *v1.Addon) (string, error) {
		if stopped(addon) || addon.Status.Acknowledged.SuspendObjects != "" {
			return "", nil
		}
		return message, nil
	}
	return r, nil
}

func stopped(addon *v1.Addon) bool {
	return meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionSuspended)
}

func refuseIfSuspended(addon *v1.Addon, verb string) error {
	if addon.Suspended() {
		return exit.No.Errorf("cannot %s %s while it is suspended; resume it first", verb, addon.Name)
	}
	return nil
}
