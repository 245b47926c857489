package plan

import (
	"fmt"
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// planner decides about one object. Its notes are folded into its own copy of the state as it goes.
type planner struct {
	desired  *Desired
	cluster  *Cluster
	state    *store.State
	now      time.Time
	manifest object.Manifest
	key      store.Object
	seen     *Observed

	// These parse the manifest, the one before it and the live object once, for questions about many fields.
	// What they return must not be changed.
	rendered, previous, live func() field.Tree

	// wasShared is set for a CRD that has been left to others until now.
	wasShared bool
	yields    []ownership.Yield
	notes     []store.Event
	wake      time.Time
}

func (p *planner) plan() Step {
	step := p.decide()
	if p.desired.Mode == Relabel && !step.OnlyLabels && step.Action != Read {
		step = p.passOver()
	}
	if step.Action.Writes() && p.suspended() {
		step = Step{Action: Wait, Suspended: true}
		p.notes = nil
	}
	step.Manifest = p.manifest
	step.Notes = p.notes
	step.Wake = p.wake
	if p.seen.Presence == object.Present {
		step.Live = p.seen.Object
	}
	step.Outcome.Object = p.key
	return step
}

// passOver leaves an object to a later plan. Only a read that has failed holds things up, since the object may be one to relabel.
func (p *planner) passOver() Step {
	p.notes = nil
	if p.seen.Problem != nil {
		return blocked(p.seen.Problem)
	}
	return Step{}
}

func (p *planner) decide() Step {
	live := p.seen.Object
	switch presence := p.seen.Presence; {
	case p.seen.Problem != nil:
		return blocked(p.seen.Problem)
	case presence == object.KindNotServed:
		return blocked(problem.New(problem.Terminal, problem.KindNotServed,
			"the server does not serve %s %s, which %s needs", p.manifest.APIVersion, p.manifest.Kind, p.manifest))
	case presence == object.Unknown, presence == object.NotCached && p.needsProofOfAbsence():
		return Step{Action: Read}
	case presence != object.Present:
		p.noteYields()
		return p.create()
	case live.Deleting && live.Addon != p.desired.Addon: // no watch will see it go
		return blocked(problem.New(problem.Transient, problem.Retrying, "waiting for %s, which is being deleted, to go", p.manifest))
	case live.Deleting:
		return Step{Action: Wait}
	case p.needsHolders():
		return Step{Action: ReadHolders}
	}
	switch to := p.leftTo(); {
	case to != "":
		return p.leave(to)
	case !p.ours():
		if refusal := p.refuseAdoption(); refusal != nil {
			return blocked(refusal)
		}
	case slices.Contains(p.desired.Rerun, live.UID):
		return Step{Action: Replace, Outcome: store.Event{
			Type: store.Applied, Message: fmt.Sprintf("Deleted %s, to make it again.", p.manifest), Cause: "It failed in an earlier revision.",
		}}
	case p.desired.Inherited && p.record().UID != live.UID:
		// Another tool may have taken it while there was no Addon.
		if refusal := p.heldByTool(); refusal != nil {
			return blocked(refusal)
		}
	}
	p.noteYields()
	p.noteMoves()
	p.noteFights()
	return p.update()
}

// needsProofOfAbsence reports whether an object that is not among the labelled ones must be read. It may only have lost its label, or
// no dry run will show that it exists without one.
func (p *planner) needsProofOfAbsence() bool {
	return p.desired.Mode == Repair || p.record().UID != "" || p.createsAhead()
}

// needsHolders reports whether the object may be adopted from Flux, if Flux has let go of it. A repair does not ask about
// an object that it knows, or about a CRD that it only uses, since a settled addon makes no requests.
func (p *planner) needsHolders() bool {
	live := p.seen.Object
	repair := p.desired.Mode == Repair
	switch {
	case p.seen.HoldersRead, !p.desired.Spec.Adopt, !live.HasRivals:
		return false
	case repair && p.record().UID == live.UID, repair && live.IsCRD() && !p.ours():
		return false
	}
	return len(ownership.FluxHolders(p.live())) > 0
}

func (p *planner) heldByTool() *problem.Problem {
	return ownership.Held(p.seen.Object, p.seen.GoneHolders...)
}

func blocked(cause *problem.Problem) Step { return Step{Action: Wait, Problem: cause} }

func (p *planner) record() store.Record { return p.state.Record(p.key) }

func (p *planner) readPrevious() field.Tree {
	if p.desired.Mode == Repair || p.desired.Previous == nil || !p.ours() {
		return nil
	}
	return p.desired.Previous(p.manifest.ObjectRef)
}

// ours goes by more than the label, which others strip, and which spec.namespace lacks when Ballast has made it.
func (p *planner) ours() bool {
	live := p.seen.Object
	switch {
	case live.Addon == p.desired.Addon, live.UID == p.record().UID && p.holding() == NotHeld:
		return true
	case live.Addon != "", p.desired.Install && !live.Is("Namespace"):
		return false
	}
	return field.OwnersOf(live.Tree()).Any(field.Owner.Ours)
}

func (p *planner) holding() Holding {
	if label := p.seen.Object.Addon; label != "" {
		return p.cluster.Others.Holding(label, p.manifest.ObjectRef)
	}
	return NotHeld
}

func (p *planner) refuseAdoption() *problem.Problem {
	live, ref := p.seen.Object, p.manifest.ObjectRef
	if p.takesCRD() {
		return nil
	}
	switch p.holding() {
	case Held:
		return problem.Held(problem.Hold{Object: ref, Why: "belongs to Addon " + live.Addon, Addon: live.Addon})
	case HeldWhileChanging:
		return problem.New(problem.Transient, problem.Retrying, "%s belongs to Addon %s, which is being changed", ref, live.Addon)
	}
	if refusal := p.heldByTool(); refusal != nil {
		return refusal
	}
	// A CRD that another Addon has left behind gets here only if it loses nothing.
	isSharedCRD := p.manifest.IsCRD() && p.manifest.Early
	if !p.desired.Spec.Adopt && !isSharedCRD {
		return problem.Held(problem.Hold{Object: ref, Why: "already exists and is not this addon's: set spec.adopt to take it over"})
	}
	return nil
}

// upgrading reports whether sending this is a revision's doing, as opposed to a repair. So is undoing what its pre-hooks did,
// and writing what had to wait for a schema, or for a CRD's other users.
func (p *planner) upgrading(sent string) bool {
	record := p.record()
	rolling := p.desired.Mode != Repair
	afterHooks := rolling && p.desired.AfterHooks && record.Revision != p.desired.Revision && record.Drift == nil && !p.suspended()
	mayChange := rolling || p.wasShared
	changes := mayChange && record.Sent != sent
	return changes || afterHooks || p.schemaChanged()
}

// schemaChanged reports whether the server may now know fields that were left out. Drift that is only reported is not overwritten for them.
func (p *planner) schemaChanged() bool {
	record := p.record()
	return record.Schema != "" && record.Schema != p.seen.Schema && record.Drift == nil
}

// fingerprint is the keyed digest of the live object's fields that Ballast owns.
func (p *planner) fingerprint() string { return p.desired.Mask.Digest(p.seen.Object.Fingerprint[:]) }

// digest identifies what is sent: the render, less what is omitted, under the rules that were checked.
func (p *planner) digest(omitted []field.Path) string { return p.digestOf(p.manifest.JSON, omitted) }

func (p *planner) digestOf(render []byte, omitted []field.Path) string {
	parts := [][]byte{render}
	for _, path := range append(omitted, p.rules()...) {
		parts = append(parts, []byte(field.Format(path)))
	}
	return p.desired.Mask.Digest(parts...)
}

func (p *planner) note(event store.Event) {
	event.Object = p.key
	event.Time = p.now
	p.notes = append(p.notes, event)
	p.state = new(p.state.Fold(event))
}

// waitsUntil reports whether a time is still to come, and if so asks to be woken then.
func (p *planner) waitsUntil(at time.Time) bool {
	if !p.now.Before(at) {
		return false
	}
	if p.wake.IsZero() || at.Before(p.wake) {
		p.wake = at
	}
	return true
}
