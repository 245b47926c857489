// Package specchange makes the events for the changes of an Addon's spec that no revision accounts for. It compares the spec with
// what the log has of it, so it needs no request, and a restart repeats nothing.
package specchange

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/store"
)

// Outcome says what has come of the spec's generation so far.
type Outcome int

const (
	// Pending leaves the chart, the values and the patches for later, since a revision may be about to tell of them.
	Pending Outcome = iota
	// Revised means that a revision was made from this generation. Its cause says how those changed.
	Revised
	// Unrevised means that no revision is needed, or that none can start for now.
	Unrevised
)

// Facts is all that Events depends on.
type Facts struct {
	Addon   *v1.Addon
	Logged  store.LoggedSpec
	Outcome Outcome
	// Mask needs only a key.
	Mask mask.Masker
}

// Events returns what brings the log up to date with the spec: one event, or none.
func Events(f Facts) []store.Event {
	logged := f.Logged
	keyID := f.Mask.Digest([]byte("spec"))
	sameKey := keyID == logged.KeyID
	if logged.Generation == f.Addon.Generation && sameKey {
		return nil
	}
	fields := fieldsOf(f.Addon.Spec, f.Mask)
	update := store.LoggedSpec{Generation: f.Addon.Generation, KeyID: keyID, Fields: differences(logged.Fields, fields)}
	var changes []store.Change
	if logged.Generation != 0 && logged.Generation != f.Addon.Generation {
		changes = changesOf(logged.Fields, fields, sameKey)
	}
	found := len(changes) > 0
	for _, change := range changes {
		if f.Outcome == Pending && isRendered(change) {
			update.Generation = logged.Generation
			delete(update.Fields, change.Path)
		}
	}
	if f.Outcome != Unrevised {
		changes = slices.DeleteFunc(changes, isRendered)
	}
	// A suspension has an event of its own.
	changes = slices.DeleteFunc(changes, func(c store.Change) bool { return c.Path == ".spec.suspend" })
	if update.Generation == logged.Generation && sameKey && len(update.Fields) == 0 {
		return nil
	}

	update.Claims = author.Claims(f.Addon.Annotations)
	event := store.Event{Type: store.SpecChanged, Changes: changes, Memo: store.Memo{Spec: &update}}
	switch {
	case len(changes) > 0:
		event.Message = "The spec changed: " + strings.ReplaceAll(strings.Join(pathsOf(changes), ", "), ".spec.", "") + "."
	case found, logged.Generation == 0, logged.Generation == f.Addon.Generation, f.Outcome == Revised:
		return bookkeeping(update)
	case !sameKey:
		event.Message = "The spec changed, in a masked field that cannot be compared with its earlier value."
	case f.Addon.Generation > logged.Generation+1:
		event.Message = "The spec changed, and was changed back."
	default:
		return bookkeeping(update) // It is spelled differently, and means the same.
	}
	event.Author = author.OfFields(f.Addon, pathsOf(changes), author.Earlier{Claims: logged.Claims, Created: logged.Time})
	return []store.Event{event}
}

func bookkeeping(update store.LoggedSpec) []store.Event {
	message := fmt.Sprintf("Noted generation %d of the spec.", update.Generation)
	return []store.Event{{Type: store.Verified, Message: message, Memo: store.Memo{Spec: &update}}}
}

// differences returns the fields whose values are new, with null for those that are gone.
func differences(old, next map[string]json.RawMessage) map[string]json.RawMessage {
	changed := maps.Clone(next)
	for path, value := range old {
		if next[path] == nil {
			changed[path] = json.RawMessage("null")
		} else if bytes.Equal(value, next[path]) {
			delete(changed, path)
		}
	}
	return changed
}

// changesOf leaves out a field that has a digest before and after, unless the two were made with the same key.
func changesOf(old, next map[string]json.RawMessage, sameKey bool) (changes []store.Change) {
	for _, path := range slices.Sorted(maps.Keys(differences(old, next))) {
		if sameKey || !isMasked(old[path]) || !isMasked(next[path]) {
			changes = append(changes, store.Change{Path: path, From: old[path], To: next[path]})
		}
	}
	return changes
}

func pathsOf(changes []store.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}
