package controller

import (
	"crypto/rand"

	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/specchange"
)

// logSpecChanges logs the changes of the spec that no revision tells of. It is called before the first decision, with a zero one,
// so that history has a change before its effects. It is called again after, when it is known whether a revision is coming.
func (r *reconciliation) logSpecChanges(decision rollout.Decision) {
	addon, head := r.facts.Addon, r.facts.Head
	if addon.DeletionTimestamp != nil {
		return // Deletion raises the generation too.
	}
	facts := specchange.Facts{Addon: addon, Logged: r.log.State().Spec, Mask: r.specMasker()}
	switch {
	case head != nil && head.Generation == addon.Generation && head.UID == string(addon.UID) && head.Restores == nil:
		facts.Outcome = specchange.Revised
	case !revisionMayBeNear(decision.Readiness):
		facts.Outcome = specchange.Unrevised
	case r.memory.pendingGeneration == addon.Generation:
		return // All that need not wait for the revision is in the log.
	default:
		r.memory.pendingGeneration = addon.Generation
	}
	r.log.Append(specchange.Events(facts)...)
}

func revisionMayBeNear(readiness rollout.Readiness) bool {
	switch readiness.Wait.Reason {
	case rollout.ForRender, rollout.ForOtherChanges, rollout.ForDependencies, rollout.ForAddon, rollout.ForHook, rollout.ForStatus:
		return true
	}
	return readiness.Kind == rollout.Unknown
}

// specMasker has the revisions' key. Before the first revision there is only one in memory, since no key may be in the log.
func (r *reconciliation) specMasker() mask.Masker {
	if r.facts.Head != nil {
		return mask.Masker{Key: r.facts.Head.Key}
	}
	if r.memory.specKey == nil {
		r.memory.specKey = []byte(rand.Text())
	}
	return mask.Masker{Key: r.memory.specKey}
}
