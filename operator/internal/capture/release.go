package capture

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/field"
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
	recorded, err := env.pairUp(ctx, release.Objects)
	if err != nil {
		return Result{}, err
	}
	result.Live, result.Changes = liveOf(recorded), changes(recorded)
	if chart == nil {
		return result, nil
	}
	pairs, err := env.renderSettled(ctx, *chart, release.Name, result)
	if err != nil {
		return Result{}, fmt.Errorf("rendering release %s: %w", release.Name, err)
	}
	result.Changes = changes(pairs)
	for _, old := range recorded {
		if old.live != nil && !slices.ContainsFunc(pairs, func(p pair) bool { return p.ref == old.ref }) {
			result.Changes = append(result.Changes, Change{Object: old.ref, Action: Delete})
		}
	}
	return result, nil
}

// renderSettled leaves out what the chart generates, since adoption keeps that as it is. It shows
// as a difference between two renders, or between two installs whose lookups find nothing.
func (e Env) renderSettled(ctx context.Context, chart addons.Archive, release string, result Result) ([]pair, error) {
	pairs, err := e.render(ctx, chart, release, result)
	if err != nil {
		return nil, err
	}
	upgrade := e.input(chart, release, result)
	install := upgrade
	install.Upgrade, install.Lookup = false, nil
	for _, input := range []addons.Input{upgrade, install} {
		unsteady := e.unsteady(ctx, input)
		for _, p := range pairs {
			for _, path := range unsteady[p.ref] {
				field.Remove(p.rendered, path)
			}
		}
	}
	return pairs, nil
}

// unsteady lists the paths at which two renders differ. A render that fails shows none, so more changes are reported.
func (e Env) unsteady(ctx context.Context, input addons.Input) map[v1.ObjectRef][]field.Path {
	paths, first := map[v1.ObjectRef][]field.Path{}, map[v1.ObjectRef]field.Tree{}
	for range 2 {
		output, err := e.Render(ctx, input)
		if err != nil {
			return nil
		}
		for _, object := range output.Objects {
			tree, _ := field.Decode(object.JSON) // the renderer encoded it
			if earlier := first[object.Ref]; earlier != nil {
				paths[object.Ref] = differences(nil, earlier, tree)
			}
			first[object.Ref] = tree
		}
	}
	return paths
}
