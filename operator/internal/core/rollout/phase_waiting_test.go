package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func TestAFailedJobFailsTheRevision(t *testing.T) {
	steps{
		"a failed Job": {at(progress.Waiting, func(s *scene) {
			s.objects = []ObjectHealth{{ID: migrate, Result: health.Result{Problem: "has failed", Failed: true}}}
		}), "Repair Explain +Failed RollBack"},
	}.check(t)
}

func TestWhatFailsARevisionInMidRollout(t *testing.T) {
	stories{
		"wrong answers in mid-rollout":   {at(progress.Baseline, checked, unready, answering(wrong, progress.Waiting)), "5s Waiting RollBack Failed"},
		"silence in mid-rollout":         {at(progress.Baseline, checked, unready, answering(silent, progress.Waiting)), "5m0s Waiting RollBack"},
		"one wrong answer after no pods": {at(progress.Baseline, checked, unready, answering(check.NoPods, progress.Waiting), after(time.Minute), answering(wrong, progress.Waiting)), "5s Waiting RollBack Failed"},
		"an object that has failed":      {at(progress.Waiting, webIs(health.Result{Problem: "has failed", FailedRule: true})), "10s Waiting RollBack"},
	}.check(t)
}
