package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/operator/internal/controller/hook"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// hookRunner runs the newest revision's hooks.
type hookRunner struct{ scope }

func (h hookRunner) run(ctx context.Context, c rollout.RunHook) rollout.HookRun {
	if h.addon.DeletionTimestamp != nil && !c.OnlyWatch && !h.session.Cache.HasNamespace(h.head.Release.Namespace) {
		return rollout.HookRun{NamespaceGone: true}
	}
	return rollout.HookRun{Obstacle: hook.Run{Session: h.session, Revision: h.head, Event: c.Event}.Await(ctx, c.Index, c.OnlyWatch)}
}

func (h hookRunner) clean(ctx context.Context, event rollout.HookEvent) error {
	if err := h.saveCheckpoint(ctx); err != nil {
		return err
	}
	return hook.Run{Session: h.session, Revision: h.head, Event: event}.Clean(ctx)
}

func (h hookRunner) running(ctx context.Context) (*object.Live, error) {
	var hooks []rollout.Hook
	for _, id := range slices.Concat(h.head.BlockingHooks(), h.head.EarlierHooks) {
		hooks = append(hooks, rollout.Hook{Manifest: object.Manifest{ID: id}})
	}
	return hook.Running(ctx, h.session, hooks)
}

func (h hookRunner) findRunning(ctx context.Context, onlyEarlier bool) (result rollout.RunningHook) {
	live, err := h.running(ctx)
	if live == nil {
		return rollout.RunningHook{Obstacle: failure(err)}
	}
	isLeftByUninstall := h.state.Phase != progress.Deleting && strings.Contains(live.HookRun(), "-delete/")
	if onlyEarlier && hook.StartedBy(live, h.head) && !isLeftByUninstall {
		return result
	}
	meta := field.At[field.Tree](live.Tree(), "metadata")
	result.Wait = rollout.Wait{Reason: rollout.ForHook, Object: live.ID, Detail: "the running"}
	if live.Deleting {
		result.Wait = rollout.Wait{Reason: rollout.ForDeletion, Object: live.ID}
	}
	// The server has written these times.
	result.Since, _ = time.Parse(time.RFC3339, cmp.Or(field.At[string](meta, "deletionTimestamp"), field.At[string](meta, "creationTimestamp")))
	return result
}

func (h hookRunner) stop(ctx context.Context, id object.ID) rollout.Obstacle {
	if err := hook.Stop(ctx, h.session, h.session.Look(ctx, id).Object); err != nil {
		return failure(err)
	}
	return h.waitAndPoll(rollout.Wait{Reason: rollout.ForDeletion, Object: id}, rollout.LongRetry)
}
