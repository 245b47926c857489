package build

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/operator/internal/revision/stablevalues"
)

// review renders Head's inputs for the cluster as it is now, keeping Head's generated values.
// It returns nil if nothing else changes.
func (b *Builder) review(ctx context.Context, r Request) (*Draft, error) {
	head := r.Head
	former := rendered.ClusterOf(head)
	cluster := r.View.Client.APIs().Since(former)
	if reflect.DeepEqual(cluster, former) {
		return nil, nil
	}
	archive, err := b.Archive(ctx, r, head.Inputs)
	if err != nil {
		return nil, err
	}
	drafts := make([]*Draft, 2)
	for i, cluster := range []addons.Cluster{former, cluster} {
		drafts[i] = &Draft{Archive: archive, Revision: rollout.Revision{Operation: rollout.Upgrade, Inputs: head.Inputs, Selectors: head.Selectors}}
		if drafts[i].Render, err = b.render(ctx, r, archive, head.Release, cluster); err != nil {
			return nil, err
		}
		if err := drafts[i].finish(r); err != nil {
			return nil, err
		}
	}
	before, draft := drafts[0], drafts[1]
	draft.Signature = r.State.Signature
	draft.Objects = inApplyOrder(stablevalues.Keep(draft.Objects, head.Objects, head.Objects, before.Objects))
	if slices.EqualFunc(draft.Objects, head.Objects, func(a, b object.Manifest) bool { return bytes.Equal(a.JSON, b.JSON) }) {
		return nil, nil
	}
	draft.Cause = "The server's APIs changed."
	if cluster.Version != head.KubeVersion {
		draft.Cause = fmt.Sprintf("The server went from %s to %s.", head.KubeVersion, cluster.Version)
	}
	return draft, b.findSecrets(ctx, r, draft, cluster)
}

// RenderFor renders the spec for a cluster that is not there yet, such as the next version of this one.
func (b *Builder) RenderFor(ctx context.Context, r Request, cluster addons.Cluster) (rollout.Render, error) {
	archive, err := b.Archive(ctx, r, r.Inputs())
	if err != nil {
		return rollout.Render{}, err
	}
	// The operator will refuse an entry's chart that is not signed, and that must show before the control plane moves.
	if r.Spec.entry.Version != "" {
		if _, err := b.verify(ctx, r, archive); err != nil {
			return rollout.Render{}, err
		}
	}
	release := r.nextRelease()
	release.Upgrade = r.Head != nil
	return b.render(ctx, r, archive, release, cluster)
}
