package preview

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/loss"
)

// whyEarly says why a leftover does not wait for the prune, if it does not.
func (f *forecast) whyEarly(ctx context.Context, rev *rollout.Revision, leftover *object.Live) (string, error) {
	why, err := f.session.LeftoversOf(rev).WhyInTheWay(ctx, leftover)
	if why == "" {
		return "", err
	}
	return "It goes before the wait for health, since it " + why + ".", nil
}

// findLosses warns of what a revision's prune takes away. The objects of the coming revisions count as rendered.
func (c *Cluster) findLosses(ctx context.Context, f *forecast, rev *rollout.Revision, coming []*rollout.Revision) []Finding {
	prune := loss.Prune{Deleted: f.pruned}
	prune.Rendered = append(prune.Rendered, rev.Objects...)
	for _, other := range coming {
		if other != rev {
			prune.Rendered = append(prune.Rendered, other.Objects...)
		}
	}
	losses, err := loss.Find(ctx, c.Client.Lookup, prune)
	if err != nil {
		return append(warnOfLosses(prune.Losses()), finding(Warning, "NotCompared", v1.ObjectRef{}, "%s", err))
	}
	return warnOfLosses(losses)
}

func warnOfLosses(losses []loss.Loss) (findings []Finding) {
	for _, lost := range losses {
		reason := "PrunedInUse"
		if lost.IsAddress() {
			reason = "AddressPruned"
		}
		findings = append(findings, finding(Warning, reason, lost.Object, "%s", lost))
	}
	return findings
}
