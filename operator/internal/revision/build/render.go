package build

import (
	"cmp"
	"context"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/store/progress"
)

func (r Request) input(archive addons.Archive, release rollout.Release, cluster addons.Cluster) addons.Input {
	input := r.Spec.Install(archive, cluster)
	input.Revision = release.Revision
	input.Upgrade = release.Upgrade
	return input
}

func (r Request) lookup(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
	if r.View == nil {
		return nil, nil
	}
	return r.View.Client.Lookup(ctx, apiVersion, kind, namespace, name)
}

// Assumptions stand in for the cluster in an offline render.
type Assumptions struct {
	Cluster addons.Cluster
	// ShowsGenerated saves the second render that finds the values which a chart generates, for a caller that would not mask them.
	ShowsGenerated bool
}

// Offline renders a first install, as the revision after an earlier one unless that is nil. It verifies no signature.
func (b *Builder) Offline(ctx context.Context, spec *ResolvedSpec, assumed Assumptions, earlier *rollout.Revision) (*rollout.Revision, error) {
	r := Request{Spec: spec}
	archive, err := b.Archive(ctx, r, spec.Inputs)
	if err != nil {
		return nil, err
	}
	inputs := spec.Inputs.Fetched(archive.Version, archive.Digest)
	draft := &Draft{Revision: rollout.Revision{Addon: spec.addon.Name, Inputs: inputs, Operation: rollout.Install}, Archive: archive}
	if draft.Render, err = b.render(ctx, r, archive, r.nextRelease(), assumed.Cluster); err != nil {
		return nil, err
	}
	if assumed.ShowsGenerated {
		draft.Generates = false
	}
	if err := cmp.Or(b.findSecrets(ctx, r, draft, assumed.Cluster), b.addChecks(r, draft)); err != nil {
		return nil, err
	}
	next := draft.After(earlier, progress.State{Phase: progress.Complete})
	next.Objects = draft.Objects // The mark of a masked addon is only for live objects.
	return next, nil
}

func (b *Builder) render(ctx context.Context, r Request, archive addons.Archive,
	release rollout.Release, cluster addons.Cluster,
) (rollout.Render, error) {
	addon := r.Spec.addon
	digest := ""
	if r.View != nil {
		digest = r.View.Client.APIs().Digest
	}
	lookupFailed := false
	input := r.input(archive, release, cluster)
	input.Lookup = func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
		data, err := r.lookup(ctx, apiVersion, kind, namespace, name)
		lookupFailed = err != nil
		if lookupFailed {
			return nil, problem.Read(object.Named(apiVersion, kind, namespace, name).ObjectRef, err)
		}
		return data, nil
	}
	output, err := b.Renderer.Render(ctx, input)
	if err != nil && lookupFailed {
		return rollout.Render{}, problem.New(problem.Doubtful, problem.Of(err).Reason, "%s", err)
	}
	if err != nil {
		return rollout.Render{}, err
	}
	render := rollout.Render{
		Spec: field.JSON(addon.Spec), ValuesFrom: r.Spec.files, Release: release, KubeVersion: cluster.Version, ClusterDigest: digest,
		Entry: r.Spec.entry,
		Chart: v1.ChartStatus{Name: archive.Name, Version: archive.Version, AppVersion: archive.AppVersion, Digest: archive.Digest},
	}
	if output.UsesCapabilities {
		for _, api := range cluster.APIs {
			render.APIs = append(render.APIs, rollout.API(api))
		}
	}
	render.Objects = inApplyOrder(rendered.Manifests(output.Objects))
	render.Hooks = rendered.Hooks(output.Hooks)
	render.Secret = output.Secret || mask.Leaks(render.All())
	render.Generates = output.Generates
	return render, nil
}

// inApplyOrder keeps Helm's order, but with what others live in first, and what could block them last.
func inApplyOrder(all []object.Manifest) []object.Manifest {
	rank := func(m object.Manifest) int {
		switch {
		case m.IsFoundation():
			return 0
		case m.IsWebhook():
			return 2
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b object.Manifest) int { return rank(a) - rank(b) })
	return all
}
