package object

import (
	"crypto/sha256"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/field"
	"ballast.sh/ballast/operator/internal/health"
)

// keptMoves bounds a trail.
const keptMoves = 32

var (
	// Replicas is where the built-in kinds keep their count.
	Replicas = field.Named("spec", "replicas")
	// ResourceVersion, in what is applied, makes the server refuse it if the object has another.
	ResourceVersion = field.Named("metadata", "resourceVersion")
)

// Live is an object as the server had it. It does not change.
type Live struct {
	ID

	JSON                 []byte
	UID, ResourceVersion string
	Generation           int64
	// Addon is the value of the addon label.
	Addon    string
	Deleting bool
	// Kept is set for an object that is never deleted.
	Kept bool
	// Fingerprint covers the fields that Ballast owns, and their values.
	Fingerprint Digest
	Health      health.Verdict
	// Scale is set if the object has a count.
	Scale *Scale
}

// Scale is a workload's count, and who moves it.
type Scale struct {
	Path  field.Path
	Count int64
	// Manager owns the count. Subresource says that it wrote through scale, and that Ballast has not since.
	Manager     string
	Subresource bool
	// Trail lists the latest moves by others, which can come faster than passes do.
	Trail []Move
}

// Move is one change of a count.
type Move struct {
	From, To, Generation int64
	Manager              string
}

// Read sums up the server's JSON for an object of the given kind.
func Read(kind ID, data []byte) (*Live, error) {
	tree, err := field.Decode(data)
	meta := field.At[field.Tree](tree, "metadata")
	if err != nil || meta == nil {
		return nil, fmt.Errorf("the server's answer for a %s is not an object", kind.Kind)
	}
	tree["apiVersion"], tree["kind"] = kind.APIVersion, kind.Kind
	owners := field.OwnersOf(tree)
	live := &Live{
		ID: kind, JSON: data, UID: field.At[string](meta, "uid"),
		ResourceVersion: field.At[string](meta, "resourceVersion"),
		Generation:      field.At[int64](meta, "generation"),
		Addon:           field.At[string](meta, "labels", v1.AddonLabel),
		Deleting:        meta["deletionTimestamp"] != nil,
		Kept:            kind.HoldsData() || kept(tree),
		Health:          health.Of(kind.Group, kind.Kind, tree),
		Scale:           scaleOf(tree, owners),
	}
	live.Namespace, live.Name = field.At[string](meta, "namespace"), field.At[string](meta, "name")
	live.Fingerprint = fingerprint(live, tree, owners)
	return live, nil
}

// Tree decodes a fresh copy.
func (l *Live) Tree() field.Tree { return decode(l.ID, l.JSON) }

// Content covers all that a person can edit, whoever owns it.
func (l *Live) Content() Digest {
	tree := l.Tree()
	delete(tree, "status")
	field.Remove(tree, field.Named("metadata", "managedFields"))
	field.Remove(tree, ResourceVersion)
	return sha256.Sum256(field.JSON(tree))
}

// Alike reports whether two states of an object have the same fields of Ballast's, and the same count.
func (l *Live) Alike(other *Live) bool {
	if l.Scale != nil && other.Scale != nil && l.Scale.Count != other.Scale.Count {
		return false
	}
	return l.Fingerprint == other.Fingerprint && l.Addon == other.Addon
}

// fingerprint is taken from the server's answer, so defaults, canonical forms and webhooks' edits are not drift.
func fingerprint(live *Live, tree field.Tree, owners field.Owners) Digest {
	owned := owners.Fields(field.Owner.Ours)
	var entries []any
	for _, owner := range owners {
		if owner.Ours() {
			entries = append(entries, owner.Operation, owner.Entry["fieldsV1"])
		}
	}
	return sha256.Sum256(field.JSON([]any{live.UID, live.Deleting, entries, field.Outline(tree, owned)}))
}

func scaleOf(tree field.Tree, owners field.Owners) *Scale {
	scale := Scale{Path: Replicas, Manager: field.Unknown}
	for _, owner := range owners {
		if owner.Subresource == "scale" {
			// A custom resource may keep its count anywhere.
			owner.Fields().Leaves().Iterate(func(path field.Path) { scale.Path = path.Copy() })
		}
	}
	count, _ := field.Get(tree, scale.Path)
	var counted bool
	if scale.Count, counted = count.(int64); !counted {
		return nil
	}
	entry := []string{"fieldsV1"}
	for _, element := range scale.Path {
		if element.FieldName != nil {
			entry = append(entry, "f:"+*element.FieldName)
		}
	}
	for _, owner := range owners {
		if field.At[field.Tree](owner.Entry, entry...) != nil && scale.Manager != field.Manager && (owner.Ours() || !scale.Subresource) {
			scale.Manager, scale.Subresource = owner.Manager, owner.Subresource == "scale"
		}
	}
	return &scale
}

// After returns the object with the trail that leads to it from an earlier state.
func (l *Live) After(earlier *Live) *Live {
	if earlier == nil || earlier.UID != l.UID || l.Scale == nil || earlier.Scale == nil || l.Scale.Manager == field.Manager {
		return l
	}
	next, scale := *l, *l.Scale
	next.Scale, scale.Trail = &scale, earlier.Scale.Trail
	if scale.Count != earlier.Scale.Count {
		kept := slices.Clone(scale.Trail[max(0, len(scale.Trail)-keptMoves+1):])
		scale.Trail = append(kept, Move{earlier.Scale.Count, scale.Count, l.Generation, scale.Manager})
	}
	return &next
}

// Presence says what is known of whether an object exists.
type Presence int

const (
	// Unknown needs a direct read: the watch is broken, or the object left it and may only have lost its label.
	Unknown Presence = iota
	// Unseen is not among the labelled objects. It is absent, or someone else's.
	Unseen
	// Absent was confirmed by the server.
	Absent
	// Present exists.
	Present
	// Unserved is of a kind that the server does not have.
	Unserved
)

// Sighting is what is known of one object.
type Sighting struct {
	Presence Presence
	// Object is the live object, or else its last known state, if any.
	Object *Live
}
