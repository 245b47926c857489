package notify

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// kind says why an event is sent.
type kind string

const (
	failure  kind = "failure"
	recovery kind = "recovery"
	warning  kind = "warning"
	// listed is an event of a type that the Secret asks for.
	listed kind = "event"
	test   kind = "test"
)

// notification is the body of a request in the format json.
type notification struct {
	Kind kind `json:"kind"`
	store.Event
}

// position is how far a notifier has come. It is kept on its Secret, so that the next leader carries on from there.
type position struct {
	After store.Cursor `json:"after"`
	// Types are the event types that the Secret listed at that position. A type that is added later is sent only for new events.
	Types []store.Type `json:"types,omitempty"`
	// Failing has the addons whose failure has been sent and whose recovery has not, each with the revision that it had.
	Failing map[string]int64 `json:"failing,omitempty"`
}

var defaultTypes = []store.Type{
	store.Failed, store.Stalled, store.Unhealthy, store.RepairFailed, store.CheckFailed, store.Contested, store.Expiring,
	store.Healthy, store.Uncontested, store.Reported, store.Deleted,
}

// queried lists the types of event that next has to see.
func (s settings) queried() []store.Type {
	if s.types == nil {
		return defaultTypes
	}
	return s.types
}

// next returns the position after an event, and what to send for it, if anything.
func (s settings) next(p position, e store.Event) (position, *notification) {
	p.After = e.Cursor()
	if len(s.addons) > 0 && e.Addon != "" && !slices.Contains(s.addons, e.Addon) {
		return p, nil
	}
	revision, failing := p.Failing[e.Addon]
	send := func(why kind) (position, *notification) {
		e.Memo = store.Memo{Since: e.Memo.Since}
		return p, &notification{why, e}
	}
	switch {
	case s.types != nil:
		return send(listed)
	case e.Type == store.Contested:
		return send(failure)
	case e.Type == store.Expiring:
		return send(warning)
	case e.Type == store.Uncontested:
		return send(recovery)
	case isFailure(e) && (!failing || e.Type == store.Failed && e.Revision != revision):
		p.Failing = maps.Collect(maps.All(p.Failing))
		p.Failing[e.Addon] = e.Revision
		return send(failure)
	case failing && isRecovery(e):
		p.Failing = maps.Clone(p.Failing)
		if delete(p.Failing, e.Addon); e.Type == store.Reported {
			e.Type, e.Message = store.Healthy, "The addon is Ready again."
		}
		return send(recovery)
	}
	return p, nil
}

// isFailure leaves out a check that fails during a rollout, since the revision's failure follows it, and one that is optional.
func isFailure(e store.Event) bool {
	if e.Type != store.CheckFailed {
		return e.Type == store.Failed || e.Type == store.Stalled || e.Type == store.Unhealthy || e.Type == store.RepairFailed
	}
	return e.Memo.Troubled
}

// isRecovery also counts a status that is Ready, since a stall whose cause goes away has no event of its own.
func isRecovery(e store.Event) bool {
	if e.Type == store.Healthy {
		return !e.Memo.Troubled
	}
	var status v1.AddonStatus
	if e.Type != store.Reported || json.Unmarshal(e.Memo.StatusChanges, &status) != nil {
		return e.Type == store.Deleted
	}
	drifted := meta.FindStatusCondition(status.Conditions, v1.ConditionDrifted)
	return meta.IsStatusConditionTrue(status.Conditions, v1.ConditionReady) && (drifted == nil || drifted.Reason != problem.RepairFailed)
}
