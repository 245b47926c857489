package apply

import (
	"context"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Relabel writes the objects of which a revision changes only the version labels. If one of them cannot be written, the whole revision is
// dry-run, which shows whether it may go on all the same, as when it brings the fix for a webhook.
func (s *Session) Relabel(ctx context.Context, rev *rollout.Revision, onlyDryRun bool, o CheckOptions) rollout.Obstacle {
	if !rev.RelabelsAhead() {
		return rollout.Obstacle{}
	}
	labelled := slices.DeleteFunc(slices.Clone(rev.Objects), func(m object.Manifest) bool { return !m.MayBeRelabelled() })
	pending := &labelled[0].ID
	if !onlyDryRun {
		pending = s.Converge(ctx, rev, labelled, plan.Relabel, Strict).Pending
	}
	if pending == nil {
		return rollout.Obstacle{}
	}
	refusal := s.Check(ctx, rev, s.Log.State(), o).Problem
	if refusal == nil {
		return rollout.Obstacle{}
	}
	return rollout.Obstacle{Problem: refusal, Wait: rollout.Wait{Reason: rollout.ForApply, Object: *pending}}
}
