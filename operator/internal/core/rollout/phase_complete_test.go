package rollout

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
)

func TestHealthAfterARollout(t *testing.T) {
	steps{
		"at rest":                {at(Complete), "Repair =Ready"},
		"unhealthy for a moment": {at(Complete, unready, after(tolerance-time.Second)), "Repair =Ready"},
		"unhealthy for too long": {at(Complete, unready, after(tolerance)), "Repair Explain +HealthChanged =Unhealthy"},
		"down":                   {at(Complete, down), "Repair Explain +HealthChanged =Unhealthy"},
		"healthy again":          {at(Complete, down, after(time.Second), webIs(health.Result{})), "Repair +HealthChanged =Ready"},
	}.check(t)
}

func TestChecksAfterARollout(t *testing.T) {
	stories{
		"a later wrong answer":       {at(Complete, repeated, after(time.Second), answering(wrong, Complete), after(4*time.Second)), "0s Complete =Ready Passed"},
		"later wrong answers":        {at(Complete, repeated, after(time.Second), answering(wrong, Complete), after(5*time.Second)), "0s Complete CheckFailed Failed"},
		"later silence":              {at(Complete, repeated, after(time.Second), answering(silent, Complete), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"silence from the start":     {at(Complete, repeated, answering(silent, Complete)), "15s Complete =Ready Unverified"},
		"one that does not repeat":   {at(Complete, checked, after(time.Second), answering(wrong, Complete), after(time.Minute)), "0s Complete =Ready Passed"},
		"until someone asks for it":  {at(Complete, checked, after(time.Second), answering(wrong, Complete), annotated(v1.CheckAnnotation, "a"), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"a failed check, then fixed": {at(Complete, checked, answering(wrong, Complete), after(time.Minute), answering(check.Right, Complete)), "0s Complete =Ready Passed"},
	}.check(t)
}
