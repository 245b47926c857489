package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func TestARevisionThatMakesNoProgressFails(t *testing.T) {
	steps{
		"before the timeout":                 {at(progress.Waiting, unready, after(defaultTimeout-time.Second)), "Repair Explain ListPods =Progressing"},
		"at the timeout":                     {at(progress.Waiting, unready, after(defaultTimeout)), "Repair Explain ListPods Confirm +Failed RollBack"},
		"at the timeout, with Hold":          {at(progress.Waiting, unready, holdOnFailure, after(defaultTimeout)), "Repair Explain ListPods Confirm +Failed =Stalled TimedOut"},
		"at the timeout, by a stale cache":   {at(progress.Waiting, unready, after(defaultTimeout), answer(Confirm{}, Confirmation{Obstacle: waits(ForRead)})), "Repair Explain ListPods Confirm =Progressing"},
		"at the timeout, after an outage":    {at(progress.Waiting, unready, after(defaultTimeout), func(s *scene) { s.Server.LastUnreachable = s.Now }), "Repair Explain =Progressing"},
		"at the timeout, by dead nodes":      {at(progress.Waiting, unready, answer(Confirm{}, Confirmation{Obstacle: waits(ForRead), Blameless: true}), after(defaultTimeout+time.Second)), "Repair Explain =Progressing"},
		"paused for longer than the timeout": {at(progress.Waiting, webIs(health.Result{Problem: "is paused", Paused: true}), after(defaultTimeout)), "Repair Explain =Progressing"},
		"a failure that recovers":            {at(progress.Waiting, unready, holdOnFailure, after(2*defaultTimeout), webIs(health.Result{})), "Repair +Pruning Prune +Complete =Ready"},
		"slow after a restore":               {at("", restored, unready, after(defaultTimeout)), "Repair Explain Confirm +Failed =Stalled TimedOut"},
	}.check(t)
}
