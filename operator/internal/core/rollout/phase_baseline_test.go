package rollout

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
)

func TestACheckCountsByItsBaseline(t *testing.T) {
	stories{
		"a fix for an addon that is down": {at(progress.Baseline, checked, withTrial, answering(wrong, progress.Baseline)), "5s Complete =Ready Passed"},
		"one for an addon with no pod":    {at(progress.Baseline, checked, withTrial, func(s *scene) { s.State.Availability.Reason = v1.ReasonNoReadyPods }, answering(check.NoPods, progress.Baseline)), "0s Complete =Ready Passed"},
		"a fix that does not help":        {at(progress.Baseline, checked, withTrial, answering(wrong, everywhere...)), "1m5s Complete CheckFailed Failed"},
		"pods out of reach":               {at(progress.Baseline, checked, withTrial, answering(silent, everywhere...)), "tried, 0s Complete =Ready Unverified Unverified"},
		"an optional check in an air gap": {at(progress.Baseline, optional, withTrial, answering(wrong, everywhere...)), "tried, 0s Complete =Ready Passed Failed"},
		"an optional check that broke":    {at(progress.Baseline, optional, answering(wrong, progress.Checking)), "5s Checking RollBack Failed"},
		"a check that never answers":      {at(progress.Baseline, checked, answering(check.Pending, everywhere...)), "5m15s Complete =Ready Unverified"},
	}.check(t)
}
