package build

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Archive takes the chart from the store if Head was rendered from it, and otherwise fetches it.
// A version of a built-in chart that this release lacks comes from the store too, if the addon has run it.
func (b *Builder) Archive(ctx context.Context, r Request, inputs rollout.Inputs) (addons.Archive, error) {
	chart := r.Spec.addon.Spec.Chart
	wanted := v1.Chart{Name: chart.Name, Version: inputs.Version, Digest: inputs.Archive, Format: chart.Format}
	if r.headHas(inputs.Archive) {
		if stored := b.Store.Archive(inputs.Archive); stored != nil {
			return addons.Open(wanted, stored)
		}
	}
	archive, err := r.Spec.Fetch(ctx, b.Fetcher, inputs)
	if err != nil && chart.IsBuiltin() && r.View != nil {
		if earlier, found := b.earlierBuiltin(r.View.Addon, wanted); found {
			return earlier, nil
		}
	}
	return archive, err
}

// pushedAgain asks the repository for an archive's version once more, if someone wants a fresh render and the spec pins no digest.
// That render needs no repository, so a failure only gives a sentence for the revision's cause.
func (b *Builder) pushedAgain(ctx context.Context, r Request, known addons.Archive) (archive addons.Archive, note string) {
	chart := r.Spec.chart()
	if r.State.Pending.Retry != v1.RetryRender || r.Spec.Inputs.Repository == "" || chart.Digest != "" {
		return known, ""
	}
	chart.Version = r.Inputs().Version
	credentials, err := r.Spec.sources.Secret(r.Spec.addon, chart.SecretRef)
	if err == nil {
		archive, err = b.Fetcher.Refetch(ctx, chart, credentials)
	}
	if err != nil {
		return known, fmt.Sprintf(" The chart could not be fetched again, so it is the one from before: %s.", problem.Of(err))
	}
	return archive, ""
}

func (r Request) headHas(digest string) bool {
	return r.Head != nil && (digest == r.Head.Inputs.Archive || digest == r.Head.Chart.Digest)
}

// earlierBuiltin looks for a chart among the built-in ones that the addon has run.
func (b *Builder) earlierBuiltin(addon *v1.Addon, wanted v1.Chart) (addons.Archive, bool) {
	for _, digest := range b.builtinDigests(addon) {
		if archive, err := addons.Open(wanted, b.Store.Archive(digest)); err == nil {
			return archive, true
		}
	}
	return addons.Archive{}, false
}

// builtinDigests lists the archives of the addon's revisions that were rendered from a built-in chart.
// Where the newest revision is lost, only the status still names its archive.
func (b *Builder) builtinDigests(addon *v1.Addon) (digests []string) {
	for _, number := range b.Store.Numbers(addon.Name) {
		stored, err := b.Store.Get(addon.Name, number)
		var spec v1.AddonSpec
		if err == nil && json.Unmarshal(stored.Spec, &spec) == nil && spec.Chart.IsBuiltin() {
			digests = append(digests, stored.Chart.Digest)
		}
	}
	if _, err := b.Store.Get(addon.Name, addon.Status.Revision); err != nil && addon.Status.Chart != nil {
		digests = append(digests, addon.Status.Chart.Digest)
	}
	return slices.Compact(digests)
}
