package history

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

func TestALiveRevisionThatFailsACheckIsListedAsFailed(t *testing.T) {
	for want, check := range map[output.Verdict]v1.CheckStatus{
		output.Failed:      {Verdict: v1.VerdictFailed, Baseline: v1.VerdictFailed},
		output.Progressing: {Verdict: v1.VerdictFailed, Baseline: v1.VerdictFailed, Optional: true},
	} {
		status := v1.AddonStatus{Revision: 2, HealthyRevision: new(int64(1)), Checks: []v1.CheckStatus{check}}
		if got := revisionState(&rollout.Revision{Number: 2}, status, ""); got != want {
			t.Errorf("with %+v: got %s, want %s", check, got, want)
		}
	}
}
