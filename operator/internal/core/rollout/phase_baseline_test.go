package rollout

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
)

func TestACheckCountsByItsBaseline(t *testing.T) {
	stories{
		"a fix for an addon that is down": {at(progress.Baseline, checked, withTrial, answering(wrong, progress.Baseline)), "0s Complete =Ready Passed"},
		"a fix that does not help":        {at(progress.Baseline, checked, withTrial, answering(wrong, everywhere...)), "1m0s Complete CheckFailed Failed"},
		"pods out of reach":               {at(progress.Baseline, checked, withTrial, answering(silent, everywhere...)), "tried, 0s Complete =Ready Unverified Unverified"},
		"an optional check in an air gap": {at(progress.Baseline, optional, withTrial, answering(wrong, everywhere...)), "tried, 0s Complete =Ready Passed Failed"},
		"an optional check that broke":    {at(progress.Baseline, optional, answering(wrong, progress.Checking)), "5s Checking RollBack Failed"},
		"a check that never answers":      {at(progress.Baseline, checked, answering(check.Pending, everywhere...)), "5m15s Complete =Ready Unverified"},
	}.check(t)
}
