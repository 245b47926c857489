package build

import (
	"strings"
	"time"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Draft is a revision that has no number yet, and no place after another.
type Draft struct {
	rollout.Revision

	Archive addons.Archive
	// Found is revision 0, if the draft takes over what is there.
	Found *rollout.Revision
}

// Result says that no revision is needed if the draft is nil, or has only a signature.
func (d *Draft) Result() rollout.Built {
	if d == nil {
		return rollout.Built{Unneeded: true}
	}
	return rollout.Built{Unneeded: d.Operation == "", Signature: d.Signature}
}

// finish gives adopted workloads their selectors, and refuses a render that has lost all its objects.
func (d *Draft) finish(r Request) error {
	d.keepSelectors(r.View.Addon.Spec.Recreate)
	if len(d.Objects) == 0 && r.Head != nil && len(r.Head.Objects) > 0 {
		return problem.New(problem.Terminal, problem.EmptyRender,
			"the chart now renders no objects, which would prune them all: to remove the addon, delete it with deletionPolicy Delete")
	}
	return nil
}

// copyOf makes a draft of a stored revision's objects.
func copyOf(source *rollout.Revision, inputs rollout.Inputs, cause string) *Draft {
	return &Draft{Revision: rollout.Revision{
		Operation: source.Operation, Cause: cause, Inputs: inputs, Render: source.Render, Selectors: source.Selectors,
	}}
}

// Next gives a draft its place as an Addon's next revision.
func (d *Draft) Next(r Request, now time.Time) *rollout.Revision {
	addon := r.View.Addon
	head := r.Head
	healthy := r.State.Healthy
	switch {
	case d.Found != nil:
		d.Found.Created = now.UTC()
		head = d.Found
		healthy = new(head.Number)
	case d.Operation == rollout.Rollback && healthy != nil && *healthy == head.Number && *d.Restores != head.Number:
		healthy = head.LastHealthy // What is rolled back from is never the way back, unless it is also what is rolled back to.
	}
	next := d.After(head, r.State)
	next.Addon = addon.Name
	next.UID = string(addon.UID)
	next.Generation = addon.Generation
	next.Created = now.UTC()
	next.Number = r.State.Revision + 1
	next.LastHealthy = healthy
	next.InheritCritical(head, r.State)
	next.Requests = r.State.Acknowledged
	next.ChecksDigest = rollout.ChecksDigest(&addon.Spec)
	next.Cause = strings.TrimSpace(next.Cause + " " + next.WhyMasked())
	next.Author, next.Claims = d.authorOf(r)
	next.Requests.Rollback = addon.Annotations[v1.RollbackAnnotation]
	return next
}
