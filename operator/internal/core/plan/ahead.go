package plan

import (
	"bytes"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/util/validation"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

// Two kinds of write change nothing that runs: new version labels, and the CRDs of a first install. They need no dry run if they are made
// ahead of all others, since a refusal then still stops the revision in time.

// relabel plans for an object that is as Ballast last wrote it, and of which only the version labels change. It returns nil for any other.
func (p *planner) relabel(sent string, omitted []field.Path) *Step {
	record := p.record()
	if p.desired.Install || !p.ours() || record.Seen != p.fingerprint() || record.Schema != "" || !p.manifest.MayBeRelabelled() {
		return nil
	}
	next := field.Labels(p.rendered(), "metadata", "labels")
	last := maps.Clone(next)
	var changes []store.Change
	for _, key := range object.VersionLabels {
		was := field.At[string](p.live(), "metadata", "labels", key)
		if !next.Has(key) || next[key] == was {
			continue
		}
		if validation.IsValidLabelValue(next[key]) != nil {
			return nil
		}
		last[key] = was
		changes = append(changes, p.change(field.Difference{Path: field.Named("metadata", "labels", key), From: was, To: next[key]}))
	}
	// If the manifest with the live labels has the digest of what was last sent, nothing else has changed.
	around := bytes.Split(p.manifest.JSON, field.JSON(next))
	if len(around) != 2 || p.digestOf(bytes.Join(around, field.JSON(last)), omitted) != record.Sent {
		return nil
	}
	step := &Step{Action: Update, OnlyLabels: true, Sent: sent, Schema: p.seen.Schema}
	step.Claim.Yielded = p.yielded()
	step.Outcome = store.Event{Type: store.Applied, Message: fmt.Sprintf("Updated %s.", p.manifest), Changes: changes}
	step.Body = func() field.Tree {
		body := p.body(p.yielded(), p.contested())
		field.Set(body, object.ResourceVersion, p.seen.Object.ResourceVersion) // The cache may have yet to hear of an edit.
		return body
	}
	return step
}

// isAhead reports whether an object is as a later revision wrote it, which then went no further.
func (p *planner) isAhead() bool {
	record := p.record()
	return p.desired.Mode == Repair && record.Revision > p.desired.Revision && record.Seen == p.fingerprint()
}

// createsAhead reports whether a missing object is a CRD that a first install makes before anything else. A hook comes before all
// but those of the crds folder.
func (p *planner) createsAhead() bool {
	if p.desired.Mode != QuickCheck || !p.manifest.IsCRD() || !p.desired.Install || p.desired.Spec.Adopt || p.rules() != nil {
		return false
	}
	return p.manifest.Early || !p.desired.AfterHooks
}
