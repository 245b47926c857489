package apply

import (
	"context"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// withholdTTLs leaves out the Jobs with a TTL whose outcome is known, and takes the TTL from the others: see rollout's job.go.
// It also lists those of the others whose live Job is one that has finished.
func (s *Session) withholdTTLs(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, state progress.State,
) (planned []object.Manifest, finished []v1.ObjectRef) {
	planned = make([]object.Manifest, 0, len(manifests))
	for _, manifest := range manifests {
		if known, _ := rev.JobOutcome(manifest.ObjectRef, state); known {
			continue
		}
		if rev.Expires(manifest.ObjectRef) {
			seen := s.Look(ctx, manifest.ID)
			present := seen.Presence == object.Present && !slices.Contains(rev.FailedJobs, seen.Object.UID)
			if present && (seen.Object.Health.Healthy() || seen.Object.Health.Failed) {
				finished = append(finished, manifest.ObjectRef)
			}
			// A Job that an older release has started keeps the TTL that it has.
			if tree := manifest.Tree(); !present || !field.Has(seen.Object.Tree(), object.TTL) {
				field.Remove(tree, object.TTL)
				manifest = manifest.With(tree)
			}
		}
		planned = append(planned, manifest)
	}
	return planned, finished
}

// SetTTL applies a finished Job's whole body, if that has a TTL and the Job lacks one.
func (s *Session) SetTTL(ctx context.Context, rev *rollout.Revision, live *object.Live, body field.Tree) error {
	if live == nil || live.Deleting || !field.Has(body, object.TTL) || field.Has(live.Tree(), object.TTL) {
		return nil
	}
	s.Intend(ctx, "set the TTL of the finished", []object.ID{live.ID})
	written, err := s.Put(ctx, rev.Mask(), live.ID, body, live)
	if written == nil && err == nil {
		return problem.New(problem.Transient, problem.Retrying, "%s changed while its TTL was being set", live)
	}
	return err
}
