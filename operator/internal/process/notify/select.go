package notify

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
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
	Kind    kind   `json:"kind"`
	Cluster string `json:"cluster"`
	// Dropped counts the notifications that the receiver has refused since the last one that it took.
	Dropped int `json:"dropped,omitempty"`
	store.Event
}

// position is how far a notifier has come. It is kept on its Secret, so that the next leader carries on from there.
type position struct {
	After store.Cursor `json:"after"`
	// Types are the event types that the Secret listed at that position. A type that is added later is sent only for new events.
	Types []store.Type `json:"types,omitempty"`
	// Failing has the addons whose failure has been sent and whose recovery has not, each with the revision that it had.
	Failing map[string]int64 `json:"failing,omitempty"`
	// Outages has those of the failing addons that are down, or that serve again with no word of it sent yet.
	Outages map[string]outage `json:"outages,omitempty"`
	// Dropped goes into the next notification.
	Dropped int `json:"dropped,omitempty"`
}

type outage string

const (
	down  outage = "down"
	ended outage = "ended"
	// announced lasts from a failure of the pods or of a check until the next status. An Unavailable event in that time is the same news.
	announced outage = "announced"
)

var defaultTypes = []store.Type{
	store.Failed, store.Stalled, store.Unhealthy, store.RepairFailed, store.CheckFailed, store.Contested, store.Expiring,
	store.Unavailable, store.Healthy, store.Uncontested, store.Reported, store.Deleted,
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
	p.Failing = maps.Collect(maps.All(p.Failing))
	p.Outages = maps.Collect(maps.All(p.Outages))
	var why kind
	switch {
	case s.types != nil:
		why = listed
	case e.Type == store.Contested:
		why = failure
	case e.Type == store.Expiring:
		why = warning
	case e.Type == store.Uncontested:
		why = recovery
	case isFailure(e):
		why = p.noteFailure(e)
	default:
		why, e = p.noteProgress(e)
	}
	if why == "" {
		return p, nil
	}
	e.Memo = store.Memo{Since: e.Memo.Since}
	return p, &notification{Kind: why, Event: e}
}

// isFailure leaves out a check that fails during a rollout, since the revision's failure follows it, and one that is optional.
func isFailure(e store.Event) bool {
	switch e.Type {
	case store.Failed, store.Stalled, store.Unhealthy, store.Unavailable, store.RepairFailed:
		return true
	case store.CheckFailed:
		return e.Memo.Troubled
	}
	return false
}

// noteFailure returns no kind for a failure that adds little to one that has been sent.
func (p *position) noteFailure(e store.Event) kind {
	revision, failing := p.Failing[e.Addon]
	switch {
	case e.Type == store.Unavailable && p.Outages[e.Addon] == announced:
		p.Outages[e.Addon] = down
		return ""
	case e.Type == store.Unavailable && p.Outages[e.Addon] != down:
		p.Outages[e.Addon] = down
	case !failing && e.Type == store.Unhealthy, !failing && e.Type == store.CheckFailed:
		p.Outages[e.Addon] = announced
	case !failing:
	case e.Revision == revision:
		return ""
	case e.Type != store.Failed && e.Type != store.Stalled:
		return ""
	}
	if p.Outages[e.Addon] == ended {
		delete(p.Outages, e.Addon)
	}
	p.Failing[e.Addon] = e.Revision
	return failure
}

// noteProgress follows a failing addon to its recovery, and returns the event as it is to be sent. Only a status shows a recovery: an
// addon whose pods are healthy again may still be stalled, and a stall whose cause goes away has no event of its own.
func (p *position) noteProgress(e store.Event) (kind, store.Event) {
	if _, failing := p.Failing[e.Addon]; !failing {
		return "", e
	}
	if p.Outages[e.Addon] == announced {
		delete(p.Outages, e.Addon)
	}
	if e.Type == store.Deleted {
		p.forget(e.Addon)
		return recovery, e
	}
	if e.Type == store.Healthy && !e.Memo.Troubled && p.Outages[e.Addon] == "" {
		p.Outages[e.Addon] = ended
	}
	var status v1.AddonStatus
	if e.Type != store.Reported || json.Unmarshal(e.Memo.StatusChanges, &status) != nil {
		return "", e
	}
	if meta.IsStatusConditionFalse(status.Conditions, v1.ConditionAvailable) {
		return "", e
	}
	if message := recoveryMessage(status); message != "" {
		p.forget(e.Addon)
		e.Type = store.Healthy
		e.Message = message
		return recovery, e
	}
	stalled := meta.FindStatusCondition(status.Conditions, v1.ConditionStalled)
	if p.Outages[e.Addon] == "" || !meta.IsStatusConditionTrue(status.Conditions, v1.ConditionAvailable) {
		return "", e
	}
	if stalled == nil || stalled.Status != metav1.ConditionTrue {
		p.Outages[e.Addon] = ended
		return "", e
	}
	delete(p.Outages, e.Addon)
	e.Type = store.Available
	e.Message = "The addon is available, but still stalled."
	e.Cause = stalled.Message
	return warning, e
}

func (p *position) forget(addon string) {
	delete(p.Failing, addon)
	delete(p.Outages, addon)
}

// recoveryMessage is empty unless a status says that nothing is wrong.
func recoveryMessage(status v1.AddonStatus) string {
	ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady)
	drifted := meta.FindStatusCondition(status.Conditions, v1.ConditionDrifted)
	switch {
	case ready == nil, drifted != nil && drifted.Reason == problem.RepairFailed:
		return ""
	case ready.Status == metav1.ConditionTrue:
		return "The addon is Ready again."
	case ready.Reason == string(rollout.Deferred):
		return "The addon is healthy, and has a change that may not start yet."
	}
	return ""
}

// dropping returns the position after a notification that could not be delivered, given the one after its delivery.
func (p position) dropping(n notification, delivered position) position {
	if n.Kind == failure {
		// Nobody has been told, so the addon's next failure is not a repeat.
		delivered.Failing = p.Failing
		delivered.Outages = p.Outages
	}
	delivered.Dropped = p.Dropped + 1
	return delivered
}
