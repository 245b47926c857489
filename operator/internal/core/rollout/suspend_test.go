package rollout

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestSuspendingAndResuming(t *testing.T) {
	steps{
		"suspended":                      {at(progress.Complete, annotated(v1.SuspendAnnotation, "true")), "+SuspensionChanged ReportEdits =Ready"},
		"suspended, with a changed spec": {at(progress.Complete, annotated(v1.SuspendAnnotation, "true"), newSpec), "+SuspensionChanged ReportEdits =Progressing"},
		"resumed":                        {at(progress.Complete, func(s *scene) { s.State.Suspended = true }), "+SuspensionChanged +RepairsResumed Repair =Ready"},
		"resumed, with a changed spec":   {at(progress.Complete, func(s *scene) { s.State.Suspended = true }, newSpec, answer(Build{}, Built{Obstacle: waits(ForRender)})), "ReportEdits +SuspensionChanged FromSpec =Progressing"},
		"resumed after a failed hook":    {at(progress.PreHooks, withHooks("pre-upgrade"), holdOnFailure, func(s *scene) { s.State.Suspended, s.State.Failure = true, &v1.Failure{Reason: problem.HookFailed} }), "+SuspensionChanged +RepairsResumed Prepare Repair =Stalled HookFailed"},
	}.check(t)
}
