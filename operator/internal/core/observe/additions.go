package observe

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

const (
	// longestEditDelay caps the backoff between events about a manager that never stops writing, such as one that renews a lock.
	longestEditDelay = time.Hour
	// listedAdditions is how many fields with one parent are named. More count as one.
	listedAdditions = 50
	// lateAfter is the age above which an event says that the write was noticed late.
	lateAfter = time.Minute
)

var lastApplied = field.Named("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// findAdditions returns an event for changes to the fields that others have set, and that the revision does not set.
func (o *Observer) findAdditions(f Facts, logged store.Observation) (event *store.Event, due time.Time) {
	isUntouched := !f.Live.HasRivals && logged.Additions == nil
	// A Lease is nothing but its holder's writes.
	if f.Revision == 0 || isUntouched || f.Live.Kind == "Lease" {
		return nil, time.Time{}
	}
	live, rendered := f.Live.Tree(), f.Manifest.Tree()
	managed := func(path field.Path) bool { return field.Has(rendered, path) || isYielded(f, path) }
	current := additions(f, live, managed)
	changes := compare(logged.Additions, current)
	if changes == nil {
		return nil, time.Time{}
	}
	// Two cases only look like changes: a field that the revision now sets itself, and a value that it masks differently.
	changes = slices.DeleteFunc(changes, func(c store.Change) bool {
		path, err := field.Parse(c.Path)
		notOthers := err != nil || managed(path)
		takenOver := c.To == nil && notOthers
		return takenOver || f.Mask.Same(c.From, c.To)
	})
	// The changes of a manager that writes too often wait for a later event.
	heldUntil := map[string]time.Time{}
	for _, c := range changes {
		if _, asked := heldUntil[c.Manager]; !asked {
			heldUntil[c.Manager] = o.editor(c.Manager).take(f.Now, longestEditDelay)
		}
		if until := heldUntil[c.Manager]; !until.IsZero() {
			current = keepLogged(current, logged.Additions, c.Path)
			due = rollout.Earliest(due, until)
		}
	}
	changes = slices.DeleteFunc(changes, func(c store.Change) bool { return !heldUntil[c.Manager].IsZero() })
	if compare(logged.Additions, current) == nil {
		return nil, due
	}
	logged.Additions = current
	event = o.describe(f, live, changes)
	event.Memo.Observation = &logged
	return event, due
}

func (o *Observer) editor(manager string) *backoff {
	if o.editors == nil || len(o.editors) > listedAdditions {
		o.editors = map[string]*backoff{}
	}
	if o.editors[manager] == nil {
		o.editors[manager] = &backoff{}
	}
	return o.editors[manager]
}

// isYielded reports whether a field's changes are logged as Scaled.
func isYielded(f Facts, path field.Path) bool {
	return slices.ContainsFunc(f.Log.Yields, func(y store.Yield) bool {
		if y.Object != store.Object(f.Live.ObjectRef) {
			return false
		}
		yielded, err := field.Parse(y.Path)
		return err == nil && field.Within(path, yielded)
	})
}

// Additions lists the fields of an object that only others have set, and that its manifest lacks.
func Additions(live *object.Live, manifest object.Manifest, masker mask.Masker) []store.Change {
	rendered := manifest.Tree()
	return additions(Facts{Live: live, Mask: masker}, live.Tree(), func(path field.Path) bool { return field.Has(rendered, path) })
}

// ByHand reports whether a person has added a field. Programs add fields of their own, and kubectl leaves notes.
func ByHand(added store.Change) bool {
	for _, note := range []string{`kubernetes.io/restartedAt"`, "/change-cause", `["ballast.sh/`} {
		if strings.Contains(added.Path, note) {
			return false
		}
	}
	return field.IsKubectl(added.Manager)
}

// additions lists each field, and each whole item of a list, that only others have set.
func additions(f Facts, live field.Tree, managed func(field.Path) bool) (found []store.Change) {
	owners := field.OwnersOf(live)
	ours := owners.Fields(func(o field.Owner) bool { return !o.Rival() })
	theirs := owners.Fields(field.Owner.DirectRival)
	leaves := theirs.Leaves()
	items := &fieldpath.Set{}
	var all []field.Difference
	theirs.Iterate(func(path field.Path) {
		for i := range path {
			if items.Has(path[:i]) {
				return
			}
		}
		value, _ := field.Get(live, path)
		isItem := path[len(path)-1].Key != nil
		isParent := !isItem && !leaves.Has(path)
		if value == nil || isParent || path.Equals(lastApplied) || managed(path) || !field.Under(ours, live, path).Empty() {
			return
		}
		items.Insert(path.Copy())
		all = append(all, field.Difference{Path: path.Copy(), To: value})
	})
	writer := field.Writers(live)
	for _, d := range f.Mask.Coarsen(field.Coarsen(all, nil, live, listedAdditions), nil, live) {
		manager, _ := writer(d.Path)
		found = append(found, store.Change{Path: field.Format(d.Path), To: f.Mask.Value(f.Live.ObjectRef, d.Path, d.To), Manager: manager})
	}
	return found
}

func index(additions []store.Change, path string) int {
	return slices.IndexFunc(additions, func(c store.Change) bool { return c.Path == path })
}

// compare returns the changes that lead from some additions to others. Who removed one is not known.
func compare(logged, current []store.Change) (changes []store.Change) {
	for _, c := range current {
		if i := index(logged, c.Path); i >= 0 {
			c.From = logged[i].To
		}
		if !bytes.Equal(c.From, c.To) {
			changes = append(changes, c)
		}
	}
	for _, c := range logged {
		if index(current, c.Path) < 0 {
			changes = append(changes, store.Change{Path: c.Path, From: c.To, Manager: field.Unknown})
		}
	}
	return changes
}

// keepLogged returns the current additions with one of them as it was logged.
func keepLogged(current, logged []store.Change, path string) []store.Change {
	current = slices.DeleteFunc(current, func(c store.Change) bool { return c.Path == path })
	if i := index(logged, path); i >= 0 {
		current = append(current, logged[i])
	}
	return current
}

func (o *Observer) describe(f Facts, live field.Tree, changes []store.Change) *store.Event {
	if len(changes) == 0 {
		message := fmt.Sprintf("The revision now manages or masks fields that others had added to %s.", f.Live)
		return &store.Event{Type: store.Observed, Message: message}
	}
	var managers []string
	for i, c := range changes {
		// A field that had the server's default was nobody's, so only the version before tells its value.
		if path, err := field.Parse(c.Path); err == nil && c.From == nil && o.seen != nil && o.seen.UID == f.Live.UID {
			if before, _ := field.Get(o.seen.Tree(), path); !bytes.Equal(f.Mask.Value(f.Live.ObjectRef, path, before), c.To) {
				changes[i].From = f.Mask.Value(f.Live.ObjectRef, path, before)
			}
		}
		if c.Manager != field.Unknown && !slices.Contains(managers, c.Manager) {
			managers = append(managers, c.Manager)
		}
	}
	event := &store.Event{
		Type: store.Edited, Message: fmt.Sprintf("%s changed %s.", cmp.Or(strings.Join(managers, " and "), "Someone"), f.Live),
		Cause: "The chart does not set this, so Ballast leaves it.", Changes: changes, Author: author.OfChanges(changes),
	}
	var written string
	for _, owner := range field.OwnersOf(live) {
		if owner.Subresource == "" && slices.Contains(managers, owner.Manager) {
			written = max(written, owner.Time)
		}
	}
	switch at, err := time.Parse(time.RFC3339, written); {
	case err != nil:
	case !at.After(f.Adopted):
		event.Type = store.Observed
		event.Message = fmt.Sprintf("%s had these fields of others when it was adopted.", f.Live)
	case f.Now.Sub(at) > lateAfter:
		event.Cause += " It was found only now, and was written at " + written + " or earlier."
	}
	return event
}
