package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func TestARevisionThatTakesPodsDownFails(t *testing.T) {
	steps{
		"pods down for a moment":        {at(progress.Waiting, wasServing, down, after(outageLimit-time.Second)), "Repair Explain =Progressing"},
		"pods down for too long":        {at(progress.Waiting, wasServing, down, after(outageLimit)), "Repair Explain Confirm +Failed RollBack"},
		"one pod of four down":          {at(progress.Waiting, wasServing, webIs(health.Result{Problem: "is not ready", Ready: 3, Promised: 4}), after(outageLimit)), "Repair Explain =Progressing"},
		"pods that were down before":    {at(progress.Waiting, down, after(outageLimit)), "Repair Explain =Progressing"},
		"pods that a hook has stopped":  {at(progress.Waiting, wasServing, withHooks("pre-upgrade"), down, after(outageLimit)), "Repair Explain =Progressing"},
		"pods that served after a hook": {at(progress.Waiting, wasServing, withHooks("pre-upgrade"), unready, after(time.Second), down, after(outageLimit)), "Repair Explain Confirm +Failed RollBack"},
	}.check(t)
}
