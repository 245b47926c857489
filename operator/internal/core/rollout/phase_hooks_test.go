package rollout

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestHooks(t *testing.T) {
	steps{
		"hooks":                          {at(progress.PreHooks, withHooks("pre-upgrade", "post-upgrade")), "Prepare RunHook +HookFinished (status) CleanHooks +Applying ApplyObjects +PostHooks RunHook +HookFinished (status) CleanHooks +Waiting +Pruning Prune +Complete =Ready"},
		"a failed hook":                  {at(progress.PreHooks, withHooks("pre-upgrade"), answer(RunHook{}, HookRun{Obstacle: trouble(problem.Terminal, problem.HookFailed)})), "Prepare RunHook +Failed Repair RollBack"},
		"a refusal that outlasts a hook": {at(progress.PreHooks, func(s *scene) { s.Head.Recheck = true }, answer(Recheck{}, trouble(problem.Persistent, problem.Refused))), "Prepare Recheck +Failed Repair RollBack"},
		"a rollback's hook beside an earlier one": {at(progress.PreHooks, rolledBack, withHooks("pre-rollback"), hookRuns, func(s *scene) { s.Head.EarlierHooks = []object.ID{migrate} }), "Prepare FindRunningHook =Stalled RolledBack"},
		"a spec during a hook":                    {at(progress.PreHooks, withHooks("pre-upgrade"), hookRuns, newSpec), "FromSpec FindRunningHook Prepare RunHook =Progressing"},
		"a spec after a hook":                     {at(progress.PreHooks, withHooks("pre-upgrade"), newSpec), "FromSpec FindRunningHook RunHook +HookFinished Start"},
		"a spec during a hook that hangs":         {at(progress.PreHooks, withHooks("pre-upgrade"), hookRuns, holdOnFailure, newSpec, func(s *scene) { s.Now = s.Now.Add(defaultTimeout) }), "FromSpec FindRunningHook +Failed Prepare Repair (status) StopHook Start"},
	}.check(t)
}
