package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/store/progress"
)

func TestChecks(t *testing.T) {
	stories{
		"wrong answers with no trial":      {at(progress.Baseline, checked, answering(wrong, progress.Checking)), "5s Checking RollBack Failed"},
		"a check that is dropped":          {at(progress.Baseline, checked, dropped, answering(wrong, progress.Checking)), "5s Checking RollBack Failed"},
		"a dropped check that was failing": {at(progress.Baseline, checked, dropped, answering(wrong, everywhere...)), "1m5s Complete CheckFailed Failed"},
		"a dropped check that is mended":   {at(progress.Baseline, checked, dropped, answering(wrong, progress.Baseline)), "5s Complete =Ready"},
		"a check that is skipped":          {at(progress.Baseline, checked, skipped, answering(wrong, everywhere...)), "0s Complete =Ready"},
		"a rollback that fails its check":  {at(progress.Waiting, checked, withSoak, rolledBack, answering(wrong, everywhere...)), "0s Complete RolledBack"},
		"a failure with Hold":              {at(progress.Baseline, checked, holdOnFailure, answering(wrong, progress.Checking)), "5s Checking CheckFailed Failed"},
		"which recovers":                   {at(progress.Baseline, checked, holdOnFailure, answering(wrong, progress.Checking), after(time.Minute), answering(check.Right, progress.Checking), after(4*time.Second)), "0s Complete =Ready Passed"},
		"a wrong first install":            {at(progress.Applying, checked, firstInstall, answering(wrong, everywhere...)), "1m0s Checking CheckFailed Failed"},
		"and a required check":             {at(progress.Baseline, required, answering(silent, everywhere...)), "5m0s Checking RollBack Unverified"},
		"an outage of the API server":      {at(progress.Baseline, checked, answering(wrong, progress.Checking), func(s *scene) { s.Server.LastUnreachable = s.Now.Add(time.Minute) }), "1m5s Checking RollBack Failed"},
	}.check(t)
}
