package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/removal"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

func clearWay(ctx context.Context, s scope, onlyWebhooks bool) error {
	ofKind := removal.MayBeInTheWay
	if onlyWebhooks {
		ofKind = object.ID.IsWebhook
	}
	return s.session.LeftoversOf(s.head).ClearWay(ctx, ofKind)
}

// prune deletes the newest revision's leftovers, unless it is to spare them, and then the records that are no longer needed.
func prune(ctx context.Context, s scope, spareLeftovers bool) rollout.Removal {
	leftovers := s.head.Leftovers
	if spareLeftovers {
		leftovers = nil
	}
	remaining, err := s.session.Prune(ctx, leftovers, s.head.Objects, fmt.Sprintf("Revision %d does not have it.", s.head.Number))
	if len(remaining) > 0 {
		return awaitGone(s, remaining[0])
	}
	if err == nil && s.head.RetiresHelm {
		err = s.session.RetireHelm(ctx, s.head.HelmStorage)
	}
	if err == nil {
		err = s.revisions.Trim(ctx, s.head)
	}
	return rollout.Removal{Obstacle: failure(err)}
}

// deleteObjects deletes all that the addon has, or has left over.
func deleteObjects(ctx context.Context, s scope) rollout.Removal {
	const cause = "The Addon is being deleted."
	all := slices.Clone(s.head.Leftovers)
	for _, manifest := range s.head.Objects {
		all = append(all, s.head.AsLeftover(manifest))
	}
	remaining, err := s.session.Prune(ctx, all, nil, cause)
	if len(remaining) > 0 {
		return awaitGone(s, remaining[0])
	}
	if err != nil && problem.Of(err).Unanswered {
		// One of the addon's webhooks may be dead, and would fail the deletion for ever.
		webhooks := slices.DeleteFunc(all, func(l rollout.Leftover) bool { return !l.IsWebhook() })
		_, _ = s.session.Prune(ctx, webhooks, nil, cause) // The first error is reported, and all is tried again.
	}
	return rollout.Removal{Obstacle: failure(err)}
}

// awaitGone polls, since no watch tells of an adopted object that has no label.
func awaitGone(s scope, live *object.Live) rollout.Removal {
	if !live.Deleting {
		return rollout.Removal{Obstacle: failure(problem.New(problem.Transient, problem.Retrying, "%s is still there after it was deleted", live))}
	}
	wait := rollout.Wait{Reason: rollout.ForDeletion, Object: live.ID}
	if finalizers := removal.Finalizers(live); finalizers != nil {
		wait.Detail = ", which is held by finalizer " + strings.Join(finalizers, ", ")
	}
	since, _ := time.Parse(time.RFC3339, field.At[string](live.Tree(), "metadata", "deletionTimestamp")) // The server has written it.
	return rollout.Removal{Obstacle: s.waitAndPoll(wait, rollout.LongRetry), Since: since}
}
