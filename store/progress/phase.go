package progress

import "slices"

// Phase is how far a revision has come. The log and the Addon's status store its name.
type Phase string

// The phases, in order. Package rollout says what happens in each.
const (
	Baseline   Phase = "Baseline"
	Trial      Phase = "Trial"
	PreHooks   Phase = "PreHooks"
	Applying   Phase = "Applying"
	Canary     Phase = "Canary"
	Starting   Phase = "Starting"
	PostHooks  Phase = "PostHooks"
	Waiting    Phase = "Waiting"
	Checking   Phase = "Checking"
	Soaking    Phase = "Soaking"
	Pruning    Phase = "Pruning"
	Rechecking Phase = "Rechecking"
	Complete   Phase = "Complete"
	Deleting   Phase = "Deleting"
)

var phases = []Phase{
	Baseline, Trial, PreHooks, Applying, Canary, Starting, PostHooks, Waiting, Checking, Soaking, Pruning, Rechecking, Complete, Deleting,
}

// Before reports whether a phase comes before another. The empty phase, of an addon with no revision, comes before all.
func (p Phase) Before(other Phase) bool { return slices.Index(phases, p) < slices.Index(phases, other) }

// Applies reports whether only some of a revision's objects may be written in this phase.
func (p Phase) Applies() bool { return p == Applying || p == Canary }

// Judges reports whether the checks' verdicts in this phase decide what becomes of the revision.
func (p Phase) Judges() bool { return !p.Before(Checking) && p.Before(Complete) }

// Later lists the phases that come after this one, in order.
func (p Phase) Later() []Phase { return slices.Clone(phases[slices.Index(phases, p)+1:]) }
