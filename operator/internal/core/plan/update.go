package plan

import (
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/throttle"
	"ballast.sh/ballast/store"
)

// update plans for an object that exists: nothing if the digests match, else whatever a dry run shows.
func (p *planner) update() Step {
	omitted := slices.Concat(p.yielded(), p.contested())
	sent := p.digest(omitted)
	if p.settled(sent) {
		return Step{}
	}
	if refusal := problem.Worse(p.refuseRules(p.seen.Object), p.refuseStoredVersions()); refusal != nil {
		return blocked(refusal)
	}
	if !p.upgrading(sent) && p.isThrottled() {
		return Step{Action: Wait}
	}
	if p.isAhead() && p.suspended() {
		return Step{Action: Wait, Suspended: true} // There is no edit for a dry run to report.
	}
	if p.desired.Mode == QuickCheck || p.desired.Mode == Relabel {
		if step := p.relabel(sent, omitted); step != nil {
			return *step
		}
	}
	return p.dryRunAndSettle(sent, omitted)
}

func (p *planner) isThrottled() bool {
	return p.waitsUntil(throttle.NextRepair(p.record())) || p.reportIsEarly()
}

func (p *planner) dryRunAndSettle(sent string, omitted []field.Path) Step {
	live := p.seen.Object
	contested := p.contested()
	step := Step{Sent: sent, Schema: p.seen.Schema}
	// An object that went back to Flux has kept the addon's label.
	adopts := !p.ours() || len(p.seen.GoneHolders) > 0
	step.Claim = ownership.Claim{Yielded: p.yielded(), Adopt: adopts, Migration: p.desired.Migration}
	if p.upgrading(sent) {
		step.Claim.Dropped = p.evidence().Dropped(omitted)
	}
	dryRun, answered := p.seen.DryRuns[sent]
	if !answered {
		step.Action = DryRun
		step.Body = func() field.Tree {
			body := p.body(nil, omitted)
			field.Set(body, object.ResourceVersion, live.ResourceVersion)
			return body
		}
		return step
	}
	step.Body = func() field.Tree { return p.body(p.yielded(), contested) }
	step.Unknown = dryRun.Unknown
	if p.upgrading(sent) && p.staysHeadless(dryRun.Applied, omitted) {
		return p.refused(sent, p.refuseHeadless())
	}
	if dryRun.Refusal != nil {
		if dryRun.Replaced == nil {
			return p.refused(sent, dryRun)
		}
		step.Unblock = obstacles(live, step.Body(), dryRun.Causes, omitted)
		if step.Unblock == nil && step.Claim.Dropped == nil && !step.Claim.Adopt {
			return p.refused(sent, dryRun)
		}
	}
	return p.settle(step, dryRun, p.changes(step, dryRun, omitted))
}

func (p *planner) settled(sent string) bool {
	record := p.record()
	switch {
	case record.Sent != sent, p.schemaChanged():
		return false
	case record.Seen == p.fingerprint():
		return true
	}
	return p.onlyReports() && record.Seen == p.content()
}

// settle acts on a dry run that the server accepted.
func (p *planner) settle(step Step, dryRun DryRunResult, changes []store.Change) Step {
	live := p.seen.Object
	upgrading := p.upgrading(step.Sent)
	// Equal values are not enough: if Ballast owns less than it should, it will miss the next edit.
	same := len(changes) == 0 && dryRun.Applied != nil && dryRun.Applied.Fingerprint == live.Fingerprint
	switch {
	case step.Claim.Adopt:
		step.Outcome = store.Event{Type: store.Adopted, Message: fmt.Sprintf("Adopted %s.", p.manifest), Cause: "spec.adopt is set."}
		if !p.desired.Spec.Adopt {
			step.Outcome.Cause = "The Addon that made it no longer has it."
		}
		if dryRun.Applied != nil {
			step.Claim.Assumed = field.OwnersOf(dryRun.Applied.Tree())
		}
	case same && !field.OwnersOf(live.Tree()).Any(func(o field.Owner) bool { return o.Ours() && !o.Applied() }):
		p.noteVerified(p.counted(Remember(p.desired.Mask, p.desired.Revision, step, live)))
		return Step{}
	case upgrading:
		step.Outcome = store.Event{Type: store.Applied, Message: fmt.Sprintf("Updated %s.", p.manifest)}
		if len(changes) == 0 {
			step.Outcome.Cause = "No value changes, only which fields Ballast owns."
		}
	case p.isAhead():
		step.Outcome = store.Event{
			Type: store.Applied, Message: fmt.Sprintf("Put %s back.", p.manifest),
			Cause: fmt.Sprintf("Revision %d wrote it, and revision %d still runs.", p.record().Revision, p.desired.Revision),
		}
	case p.onlyReports():
		return p.reportEdited(step.Sent, changes)
	case p.noteLostFights(changes):
		return p.update()
	default:
		step.Outcome = store.Event{Type: store.Repaired, Message: fmt.Sprintf("Repaired %s.", p.manifest), Cause: blameManagers(changes)}
		step.Outcome.Author = author.OfChanges(changes)
	}
	if p.cluster.AutoscalersUnknown && slices.ContainsFunc(changes, scalable) {
		return blocked(problem.ReadFailed("cannot tell whether an autoscaler targets %s", p.manifest))
	}
	step.Action = Update
	step.Outcome.Changes = changes
	return step
}

func scalable(change store.Change) bool {
	return strings.HasSuffix(change.Path, ".replicas") || strings.Contains(change.Path, "].resources")
}

func (p *planner) refused(sent string, dryRun DryRunResult) Step {
	if p.onlyReports() && !p.upgrading(sent) && dryRun.Causes != nil {
		var changes []store.Change
		for _, cause := range dryRun.Causes {
			changes = append(changes, store.Change{Path: "." + cause, Manager: field.Unknown})
		}
		return p.reportEdited(sent, changes)
	}
	if !dryRun.Immutable {
		return blocked(dryRun.Refusal)
	}
	step := p.replace(dryRun)
	step.Immutable = true
	return step
}

// refuseStoredVersions says in plain words what the server would only hint at.
func (p *planner) refuseStoredVersions() *problem.Problem {
	if !p.manifest.IsCRD() {
		return nil
	}
	versions := field.At[[]any](p.manifest.Tree(), "spec", "versions")
	for _, stored := range field.At[[]any](p.seen.Object.Tree(), "status", "storedVersions") {
		if !slices.ContainsFunc(versions, func(version any) bool { return field.At[string](version, "name") == stored }) {
			return problem.New(problem.Persistent, problem.Refused, "%s drops version %s, which is still stored: "+
				"a storage migration is needed first, and then its removal from status.storedVersions", p.manifest, stored)
		}
	}
	return nil
}
