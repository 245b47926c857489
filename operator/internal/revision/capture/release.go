package capture

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/operator/internal/revision/stablevalues"
)

// Release captures a Helm release. Its changes come from Helm's own manifest, so they are the edits
// made since, which adoption undoes. Given the chart, they also cover what renders differently now.
func Release(ctx context.Context, env Env, release addons.Release, chart *addons.Archive) (Result, error) {
	result := Result{Chart: release.Chart, Version: release.Version, Namespace: release.Namespace, Values: field.Tree{}}
	if len(release.Values) > 0 {
		values, err := field.Decode(release.Values)
		if err != nil {
			return Result{}, fmt.Errorf("reading the values of release %s: %w", release.Name, err)
		}
		if values != nil {
			result.Values = values
		}
	}
	recorded, err := result.readRelease(ctx, env, release)
	if err != nil {
		return Result{}, err
	}
	result.Live = liveOf(recorded)
	if chart == nil {
		result.Unrendered = true
		result.Changes = env.changes(recorded)
		return result, nil
	}
	input := env.input(*chart, release.Name, result)
	input.Revision = max(input.Revision, release.Revision)
	pairs, hooks, err := env.renderOver(ctx, input, recorded)
	if err != nil {
		return Result{}, fmt.Errorf("rendering release %s: %w", release.Name, err)
	}
	result.pairs = pairs
	result.Changes = append(env.changes(pairs), upgradeHooks(hooks)...)
	result.Refusals = overwrittenSecrets(pairs)
	err = result.addLeftovers(ctx, env, recorded)
	return result, err
}

// Supersede adds what a built-in chart would prune from the Helm release whose place it takes.
func (r *Result) Supersede(ctx context.Context, env Env, release addons.Release) error {
	recorded, err := r.readRelease(ctx, env, release)
	if err != nil {
		return err
	}
	return r.addLeftovers(ctx, env, recorded)
}

// readRelease pairs a release's objects with the live ones, and notes what its Secrets hold in either.
func (r *Result) readRelease(ctx context.Context, env Env, release addons.Release) ([]pair, error) {
	pairs, err := env.pairUp(ctx, rendered.Manifests(slices.Concat(release.Objects, release.HookSecrets)))
	if err != nil {
		return nil, err
	}
	r.secrets = secretTextsOf(pairs)
	return pairs[:len(release.Objects)], nil
}

func upgradeHooks(hooks []addons.Hook) (runs []Change) {
	for _, hook := range rendered.Hooks(hooks) {
		if slices.Contains(hook.Events, "pre-upgrade") || slices.Contains(hook.Events, "post-upgrade") {
			runs = append(runs, Change{Object: hook.ObjectRef, Action: RunHook})
		}
	}
	return runs
}

// renderOver renders a chart as the operator does over a release. What the chart generates, such as a password, keeps its value.
// That is whatever differs between two upgrades, or between two installs whose lookups find nothing.
func (e Env) renderOver(ctx context.Context, upgrade addons.Input, recorded []pair) ([]pair, []addons.Hook, error) {
	renders, hooks, err := e.renderTwice(ctx, upgrade)
	if err != nil {
		return nil, nil, err
	}
	manifests, live := manifestsOf(recorded)
	objects := stablevalues.Keep(renders[0], manifests, renders[0], renders[1])
	install := upgrade
	install.Upgrade = false
	install.Revision = 1
	install.Lookup = nil
	if blind, _, err := e.renderTwice(ctx, install); err == nil { // A chart may insist on what it looks up.
		objects = stablevalues.Keep(objects, live, blind[0], blind[1])
	}
	pairs, err := e.pairUp(ctx, objects)
	for i, p := range pairs {
		if old := object.Index(manifests, p.ref); old >= 0 {
			pairs[i].recorded = recorded[old].rendered
		}
	}
	return pairs, hooks, err
}

func (e Env) renderTwice(ctx context.Context, input addons.Input) (renders [2][]object.Manifest, hooks []addons.Hook, err error) {
	for i := range renders {
		output, err := e.Render(ctx, input)
		if err != nil {
			return renders, nil, err
		}
		renders[i] = rendered.Manifests(output.Objects)
		hooks = output.Hooks
	}
	return renders, hooks, nil
}
