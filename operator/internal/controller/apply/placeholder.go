package apply

import (
	"context"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// replacePlaceholders puts a post-hook's manifest in place of the template of the same name, once the hook has replaced that object.
// If the hook is about to replace it again, the object is left out.
func (s *Session) replacePlaceholders(ctx context.Context, rev *rollout.Revision, manifests []object.Manifest, mode plan.Mode,
	state progress.State,
) []object.Manifest {
	// A revision is repaired from the end of its apply, which is before its post-hooks.
	beforePostHooks := mode != plan.Repair
	if state.Revision == rev.Number && state.Phase.Before(progress.PostHooks) {
		beforePostHooks = true
	}
	planned := make([]object.Manifest, 0, len(manifests))
	for _, manifest := range manifests {
		hook, isPlaceholder := rev.Replacement(manifest.ObjectRef)
		if !isPlaceholder {
			planned = append(planned, manifest)
			continue
		}
		live, err := s.Find(ctx, manifest.ID, true)
		if err != nil {
			s.observed(ctx, manifest.ID).Problem = problem.Of(err)
		}
		hookIsToCome := beforePostHooks && hook.RunsAt(rev.HookEvent(progress.PostHooks))
		bringsBack := mode == plan.Repair || rev.Operation == rollout.Rollback
		switch {
		case live == nil && bringsBack && !hookIsToCome:
			planned = append(planned, hook.Manifest)
		case live == nil, !isHook(live):
			planned = append(planned, manifest)
		case !hookIsToCome:
			planned = append(planned, withRunOf(live, hook.Manifest))
		}
	}
	return planned
}

// isHook reports whether an object comes from a hook, whether Ballast or Helm has made it.
func isHook(live *object.Live) bool {
	return live.HookRun() != "" || field.At[string](live.Tree(), "metadata", "annotations", "helm.sh/hook") != ""
}

// withRunOf keeps the annotation that shows that the hook has run.
func withRunOf(live *object.Live, hook object.Manifest) object.Manifest {
	run := live.HookRun()
	if run == "" {
		return hook
	}
	tree := hook.Tree()
	field.Set(tree, object.HookRun, run)
	return hook.With(tree)
}
