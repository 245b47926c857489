package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/plan"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

// Check dry-runs a revision that has not started, and returns its steps and the worst refusal.
// What cannot be dry-run yet, for want of its CRD or namespace, is a bare Create.
func (s *Session) Check(ctx context.Context, rev *revision.Revision, state store.State) ([]plan.Step, *problem.Problem) {
	var ready []object.Manifest
	var later []plan.Step
	var missing []string
	for _, manifest := range rev.Objects {
		switch served := s.Client.APIs().Serves(manifest.ID); {
		case !served && !Defines(rev, manifest.ID):
			missing = append(missing, fmt.Sprintf("%s (%s)", manifest.Kind, manifest.APIVersion))
		case !served || s.willCreateNamespace(rev, manifest.Namespace):
			later = append(later, plan.Step{Action: plan.Create, Manifest: manifest})
		default:
			ready = append(ready, manifest)
		}
	}
	if slices.Sort(missing); missing != nil {
		return nil, problem.New(problem.Final, problem.KindNotServed,
			"the server does not serve %s: install the CRDs first", strings.Join(slices.Compact(missing), ", "))
	}
	steps := s.Survey(ctx, rev, ready, plan.Check, state.Fold(store.Event{Type: store.RevisionStarted}))
	var worst *problem.Problem
	for i, step := range steps {
		if step.Problem != nil && step.Problem.Reason == problem.Refused && premature(step, steps) {
			steps[i].Problem = nil
		}
		worst = problem.Worse(worst, steps[i].Problem)
	}
	return append(steps, later...), worst
}

func (s *Session) willCreateNamespace(rev *revision.Revision, name string) bool {
	return name != "" && !s.Cache.HasNamespace(name) && (name == rev.Release.Namespace || rev.Has(object.Core("Namespace", "", name).ObjectRef))
}

// premature reports whether a refusal may end once the revision's other objects are there.
func premature(refused plan.Step, steps []plan.Step) bool {
	id := refused.Manifest.ID
	return slices.ContainsFunc(steps, func(step plan.Step) bool {
		admits := step.Manifest.Is("ServiceAccount") || step.Manifest.Kind == "PriorityClass" || step.Manifest.Kind == "RuntimeClass"
		return step.Action.Writes() && (defines(step.Manifest, id) || id.Is("Pod") && admits)
	})
}
