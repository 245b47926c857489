package rollout

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func droppedWebhook(s *scene) {
	s.Head.Leftovers = []Leftover{{ID: object.Named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "guard")}}
	s.Spec.Since = s.Now
}

func TestWhenTheWayIsCleared(t *testing.T) {
	dead := func(s *scene) { s.Head.DropsDeadWebhook = true }
	unanswered := answer(ApplyObjects{}, Converged{Obstacle: trouble(problem.Transient, problem.Retrying)})
	preHook := withHooks("pre-upgrade", "pre-rollback")
	steps{
		"not before other Addons have had their say": {at(progress.Waiting, droppedWebhook, unready), "Repair =Progressing"},
		"a moment later":                      {at(progress.Waiting, droppedWebhook, unready, after(applyTogether)), "Repair AwaitAdopters ClearWay Explain =Progressing"},
		"not while an adopter renders":        {at(progress.Waiting, droppedWebhook, unready, adopterRenders, after(time.Minute)), "Repair AwaitAdopters Explain =Progressing"},
		"not before the successor is applied": {at(progress.Applying, droppedWebhook, unanswered), "ApplyObjects =Progressing"},
		"before an apply that gets no answer": {at(progress.Applying, droppedWebhook, unanswered, after(5*time.Second)), "ClearWay ApplyObjects =Progressing"},
		"before and after a rollback's apply": {at(progress.Applying, droppedWebhook, rolledBack, unanswered), "ClearWay ApplyObjects ClearWay =Stalled RolledBack"},
		"not before a pre-hook":               {at(progress.PreHooks, droppedWebhook, preHook, hookRuns), "Prepare RunHook =Progressing"},
		"unless the webhook is dead":          {at(progress.PreHooks, droppedWebhook, dead, preHook, hookRuns), "ClearWay Prepare RunHook =Progressing"},
		"or the hook is a rollback's":         {at(progress.PreHooks, droppedWebhook, rolledBack, preHook, hookRuns), "ClearWay Prepare RunHook =Stalled RolledBack"},
	}.check(t)
}

func TestAStuckRemovalStallsTheAddon(t *testing.T) {
	held := func(s *scene) {
		removal := Removal{Obstacle: Obstacle{Wait: Wait{Reason: ForDeletion, Object: web}}, Since: s.Now}
		answer(Prune{}, removal)(s)
		answer(DeleteObjects{}, removal)(s)
	}
	stories{
		"in a prune":      {at(progress.Pruning, leftover, held), "5m0s Pruning RemovalStuck"},
		"in an uninstall": {at(progress.Complete, deleted, held), "5m0s Deleting RemovalStuck"},
	}.check(t)
}
