package plan

import (
	"fmt"
	"strconv"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/throttle"
	"ballast.sh/ballast/store"
)

// OnlyIfAbsent is a resourceVersion that no object has. An apply that carries it creates, or gets 409.
const OnlyIfAbsent = "1"

// create plans for an object that is not there. It gets the full render, yielded and contested fields too.
func (p *planner) create() Step {
	sent := p.digest(p.yielded())
	step := Step{Action: Create, Sent: sent, Schema: p.seen.Schema, Outcome: store.Event{
		Type: store.Applied, Message: fmt.Sprintf("Created %s.", p.manifest),
	}}
	if !p.upgrading(sent) {
		switch {
		case p.onlyReports():
			return p.reportDeleted(sent)
		case p.waitsUntil(throttle.NextRecreate(p.record())):
			return Step{Action: Wait}
		}
		step.Outcome = store.Event{
			Type: store.Repaired, Message: fmt.Sprintf("Created %s again.", p.manifest), Cause: "Someone deleted it.",
		}
	}
	step.Body = func() field.Tree {
		body := p.manifest.Body(p.desired.Addon)
		field.Set(body, object.ResourceVersion, OnlyIfAbsent)
		p.restoreCount(body)
		return body
	}
	checks := p.desired.Mode == Check || p.desired.Mode == QuickCheck
	if !checks || p.createsAhead() {
		return step
	}
	dryRun, answered := p.seen.DryRuns[sent]
	switch {
	case !answered:
		step.Action = DryRun
	case dryRun.Refusal != nil:
		return blocked(dryRun.Refusal)
	default:
		step.Unknown = dryRun.Unknown
		if refusal := p.refuseRules(dryRun.Applied); refusal != nil {
			return blocked(refusal)
		}
	}
	return step
}

// restoreCount brings a scaled workload back at the count that it last had. An HPA never scales up from 0, so under one that is left out.
func (p *planner) restoreCount(body field.Tree) {
	for _, yield := range p.yields {
		restore := func(count int64) {
			if count > 0 || yield.Reason != ownership.HPA {
				field.Set(body, yield.Path, count)
			}
		}
		if last := p.seen.Object; last != nil && last.Scale != nil {
			if last.Scale.Path.Equals(yield.Path) {
				restore(last.Scale.Count)
			}
			continue
		}
		logged, _ := p.remembered(yield)
		isCount := yield.Reason != ownership.Ignored || logged.Path == ".spec.replicas"
		if count, err := strconv.ParseInt(string(logged.Last.To), 10, 64); err == nil && isCount {
			restore(count)
		}
	}
}
