package status

import (
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// running returns the number of the revision that runs, if that is not the newest. A rollback counts as running from its start,
// since the pods that it restores have mostly never stopped.
func running(head *rollout.Revision, phase progress.Phase) *int64 {
	switch {
	case head.Restores != nil:
		return nil
	case phase.Before(progress.Applying) && head.Base != nil:
		return head.Base
	case phase.Before(progress.Checking):
		return head.LastHealthy
	}
	return nil
}

// chartOf takes an earlier revision's chart from the last status if it can, since reading a revision means decoding all its objects.
func (f Facts) chartOf(number *int64) *v1.RevisionChart {
	if number == nil {
		return nil
	}
	for _, known := range []*v1.RevisionChart{f.Addon.Status.Running, f.Addon.Status.Undone} {
		if known != nil && known.Revision == *number {
			return known
		}
	}
	rev, err := f.Stored(*number)
	if err != nil {
		return &v1.RevisionChart{Revision: *number} // Its Secret is lost, so the number is all that is known.
	}
	return &v1.RevisionChart{Revision: *number, Chart: v1.ChartStatus{
		Name: problem.Legible(rev.Chart.Name), Version: problem.Legible(rev.Chart.Version),
		AppVersion: problem.Legible(rev.AppVersion()), Digest: rev.Chart.Digest,
	}}
}

// Versions returns what runs, if anything does, and a newer revision that has not taken its place or was rolled back.
func Versions(status v1.AddonStatus) (running, tried *v1.RevisionChart) {
	if status.Chart == nil {
		return nil, nil
	}
	newest := &v1.RevisionChart{Revision: status.Revision, Chart: *status.Chart}
	available := meta.FindStatusCondition(status.Conditions, v1.ConditionAvailable)
	switch {
	case available != nil && available.Reason == v1.ReasonNotServingYet:
		return nil, newest
	case status.Running != nil:
		return status.Running, newest
	}
	return newest, status.Undone
}
