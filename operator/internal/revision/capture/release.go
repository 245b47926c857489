package capture

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/operator/internal/revision/stablevalues"
)

// Settings are what Helm's record does not say about a release.
type Settings struct {
	// Chart is nil if it is not at hand.
	Chart *addons.Archive
	// Patches stand for a post-renderer.
	Patches []v1.Patch
	// Secret is set if some of the values came from a Secret.
	Secret bool
}

// Release captures a Helm release. Its changes come from Helm's own manifest, so they are the edits
// made since, which adoption undoes. Given the chart, they also cover what renders differently now.
func Release(ctx context.Context, env Env, release addons.Release, settings Settings) (Result, error) {
	result := Result{Chart: release.Chart, Version: release.Version, Namespace: release.Namespace, Values: field.Tree{}, Patches: settings.Patches}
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
	if settings.Chart == nil {
		result.Unrendered = true
		result.Changes = env.changes(recorded)
		return result, nil
	}
	input := env.input(*settings.Chart, release.Name, result)
	input.Secret = input.Secret || settings.Secret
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

// PatchTargets lists what a post-renderer's patches may have selected: a release's objects and, given the chart, those that they deleted.
func PatchTargets(ctx context.Context, env Env, release addons.Release, chart *addons.Archive) ([]object.Manifest, error) {
	objects := rendered.Manifests(release.Objects)
	if chart == nil {
		return objects, nil
	}
	input := env.input(*chart, release.Name, Result{Namespace: release.Namespace})
	input.Values = release.Values
	input.Secret = true
	output, err := env.Render(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("rendering release %s: %w", release.Name, err)
	}
	for _, m := range rendered.Manifests(output.Objects) {
		if !m.Early && object.Index(objects, m.ObjectRef) < 0 {
			objects = append(objects, m)
		}
	}
	return objects, nil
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
	for _, p := range pairs {
		// Flux's labels only say who manages an object, so that to lose them is no change.
		field.Remove(p.rendered, field.Named("metadata", "labels", ownership.HelmReleaseName))
		field.Remove(p.rendered, field.Named("metadata", "labels", ownership.HelmReleaseNamespace))
	}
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
