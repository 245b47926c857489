package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestRepairsWaitForHooks(t *testing.T) {
	steps{
		"no repair during a pre-hook":   {at(progress.PreHooks, withHooks("pre-upgrade"), hookRuns), "Prepare RunHook =Progressing"},
		"no repair during a post-hook":  {at(progress.PostHooks, withHooks("post-upgrade"), hookRuns), "RunHook =Progressing"},
		"a clean-up that keeps failing": {at(progress.PreHooks, withHooks("pre-upgrade"), answer(CleanHooks{}, Obstacle{Problem: problem.New(problem.Transient, problem.Retrying, "no")}), after(tolerance)), "Prepare CleanHooks Repair =Progressing"},
		"a repair after a post-hook":    {at(progress.PostHooks, withHooks("post-upgrade")), "RunHook +HookFinished (status) CleanHooks +Waiting Repair +Pruning Prune +Complete =Ready"},
	}.check(t)
}

func TestRepairsThatFail(t *testing.T) {
	steps{
		"a repair fails once":     {at(progress.Complete, answer(Repair{}, Converged{Obstacle: trouble(problem.Transient, problem.Retrying)})), "Repair =Ready"},
		"a repair keeps failing":  {at(progress.Complete, answer(Repair{}, Converged{Obstacle: trouble(problem.Transient, problem.Retrying)}), after(4*time.Second)), "Repair +RepairChanged =Ready"},
		"and for too long":        {at(progress.Complete, answer(Repair{}, Converged{Obstacle: trouble(problem.Transient, problem.Retrying)}), after(tolerance)), "Repair =RepairFailed"},
		"reads fail for too long": {at(progress.Complete, unreadable, after(tolerance)), "Repair +RepairChanged =RepairFailed"},
		"reads fail in an outage": {at(progress.Complete, unreadable, func(s *scene) { s.Server.LastUnreachable = s.Now.Add(tolerance) }, after(tolerance)), "Repair =Ready"},
		"a repair works again":    {at(progress.Complete, func(s *scene) { s.State.RepairFailure = "no" }), "Repair +RepairChanged =Ready"},
	}.check(t)
}
