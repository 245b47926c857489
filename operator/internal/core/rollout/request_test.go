package rollout

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestRequestsToRollBack(t *testing.T) {
	steps{
		"a request to roll back":          {at(progress.Complete, annotated(v1.RollbackAnnotation, "a@2/1")), "RollBack"},
		"one from before a newer spec":    {at(progress.Complete, annotated(v1.RollbackAnnotation, "a@2/1"), newSpec), "+RollbackDropped FromSpec Start"},
		"one from after a newer spec":     {at(progress.Complete, annotated(v1.RollbackAnnotation, "a@3/1"), newSpec), "RollBack"},
		"one that is met already":         {at(progress.Complete, annotated(v1.RollbackAnnotation, "a/1"), rolledBack), "+RollbackDropped Repair =Stalled RolledBack"},
		"one that makes no sense":         {at(progress.Complete, annotated(v1.RollbackAnnotation, "a/b")), "+RollbackDropped Repair =Ready"},
		"one for a revision that is lost": {at(progress.Complete, annotated(v1.RollbackAnnotation, "a/1"), answer(RollBack{}, trouble(problem.Terminal, problem.RevisionLost))), "RollBack +RollbackDropped Repair =Ready"},
		"one during a hook":               {at(progress.PreHooks, withHooks("pre-upgrade"), hookRuns, annotated(v1.RollbackAnnotation, "a/1")), "RollBack"},
	}.check(t)
}

func TestRequestsToRetry(t *testing.T) {
	steps{
		"a retry at rest":            {at(progress.Complete, annotated(v1.RetryAnnotation, "a")), "+RetryAccepted Repair =Ready"},
		"a retry after a rollback":   {at(progress.Complete, annotated(v1.RetryAnnotation, "a"), rolledBack), "+RetryAccepted FromFailed Start"},
		"a retry that renders":       {at(progress.Complete, annotated(v1.RetryAnnotation, "a/render")), "+RetryAccepted FromSpec Start"},
		"a retry of a lost revision": {at(progress.Complete, lost, annotated(v1.RetryAnnotation, "a")), "+RetryAccepted FromSpec Start"},
	}.check(t)
}
