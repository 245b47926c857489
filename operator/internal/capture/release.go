package capture

import (
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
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

// renderSettled renders twice and leaves out what differs: that is generated, and adoption keeps it as it is.
func (e Env) renderSettled(ctx context.Context, chart addons.Archive, release string, result Result) ([]pair, error) {
	pairs, err := e.render(ctx, chart, release, result)
	if err != nil {
		return nil, err
	}
	again, err := e.render(ctx, chart, release, result)
	if err != nil {
		return nil, err
	}
	for i, p := range pairs[:min(len(pairs), len(again))] {
		for _, path := range differences(nil, p.rendered, again[i].rendered) {
			field.Remove(p.rendered, path)
		}
	}
	return pairs, nil
}
