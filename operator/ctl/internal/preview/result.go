package preview

import (
	"errors"
	"slices"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// Diff is what applying one Addon would do.
type Diff struct {
	Name string `json:"name"`
	// Revision is the number of the revision that would start, if one would. Message says what it is, and why.
	Revision int64  `json:"revision,omitempty"`
	Message  string `json:"message,omitempty"`
	// Settings are the changes to the Addon itself, but for its values and patches.
	Settings []store.Change `json:"settings,omitempty"`
	Objects  []Object       `json:"objects,omitempty"`
	Hooks    []Hook         `json:"hooks,omitempty"`
	Yielded  []Yield        `json:"yielded,omitempty"`
	// VerifiedBy is set for an upgrade.
	VerifiedBy Evidence `json:"verifiedBy,omitempty"`
	// Critical says why the upgrade can harm more than its own pods, if it can.
	Critical []string `json:"critical,omitempty"`
	// Trials, Canaries, Checks, ClusterChecks and Soak are what the change would have to get through.
	Trials        []v1.ObjectRef `json:"trials,omitempty"`
	Canaries      []v1.ObjectRef `json:"canaries,omitempty"`
	ClusterChecks []string       `json:"clusterChecks,omitempty"`
	Checks        []Check        `json:"checks,omitempty"`
	Soak          string         `json:"soak,omitempty"`
	// Notes say what would delay the changes, or leave them undone.
	Notes []string `json:"notes,omitempty"`
	// Findings are warnings about the change.
	Findings []Finding `json:"findings,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
	// Stuck is set if these inputs have failed or been rolled back, and so the addon would stay Stalled.
	Stuck *Problem `json:"stuck,omitempty"`
}

// Evidence is the best that would show that an upgrade works.
type Evidence string

// The kinds of evidence. ByStatus is for an addon that has neither checks nor workloads.
const (
	ByChecks    Evidence = "Checks"
	ByReadiness Evidence = "Readiness"
	ByStatus    Evidence = "Status"
)

// Action is what would be done to an object.
type Action string

// The actions. Orphan leaves an object running that the chart no longer has. Report leaves drift as it is.
const (
	Create  Action = "create"
	Update  Action = "update"
	Repair  Action = "repair"
	Adopt   Action = "adopt"
	Replace Action = "replace"
	Prune   Action = "prune"
	Orphan  Action = "release"
	Report  Action = "report"
)

// Object is what would happen to one object. Its changes are those that history would record.
type Object struct {
	Action  Action         `json:"action"`
	Object  v1.ObjectRef   `json:"object"`
	Cause   string         `json:"cause,omitempty"`
	Changes []store.Change `json:"changes,omitempty"`
	// Restarts counts the pods that would be replaced or, when their workload is pruned, stopped.
	Restarts int64 `json:"restarts,omitempty"`
}

// Hook is a hook that would run.
type Hook struct {
	Event  string       `json:"event"`
	Object v1.ObjectRef `json:"object"`
}

// Check is a check that would run. Revision is set if only that earlier revision has it.
type Check struct {
	Name     string `json:"name"`
	Revision int64  `json:"revision,omitempty"`
}

// Yield is a field that is, or was, left to someone else.
type Yield struct {
	v1.YieldedField

	// Change is "new", "ends", or empty if the field is yielded already.
	Change string `json:"change,omitempty"`
}

// Differs reports whether applying the Addon would change anything.
func (d Diff) Differs() bool {
	return d.Revision > 0 || len(d.Settings) > 0 || slices.ContainsFunc(d.Objects, func(o Object) bool { return o.Action != Report })
}

// Problem says why an addon would stall, or why that could not be found out.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Unknown is set if the cause may be the caller's permissions, the network, or something transient.
	Unknown bool `json:"unknown,omitempty"`
}

// ProblemOf classifies an error as a fault in the spec, or as Unknown.
func ProblemOf(err error) *Problem {
	p := problem.Of(err)
	chart, _ := errors.AsType[*addons.Error](err)
	unfetched := chart != nil && chart.Temporary && chart.Reason == addons.ChartUnavailable
	if p.Reason == problem.Retrying {
		return &Problem{Reason: "Unknown", Message: p.Message, Unknown: true}
	}
	return &Problem{Reason: p.Reason, Message: p.Message, Unknown: p.Grade <= problem.Doubtful || unfetched}
}
