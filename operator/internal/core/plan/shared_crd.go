package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/store"
)

var crdSpec = ownership.Yield{Path: field.Named("spec")}

// leftTo names whom a live CRD is left to as it is, or is empty. One from the crds folder is only used if it is someone else's,
// as under Helm. And none is written if that would take away what others may use.
func (p *planner) leftTo() string {
	if !p.manifest.IsCRD() {
		return ""
	}
	live := p.seen.Object
	ours := p.ours()
	repair := p.desired.Mode == Repair
	known, _ := p.remembered(crdSpec)
	p.wasShared = known.Reason == ownership.Shared
	switch {
	case p.wasShared && repair && !ours:
		return known.To // Only a new revision takes a CRD over.
	case p.wasShared && repair && p.cluster.Others.IsRendering(strings.TrimPrefix(known.To, "Addon ")):
		return known.To
	case !ours && p.takesCRD():
	case !ours && !p.manifest.Early, !p.wasShared && p.isUnchangedCRD():
		return ""
	case !ours && p.holding() != NotHeld:
		return "Addon " + live.Addon
	}
	tree := live.Tree()
	writer, edited := field.Writers(tree)(field.Named("spec", "versions"))
	if !edited && live.Addon != "" {
		writer = "Addon " + live.Addon
	}
	switch {
	case !ours && live.Addon == "" && !p.desired.Spec.Adopt, !ours && p.heldByTool() != nil:
		return writer
	case !object.Loses(tree, p.manifest.Tree()):
		return ""
	case edited || !ours:
		return writer
	}
	copies := p.cluster.Others.Copies(p.manifest.ID)
	for _, user := range slices.Sorted(maps.Keys(copies)) {
		if object.Loses(copies[user].Tree(), p.manifest.Tree()) {
			return "Addon " + user
		}
	}
	return ""
}

// isUnchangedCRD reports whether a CRD is as Ballast last wrote it, and no revision is about to change it.
func (p *planner) isUnchangedCRD() bool {
	record := p.record()
	if record.Seen != p.fingerprint() {
		return false
	}
	return p.desired.Mode == Repair || record.Sent == p.digest(nil)
}

// takesCRD reports whether plain manifests meet a CRD that another Addon has only in its crds folder. They are what the CRD's
// makers publish, so they take it over, whichever was installed first.
func (p *planner) takesCRD() bool {
	return p.desired.Spec.Chart.Format == v1.FormatManifests && p.manifest.IsCRD() &&
		p.cluster.Others.Copies(p.manifest.ID)[p.seen.Object.Addon].Early
}

// leave notes that a CRD is left to someone else.
func (p *planner) leave(to string) Step {
	if known, _ := p.remembered(crdSpec); known.To != to || known.Reason != ownership.Shared {
		known.To = to
		known.Reason = ownership.Shared
		p.note(store.Event{
			Type: store.Yielded, Message: fmt.Sprintf("Left %s to %s.", p.manifest, to), Memo: store.Memo{Yields: []store.Yield{known}},
			Cause: "The CRD is theirs, or the chart's copy lacks something that they may use.",
		})
	}
	return Step{}
}
