package build

import (
	"cmp"
	"context"
	"fmt"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/revision/rendered"
	"ballast.sh/ballast/store/progress"
)

// Fetcher gets charts. addons.Fetcher is the real one.
type Fetcher interface {
	Fetch(ctx context.Context, chart v1.Chart, credentials map[string][]byte) (addons.Archive, error)
	// Refetch is Fetch without any cache.
	Refetch(ctx context.Context, chart v1.Chart, credentials map[string][]byte) (addons.Archive, error)
	Verify(ctx context.Context, input addons.VerifyInput) (signer string, err error)
}

// Renderer runs charts' templates. addons.Renderer is the real one.
type Renderer interface {
	Render(ctx context.Context, input addons.Input) (addons.Output, error)
}

// Builder fetches and renders. Its methods can take minutes, and are safe to call side by side.
type Builder struct {
	Store    *revision.Store
	Fetcher  Fetcher
	Renderer Renderer
}

// Request asks for an addon's next revision.
type Request struct {
	// View is the request's own. It is nil offline, where lookups find nothing.
	View *cache.View
	Spec *ResolvedSpec
	// Head is the newest revision. It is nil if there is none, or if it is lost.
	Head  *rollout.Revision
	State progress.State
}

// Inputs are the resolved spec's, completed from Head.
func (r Request) Inputs() rollout.Inputs {
	if r.Head == nil {
		return r.Spec.Inputs
	}
	known := r.Head.Inputs
	if r.unpinsUndoneChart() {
		known.Version = r.Head.Chart.Version
		known.Archive = r.Head.Chart.Digest
	}
	return r.Spec.Inputs.Given(known, r.State.Mirror)
}

// nextRelease is the .Release of the next revision, as for an install.
func (r Request) nextRelease() rollout.Release {
	addon := r.Spec.addon
	return rollout.Release{Name: addon.ReleaseName(), Namespace: addon.TargetNamespace(), Revision: r.State.Revision + 1}
}

// unpinsUndoneChart reports whether a rollback has undone a version of the chart, and the spec has since stopped asking for any version.
// The addon then keeps the version that it runs. Head's inputs have the one that was undone.
func (r Request) unpinsUndoneChart() bool {
	undone, held := r.Head.Hold[chartInput]
	asked := r.Spec.Inputs
	if !held || asked.Version != "" || asked.Archive != "" || asked.Chart != r.Head.Chart.Name {
		return false
	}
	return undone != r.Spec.Digests()[chartInput]
}

// Draft makes the next revision from a source. It returns nil if that turns out to be Head again.
func (b *Builder) Draft(ctx context.Context, r Request, source rollout.Source) (*Draft, error) {
	draft, err := b.draft(ctx, r, source)
	if err != nil || draft.Result().Unneeded {
		return draft, err
	}
	return draft, b.addChecks(r, draft)
}

func (b *Builder) draft(ctx context.Context, r Request, source rollout.Source) (*Draft, error) {
	switch source {
	case rollout.FromServer:
		return b.review(ctx, r)
	case rollout.FromPolicy:
		draft := &Draft{}
		archive, err := b.Archive(ctx, r, r.Inputs())
		if err == nil {
			draft.Signature, err = b.verify(ctx, r, archive)
		}
		return draft, err
	case rollout.FromHold:
		return b.renderHeld(ctx, r)
	case rollout.FromFailed:
		if draft := b.copyFailed(r); draft != nil {
			return draft, nil
		}
		return b.renderSpec(ctx, r, true)
	}
	return b.renderSpec(ctx, r, r.State.Pending.Retry != "")
}

// copyFailed copies the revision that a retry is about, if it is stored, has the spec's inputs and has passed the spec's chart.verify.
func (b *Builder) copyFailed(r Request) *Draft {
	failed := r.Head
	if failed.Undoes != nil {
		failed, _ = b.Store.Get(failed.Addon, *failed.Undoes) // Without it, the chart is rendered again.
	}
	if failed == nil || failed.Inputs != r.Inputs() {
		return nil
	}
	if r.Spec.Policy != "" && failed.Signature.Policy != r.Spec.Policy {
		return nil
	}
	draft := copyOf(failed, failed.Inputs, fmt.Sprintf("Someone asked to retry revision %d.", failed.Number))
	if r.State.Pending.Retry == "" {
		draft.Cause = fmt.Sprintf("The checks have changed since revision %d failed.", failed.Number)
	}
	draft.Spec = field.JSON(r.Spec.addon.Spec) // The inputs are the same, but the checks may not be.
	draft.ValuesFrom = r.Spec.files
	draft.Entry = r.Spec.entry
	if failed != r.Head || !r.State.Phase.Before(progress.Waiting) {
		draft.Operation = rollout.Upgrade
	}
	return draft
}

// renderSpec returns nil if the spec only names Head's chart by another address, unless it is to render afresh.
func (b *Builder) renderSpec(ctx context.Context, r Request, afresh bool) (*Draft, error) {
	inputs := r.Inputs()
	archive, err := b.Archive(ctx, r, inputs)
	if err != nil {
		return nil, err
	}
	archive, note := b.pushedAgain(ctx, r, archive)
	inputs = inputs.Fetched(archive.Version, archive.Digest)
	inputs.Repository = r.Spec.Inputs.Repository
	draft := &Draft{Archive: archive, Revision: rollout.Revision{Inputs: inputs, Operation: rollout.Install, Cause: "The Addon is new."}}
	release := r.nextRelease()
	cluster := r.View.Client.APIs().Cluster
	if head := r.Head; head != nil {
		changed := inputs.Since(head.Inputs)
		if changed == "" && !afresh {
			return nil, nil
		}
		if keys := r.Spec.changedValues(head, archive); keys != "" && changed != "" {
			changed += ": " + keys
		}
		draft.Cause = r.Spec.kubernetesCause(head) + cmp.Or(changed, "Someone asked for a fresh render") + "." + note
		release.Revision = max(release.Revision, head.Release.Revision+1)
		release.Upgrade = head.Operation != rollout.Install || !r.State.Phase.Before(progress.Waiting)
		cluster = r.View.Client.APIs().Since(rendered.ClusterOf(head))
		draft.Selectors = head.Selectors
	}
	// No template runs before its signature has passed.
	signature, err := b.verify(ctx, r, archive)
	if err != nil {
		return nil, err
	}
	if draft.Render, err = b.render(ctx, r, archive, release, cluster); err != nil {
		return nil, err
	}
	draft.Signature = signature
	if r.Head == nil {
		err = b.takeOver(ctx, r, draft)
	} else {
		err = draft.takeOverAdded(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	if draft.Release.Upgrade {
		draft.Operation = rollout.Upgrade
	}
	if err := draft.finish(r); err != nil {
		return nil, err
	}
	return draft, b.findSecrets(ctx, r, draft, cluster)
}
