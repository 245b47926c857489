package object

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/health"
)

var (
	// Replicas is where the built-in kinds keep their count.
	Replicas = field.Named("spec", "replicas")
	// TTL is where a Job says how soon it is removed once it has finished.
	TTL = field.Named("spec", "ttlSecondsAfterFinished")
	// HookRun ties a hook's object to one run, so that after a crash it is watched and not made again.
	HookRun = field.Named("metadata", "annotations", "ballast.sh/hook-run")
	// ResourceVersion makes the server refuse an apply that carries it, if the object has another.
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
	// HasRivals is set if someone else owns a field, other than through a subresource.
	HasRivals bool
	// Fingerprint covers the fields that Ballast owns, and their values.
	Fingerprint Digest
	Health      health.Result
	// Scale is set if the object has a count.
	Scale *Scale
	// Tally counts the moves of others that led to this version, which can come faster than reconciles do.
	Tally fight.Tally

	volumeInUse bool
}

// Read sums up the server's JSON for an object of the given kind.
func Read(kind ID, data []byte) (*Live, error) {
	tree, err := field.Decode(data)
	meta := field.At[field.Tree](tree, "metadata")
	if err != nil || meta == nil {
		return nil, fmt.Errorf("the server's answer for a %s is not an object", kind.Kind)
	}
	tree["apiVersion"] = kind.APIVersion
	tree["kind"] = kind.Kind
	owners := field.OwnersOf(tree)
	live := &Live{
		ID: kind, JSON: data, UID: field.At[string](meta, "uid"),
		ResourceVersion: field.At[string](meta, "resourceVersion"),
		Generation:      field.At[int64](meta, "generation"),
		Addon:           field.At[string](meta, "labels", v1.AddonLabel),
		Deleting:        meta["deletionTimestamp"] != nil,
		volumeInUse:     kind.Is("PersistentVolume") && volumeInUse(tree),
		HasRivals:       owners.Any(field.Owner.DirectRival),
		Health:          health.Of(kind.Group, kind.Kind, tree),
		Scale:           scaleOf(kind, tree, owners),
	}
	live.Namespace = field.At[string](meta, "namespace")
	live.Name = field.At[string](meta, "name")
	live.Kept = live.HoldsData() || kept(tree)
	live.Fingerprint = fingerprint(live, tree, owners)
	return live, nil
}

// HoldsData is also true of a PersistentVolume that is bound, or whose storage would be deleted with it.
func (l *Live) HoldsData() bool { return l.ID.HoldsData() || l.volumeInUse }

func volumeInUse(tree field.Tree) bool {
	return field.At[string](tree, "status", "phase") == "Bound" || field.At[string](tree, "spec", "persistentVolumeReclaimPolicy") != "Retain"
}

// Tree decodes a fresh copy.
func (l *Live) Tree() field.Tree { return decode(l.ID, l.JSON) }

// PodSelector is the label selector of a workload's pods.
func (l *Live) PodSelector() string {
	tree := l.Tree()
	if l.Is("ReplicationController") {
		return field.Labels(tree, "spec", "selector").String()
	}
	var selector metav1.LabelSelector
	_ = json.Unmarshal(field.JSON(field.At[any](tree, "spec", "selector")), &selector) // The server has validated it.
	return metav1.FormatLabelSelector(&selector)
}

// HookRun returns the run of a hook that has made the object, if any has.
func (l *Live) HookRun() string {
	run, _ := field.Get(l.Tree(), HookRun)
	return field.At[string](run)
}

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

// Tallied returns the object with the tally of the version before, brought up to date. A field that Ballast writes starts again from
// nothing: the log counts the fights that Ballast is in.
func (l *Live) Tallied(earlier *Live, now time.Time) *Live {
	if earlier == nil || earlier.UID != l.UID {
		return l
	}
	next := *l
	next.Tally = earlier.Tally
	scaled := l.Scale != nil && earlier.Scale != nil && l.Scale.Count != earlier.Scale.Count
	if !l.HasRivals && !earlier.HasRivals && !scaled {
		return &next
	}
	moves := fight.Moves(earlier.Tree(), l.Tree())
	next.Tally = next.Tally.After(moves, now)
	for _, move := range moves {
		if move.Manager == field.Manager {
			next.Tally = slices.DeleteFunc(next.Tally, func(f fight.Field) bool { return f.Path.Equals(move.Path) })
		}
	}
	return &next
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
