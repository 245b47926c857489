package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/check"
)

func TestChecks(t *testing.T) {
	stories{
		"wrong answers with no trial":      {at(Baseline, checked, answering(wrong, Checking)), "5s Checking RollBack Failed"},
		"a check that is dropped":          {at(Baseline, checked, dropped, answering(wrong, Checking)), "5s Checking RollBack Failed"},
		"a dropped check that was failing": {at(Baseline, checked, dropped, answering(wrong, everywhere...)), "1m0s Complete CheckFailed Failed"},
		"a dropped check that is mended":   {at(Baseline, checked, dropped, answering(wrong, Baseline)), "0s Complete =Ready"},
		"a check that is skipped":          {at(Baseline, checked, skipped, answering(wrong, everywhere...)), "0s Complete =Ready"},
		"a rollback that fails its check":  {at(Waiting, checked, withSoak, rolledBack, answering(wrong, everywhere...)), "0s Complete RolledBack"},
		"a failure with Hold":              {at(Baseline, checked, holdOnFailure, answering(wrong, Checking)), "5s Checking CheckFailed Failed"},
		"which recovers":                   {at(Baseline, checked, holdOnFailure, answering(wrong, Checking), after(time.Minute), answering(check.Right, Checking)), "0s Complete =Ready Passed"},
		"a wrong first install":            {at(Applying, checked, firstInstall, answering(wrong, everywhere...)), "1m0s Checking CheckFailed Failed"},
		"and a required check":             {at(Baseline, required, answering(silent, everywhere...)), "5m0s Checking RollBack Unverified"},
		"an outage of the API server":      {at(Baseline, checked, answering(wrong, Checking), func(s *scene) { s.Server.LastUnreachable = s.Now.Add(time.Minute) }), "1m5s Checking RollBack Failed"},
	}.check(t)
}
