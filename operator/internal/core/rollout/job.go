package rollout

import (
	"bytes"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

// A Job with a TTL could finish and be removed while no operator is looking, and its outcome would be lost.
// So it is created without its TTL, and gets that once the Addon's status has the outcome. From then on it is left alone.

// Expires reports whether an object is a Job with a TTL.
func (r *Revision) Expires(ref v1.ObjectRef) bool { return slices.Contains(r.expiring, ref) }

// JobOutcome reports whether an object is a Job with a TTL that has finished, and whether it failed.
func (r *Revision) JobOutcome(ref v1.ObjectRef, state progress.State) (finished, failed bool) {
	if !r.Expires(ref) {
		return false, false
	}
	if i := slices.IndexFunc(state.Jobs, func(job v1.JobStatus) bool { return job.Object == ref }); i >= 0 && r.Number == state.Revision {
		return true, state.Jobs[i].Failed
	}
	// A revision becomes healthy only when its Jobs have succeeded. One that is older than the state's is only being repaired.
	hasPassed := r.Number == state.Revision && !state.Phase.Before(progress.Pruning)
	return hasPassed || r.Number < state.Revision || slices.Contains(r.SucceededJobs, ref), false
}

// unchangedJobs lists the Jobs that succeeded in an earlier revision, and are the same in this one.
func (r *Revision) unchangedJobs(earlier *Revision, state progress.State) (refs []v1.ObjectRef) {
	for _, manifest := range earlier.Objects {
		same := func(m object.Manifest) bool {
			return m.ObjectRef == manifest.ObjectRef && bytes.Equal(m.JSON, manifest.JSON)
		}
		if finished, failed := earlier.JobOutcome(manifest.ObjectRef, state); finished && !failed && slices.ContainsFunc(r.Objects, same) {
			refs = append(refs, manifest.ObjectRef)
		}
	}
	return refs
}

// expireJobs waits for the status to have the Jobs' outcomes, or a lost log would leave them unknown.
func expireJobs(f Facts) Step {
	if len(f.State.Jobs) == 0 || !f.statusIsCurrent() || !slices.Equal(f.Reported.Jobs, f.State.Jobs) {
		return Step{}
	}
	step := run(f, ExpireJobs{})
	if step.Obstacle.Problem != nil {
		step.Wake = f.Now.Add(longestRetry) // Another obstacle may come first, and have no retry of its own.
	}
	return step
}
