package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func TestSoaks(t *testing.T) {
	stories{
		"a soak":                     {at(progress.Waiting, checked, withSoak), "30s Complete =Ready Passed"},
		"wrong answers in the soak":  {at(progress.Waiting, checked, withSoak, after(10*time.Second), answering(wrong, progress.Soaking)), "5s Soaking RollBack Failed"},
		"wrong answers at its end":   {at(progress.Waiting, checked, withSoak, after(29*time.Second), answering(wrong, progress.Soaking)), "5s Soaking RollBack Failed"},
		"a restart in the soak":      {at(progress.Waiting, withSoak, pod(health.Pod{}), after(time.Second), pod(health.Pod{Restarts: 1})), "0s Soaking RollBack"},
		"a restart before it":        {at(progress.Waiting, withSoak, pod(health.Pod{Restarts: 1})), "30s Complete =Ready"},
		"lost readiness in the soak": {at(progress.Waiting, withSoak, pod(health.Pod{Ready: true}), after(time.Second), pod(health.Pod{})), "0s Soaking RollBack"},
		"two drains in a long soak":  {at(progress.Waiting, withSoak, func(s *scene) { s.Addon.Spec.Soak.Duration = 8 * time.Minute }, after(time.Second), unready, after(time.Second), healthy, after(6*time.Minute), unready, after(time.Second), healthy), "1m57s Complete =Ready"},
		"an eviction in the soak":    {at(progress.Waiting, withSoak, pod(health.Pod{Ready: true}), after(time.Second), pod(health.Pod{Deleting: true})), "29s Complete =Ready"},
	}.check(t)
}
