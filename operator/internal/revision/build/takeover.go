package build

import (
	"context"
	"maps"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/operator/internal/revision/stablevalues"
	"ballast.sh/ballast/store/progress"
)

// takeOver turns a first render into an upgrade of what is there, if anything is: a former
// installer's objects with spec.adopt, or else those that still carry this addon's label.
func (b *Builder) takeOver(ctx context.Context, r Request, draft *Draft) error {
	found, err := adoption.Find(ctx, r.View, draft.Objects)
	if err != nil {
		return err
	}
	draft.Masked = found.Masked()
	draft.Unknown = found.Current()
	if !found.Running {
		return nil
	}
	release := draft.Release
	release.Upgrade = true
	release.Revision = max(release.Revision, found.HelmRevision)
	var renders [2]rollout.Render
	for i := range renders {
		if renders[i], err = b.render(ctx, r, draft.Archive, release, r.View.Client.APIs().Cluster); err != nil {
			return err
		}
	}
	draft.Render = renders[0]
	draft.Objects = stablevalues.Keep(draft.Objects, found.Objects, renders[0].Objects, renders[1].Objects)
	draft.Objects = b.keepLookedUp(ctx, r, draft, found.Current())
	draft.Selectors = found.Selectors
	draft.RetiresHelm = found.HelmRevision > 0
	draft.HelmStorage = found.HelmStorage
	if r.State.Revision > 0 {
		draft.Cause = "The last revision was lost. Generated values are taken from the live objects."
		return nil
	}
	addon := r.View.Addon
	draft.Cause = "It takes over the objects that are there."
	draft.Leftovers = found.Leftovers(&draft.Render)
	draft.Found = (&rollout.Revision{
		Addon: addon.Name, UID: string(addon.UID), Operation: rollout.Found, Cause: "It was there before Ballast.", Masked: draft.Masked,
		Render: rollout.Render{Chart: found.Chart, Release: release, Objects: found.Objects, Secret: draft.Secret || mask.Leaks(found.Objects)},
	}).After(nil, progress.State{})
	draft.keepSelectors(addon.Spec.Recreate)
	return found.RefuseOutage(ctx, r.View, &draft.Render)
}

// takeOverAdded keeps, of the objects that an upgrade adopts, what a first revision would: their selectors, and that they are masked.
func (d *Draft) takeOverAdded(ctx context.Context, r Request) error {
	found, err := adoption.FindAdded(ctx, r.View, d.Objects, r.Head)
	if err != nil {
		return err
	}
	d.Masked = found.Masked()
	d.Unknown = found.Current()
	if r.View.Addon.Spec.Adopt {
		d.Selectors = slices.Concat(d.Selectors, found.Selectors)
	}
	return nil
}

// keepLookedUp keeps what a chart generated at its install and now derives from a lookup, which hides it
// from a plain comparison. Grafana's first checksum is of a password that it never stored, so it would roll.
func (b *Builder) keepLookedUp(ctx context.Context, r Request, draft *Draft, live []object.Manifest) []object.Manifest {
	var blind [2][]object.Manifest
	for i := range blind {
		output, err := b.Renderer.Render(ctx, r.Spec.Install(draft.Archive, r.View.Client.APIs().Cluster))
		if err != nil {
			return draft.Objects // a chart may insist on what it looks up
		}
		blind[i] = inApplyOrder(rendered.Manifests(output.Objects))
	}
	return stablevalues.Keep(draft.Objects, live, blind[0], blind[1])
}

// keepSelectors gives adopted workloads the selectors that they had, which cannot change.
// Listing one in spec.recreate is the way to the chart's own.
func (d *Draft) keepSelectors(recreate []v1.Target) {
	d.Selectors = slices.DeleteFunc(slices.Clone(d.Selectors), func(kept rollout.Selector) bool {
		return slices.ContainsFunc(recreate, func(target v1.Target) bool { return target.Matches(kept.Object) })
	})
	for i, manifest := range d.Objects {
		for _, kept := range d.Selectors {
			if kept.Object != manifest.ObjectRef {
				continue
			}
			tree := manifest.Tree()
			field.Set(tree, field.Named("spec", "selector"), maps.Clone(kept.Selector))
			for key, value := range field.At[field.Tree](kept.Selector, "matchLabels") {
				field.Set(tree, field.Named("spec", "template", "metadata", "labels", key), value)
			}
			d.Objects[i] = manifest.With(tree)
		}
	}
}
