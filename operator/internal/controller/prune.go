package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

func pruneCause(head *rollout.Revision) string {
	return fmt.Sprintf("Revision %d does not have it.", head.Number)
}

// prune deletes the newest revision's leftovers, unless it is to spare them, and the records that are no longer needed.
func prune(ctx context.Context, s scope, spareLeftovers bool) error {
	leftovers := s.head.Leftovers
	if spareLeftovers {
		leftovers = nil
	}
	remaining, err := s.session.Prune(ctx, leftovers, s.head.Objects, pruneCause(s.head))
	if i := slices.IndexFunc(remaining, func(live *object.Live) bool { return !live.Deleting }); i >= 0 {
		err = problem.New(problem.Transient, problem.Retrying, "%s is still there after it was deleted", remaining[i])
	}
	if err == nil && s.head.RetiresHelm {
		err = s.session.RetireHelm(ctx)
	}
	if err == nil {
		err = s.revisions.Trim(ctx, s.head)
	}
	return err
}

// deleteObjects goes in stages, each of which must be gone before the next: custom resources while
// their operator still runs, then the webhooks and APIs that would be left without a backend, then the rest.
func deleteObjects(ctx context.Context, s scope) rollout.Obstacle {
	all := slices.Clone(s.head.Leftovers)
	for _, manifest := range s.head.Objects {
		all = append(all, rollout.Leftover{ID: manifest.ID, Keep: manifest.Kept()})
	}
	var stages [3][]rollout.Leftover
	for _, leftover := range all {
		stage := 2
		// Pruning meets the same error, and reports it.
		if id, _, _ := s.session.Client.APIs().Resolve(leftover.ID); s.session.Client.APIs().Custom(id) {
			stage = 0
		} else if leftover.IsWebhook() || leftover.Kind == "APIService" {
			stage = 1
		}
		stages[stage] = append(stages[stage], leftover)
	}
	for _, stage := range stages {
		remaining, err := s.session.Prune(ctx, stage, nil, "The Addon is being deleted.")
		if err != nil {
			return failure(err)
		}
		if len(remaining) > 0 {
			return s.waitAndPoll(rollout.Wait{Reason: rollout.ForDeletion, Object: remaining[0].ID, Detail: heldBy(remaining[0])}, rollout.LongRetry)
		}
	}
	return rollout.Obstacle{}
}

// heldBy completes a sentence about an object that is being deleted.
func heldBy(live *object.Live) string {
	var finalizers []string
	for _, finalizer := range field.At[[]any](live.Tree(), "metadata", "finalizers") {
		finalizers = append(finalizers, field.At[string](finalizer))
	}
	if finalizers == nil {
		return ""
	}
	return ", which is held by finalizer " + strings.Join(finalizers, ", ")
}
