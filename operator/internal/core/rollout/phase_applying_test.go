package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestApplying(t *testing.T) {
	steps{
		"a rollback that is refused":          {at(progress.Applying, rolledBack, answer(ApplyObjects{}, Converged{Obstacle: trouble(problem.Persistent, problem.Refused)})), "ApplyObjects +Failed =Stalled Refused"},
		"a first try that is refused":         {at(progress.Applying, answer(ApplyObjects{}, Converged{Obstacle: trouble(problem.Doubtful, problem.Refused)})), "ApplyObjects =Progressing"},
		"an upgrade that keeps being refused": {at(progress.Applying, answer(ApplyObjects{}, Converged{Obstacle: trouble(problem.Doubtful, problem.Refused)}), after(5*time.Second)), "ApplyObjects =Stalled Refused"},
		"a baseline that the status lacks":    {at(progress.Applying, checked, unready), "(status) ApplyObjects +Waiting =Progressing"},
	}.check(t)
}

func TestHealthIsNotReadBeforeTheApply(t *testing.T) {
	s := at(progress.Applying, wasServing)
	if NeedsHealth(s.Facts) {
		t.Error("it is read before the apply")
	}
	SetResult(&s.Results, ApplyObjects{}, Converged{})
	if !NeedsHealth(s.Facts) {
		t.Error("it is not read after the apply, so an outage would go unseen")
	}
}
