package candidate

import (
	"context"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/apply"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

// Builder fetches and renders. Its methods can take minutes, and are safe to call side by side.
type Builder struct {
	Shelf    *revision.Shelf
	Fetcher  *addons.Fetcher
	Renderer *addons.Renderer
}

// Request asks for an addon's next revision.
type Request struct {
	// Session is the request's own.
	Session *apply.Session
	Wish    *Wish
	// Head is the newest revision. It is nil if there is none, or if it is lost.
	Head     *revision.Revision
	Progress store.Progress
	// Afresh renders even if the inputs turn out to be Head's.
	Afresh bool
}

// Inputs are the wish's, completed from Head.
func (r Request) Inputs() revision.Inputs {
	if r.Head == nil {
		return r.Wish.Inputs
	}
	return r.Wish.Inputs.Given(r.Head.Inputs, r.Progress.Mirror)
}

// Draft is a revision that has no number yet, and no place after another.
type Draft struct {
	revision.Revision

	Archive addons.Archive
	// Found is revision 0, if the draft takes over what is there.
	Found *revision.Revision
}

// Render makes a draft from the wish. It returns nil if that only names Head's chart by another address.
func (b *Builder) Render(ctx context.Context, r Request) (*Draft, error) {
	addon, inputs := r.Session.Addon, r.Inputs()
	archive, err := b.archive(ctx, r, inputs)
	if err != nil {
		return nil, err
	}
	inputs.Repository, inputs.Version, inputs.Archive = addon.Spec.Chart.Repository, archive.Version, archive.Digest
	draft := &Draft{Archive: archive, Revision: revision.Revision{Inputs: inputs, Operation: revision.Install, Cause: "The Addon is new."}}
	release := revision.Release{Name: addon.ReleaseName(), Namespace: addon.TargetNamespace(), Revision: r.Progress.Revision + 1}
	cluster := r.Session.Client.APIs().Cluster
	if head := r.Head; head != nil {
		if draft.Cause = inputs.Since(head.Inputs); draft.Cause == "" && !r.Afresh {
			return nil, nil
		}
		release.Revision = max(release.Revision, head.Release.Revision+1)
		release.Upgrade = head.Operation != revision.Install || !revision.Phase(r.Progress.Phase).Before(revision.Waiting)
		cluster, draft.Selectors = r.Session.Client.APIs().Since(head.Cluster()), head.Selectors
	}
	if draft.Render, err = b.render(ctx, r, archive, release, cluster); err != nil {
		return nil, err
	}
	if r.Head == nil {
		if err := b.takeOver(ctx, r, draft); err != nil {
			return nil, err
		}
	}
	if draft.Release.Upgrade {
		draft.Operation = revision.Upgrade
	}
	return draft, draft.finish(r)
}

// finish does what every render needs.
func (d *Draft) finish(r Request) error {
	d.keepSelectors(r.Session.Addon.Spec.Recreate)
	if len(d.Objects) == 0 && r.Head != nil && len(r.Head.Objects) > 0 {
		return problem.New(problem.Final, problem.EmptyRender,
			"the chart now renders no objects, which would prune them all: to remove the addon, delete it with deletionPolicy Delete")
	}
	return nil
}

func (b *Builder) archive(ctx context.Context, r Request, inputs revision.Inputs) (addons.Archive, error) {
	addon := r.Session.Addon
	chart := addon.Spec.Chart
	chart.Version, chart.Digest = inputs.Version, inputs.Archive
	if chart.From != nil {
		return addons.Open(chart, r.Wish.archive)
	}
	if stored := b.Shelf.Archive(inputs.Archive); stored != nil && r.Head != nil && inputs.Archive == r.Head.Inputs.Archive {
		return addons.Open(v1.Chart{Version: chart.Version}, stored)
	}
	var credentials map[string][]byte
	if ref := chart.SecretRef; ref != nil {
		var err error
		if credentials, err = r.Wish.sources.data(source(addon, "Secret", ref.Namespace, ref.Name)); err != nil {
			return addons.Archive{}, err
		}
	}
	return b.Fetcher.Fetch(ctx, chart, credentials)
}

// Copy makes a draft of a stored revision's objects. A rollback also says what it undoes.
func Copy(source *revision.Revision, inputs revision.Inputs, cause string) *Draft {
	return &Draft{Revision: revision.Revision{
		Operation: source.Operation, Cause: cause, Inputs: inputs, Render: source.Render, Selectors: source.Selectors,
	}}
}

// Restore makes a draft that rolls head back to target, and holds until the inputs change.
func Restore(target, head *revision.Revision, inputs revision.Inputs, cause string) *Draft {
	draft := Copy(target, inputs, cause)
	draft.Operation, draft.Restores, draft.Undoes = revision.Rollback, &target.Number, &head.Number
	draft.Selectors, draft.Release.Revision = head.Selectors, head.Release.Revision+1
	if head.Undoes != nil {
		draft.Undoes = head.Undoes
	}
	return draft
}

// Next gives a draft its place as an Addon's next revision.
func (d *Draft) Next(addon *v1.Addon, head *revision.Revision, progress store.Progress) *revision.Revision {
	healthy := progress.Healthy
	if d.Found != nil {
		head, healthy = d.Found, &d.Found.Number
	}
	next := d.After(head, revision.Phase(progress.Phase))
	next.Addon, next.UID, next.Generation = addon.Name, string(addon.UID), addon.Generation
	next.Number, next.LastHealthy = progress.Revision+1, healthy
	return next
}
