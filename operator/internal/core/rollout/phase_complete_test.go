package rollout

import (
	"slices"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func TestHealthAfterARollout(t *testing.T) {
	steps{
		"at rest":                {at(progress.Complete), "Repair =Ready"},
		"unhealthy for a moment": {at(progress.Complete, unready, after(tolerance-time.Second)), "Repair =Ready"},
		"unhealthy for too long": {at(progress.Complete, unready, after(tolerance)), "Repair Explain +HealthChanged =Unhealthy"},
		"down":                   {at(progress.Complete, down), "Repair Explain +HealthChanged +AvailabilityChanged =Unhealthy"},
		"healthy again":          {at(progress.Complete, down, after(time.Second), webIs(health.Result{})), "Repair +HealthChanged +AvailabilityChanged =Ready"},
	}.check(t)
}

func TestChecksAfterARollout(t *testing.T) {
	stories{
		"a later wrong answer":       {at(progress.Complete, repeated, after(time.Second), answering(wrong, progress.Complete), after(4*time.Second)), "0s Complete =Ready Passed"},
		"later wrong answers":        {at(progress.Complete, repeated, after(time.Second), answering(wrong, progress.Complete), after(5*time.Second)), "0s Complete CheckFailed Failed"},
		"later silence":              {at(progress.Complete, repeated, after(time.Second), answering(silent, progress.Complete), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"silence across a restart":   {at(progress.Complete, repeated, after(time.Second), restarted, answering(silent, progress.Complete), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"silence from the start":     {at(progress.Complete, repeated, answering(silent, progress.Complete)), "15s Complete =Ready Unverified"},
		"one that does not repeat":   {at(progress.Complete, checked, after(time.Second), answering(wrong, progress.Complete), after(time.Minute)), "0s Complete =Ready Passed"},
		"until someone asks for it":  {at(progress.Complete, checked, after(time.Second), answering(wrong, progress.Complete), annotated(v1.CheckAnnotation, "a"), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"a failed check, then fixed": {at(progress.Complete, checked, answering(wrong, progress.Complete), after(time.Minute), answering(check.Right, progress.Complete), after(4*time.Second)), "0s Complete =Ready Passed"},
	}.check(t)
}

func TestOnlyAFailedCheckThatStallsACompletedAddonIsMarkedForNotifiers(t *testing.T) {
	failing := v1.CheckStatus{Name: "page", Verdict: v1.VerdictFailed}
	optional := v1.CheckStatus{Name: "page", Verdict: v1.VerdictFailed, Optional: true}
	complete := progress.State{Phase: progress.Complete}
	got := []bool{
		verdictChanged(complete, failing).Memo.Troubled,
		verdictChanged(complete, optional).Memo.Troubled,
		verdictChanged(progress.State{Phase: progress.Checking}, failing).Memo.Troubled,
		becameHealthy(progress.State{Checks: []v1.CheckStatus{failing}}, progress.Proven{}).Memo.Troubled,
		becameHealthy(progress.State{Checks: []v1.CheckStatus{optional}}, progress.Proven{}).Memo.Troubled,
	}
	if want := []bool{true, false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
