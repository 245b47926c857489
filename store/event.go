// Package store has the events that record Ballast's decisions, the state that is their fold, and a client that asks an operator for both.
// Package eventlog keeps the events on disk.
package store

import (
	"encoding/json"
	"slices"
	"time"

	"ballast.sh/ballast/store/progress"
)

// Type says what an event records.
type Type string

// The types that history shows by default.
const (
	RevisionStarted   Type = "RevisionStarted"
	SpecChanged       Type = "SpecChanged"
	Applied           Type = "Applied"
	Adopted           Type = "Adopted"
	Pruned            Type = "Pruned"
	Released          Type = "Released"
	HookStarted       Type = "HookStarted"
	HookFinished      Type = "HookFinished"
	HookStopped       Type = "HookStopped"
	Yielded           Type = "Yielded"
	Reclaimed         Type = "Reclaimed"
	Scaled            Type = "Scaled"
	Repaired          Type = "Repaired"
	RepairFailed      Type = "RepairFailed"
	Drifted           Type = "Drifted"
	Edited            Type = "Edited"
	Suppressed        Type = "Suppressed"
	Contested         Type = "Contested"
	Uncontested       Type = "Uncontested"
	TrialStarted      Type = "TrialStarted"
	CanaryStarted     Type = "CanaryStarted"
	CanaryPassed      Type = "CanaryPassed"
	CheckPassed       Type = "CheckPassed"
	CheckFailed       Type = "CheckFailed"
	Unverified        Type = "Unverified"
	Availability      Type = "Availability"
	Available         Type = "Available"
	Unavailable       Type = "Unavailable"
	Healthy           Type = "Healthy"
	Unhealthy         Type = "Unhealthy"
	Stalled           Type = "Stalled"
	Failed            Type = "Failed"
	RolledBack        Type = "RolledBack"
	Retried           Type = "Retried"
	Suspended         Type = "Suspended"
	Resumed           Type = "Resumed"
	Expiring          Type = "Expiring"
	SignatureVerified Type = "SignatureVerified"
	Frozen            Type = "Frozen"
	Unfrozen          Type = "Unfrozen"
	Deferred          Type = "Deferred"
	Recovered         Type = "Recovered"
	Bridged           Type = "Bridged"
	Deleted           Type = "Deleted"
	// Gap says that events may be missing between Memo.Since and its own time: one addon's, or with no addon everyone's.
	Gap Type = "Gap"
)

// The bookkeeping types, which hold the controller's state.
const (
	// Started belongs to no addon: an operator began to write to this log. Memo.Since is when the one before was last known to run.
	Started Type = "Started"
	// Intended is synced before writes, and Confirmed follows once each has its outcome in the log. Otherwise a Gap does.
	Intended  Type = "Intended"
	Confirmed Type = "Confirmed"
	// Verified records that something was checked and needed no write.
	Verified Type = "Verified"
	// Progressed records a revision's next phase, or a request that was acknowledged.
	Progressed Type = "Progressed"
	// Reported records a status that was written.
	Reported Type = "Reported"
	// Observed records a count of pods, or others' fields, where nothing was lost or changed.
	Observed Type = "Observed"
)

var bookkeeping = []Type{Started, Intended, Confirmed, Verified, Progressed, Reported, Observed}

// Types lists the types of event that this build writes.
func Types() []Type {
	shown := []Type{
		RevisionStarted, SpecChanged, Applied, Adopted, Pruned, Released, HookStarted, HookFinished, HookStopped, Yielded, Reclaimed, Scaled,
		Repaired, RepairFailed, Drifted, Edited, Suppressed, Contested, Uncontested, TrialStarted, CanaryStarted, CanaryPassed,
		CheckPassed, CheckFailed, Unverified,
		Availability, Available, Unavailable, Healthy, Unhealthy, Stalled, Failed, RolledBack, Retried, Suspended, Resumed, Expiring,
		SignatureVerified, Frozen, Unfrozen, Deferred, Recovered, Bridged, Deleted, Gap,
	}
	return append(shown, bookkeeping...)
}

// Bookkeeping reports whether events of this type are left out of a query unless it asks for them.
func (t Type) Bookkeeping() bool {
	return slices.Contains(bookkeeping, t)
}

// EventVersion is that of the fields which the manual shows. It does not follow the format in which events are stored.
const EventVersion = 1

// Event is one decision or observation. Append sets Version, LogID, Seq and Time.
type Event struct {
	Version  int       `json:"version"`
	LogID    string    `json:"logID"`
	Seq      uint64    `json:"seq"`
	Time     time.Time `json:"time"`
	Addon    string    `json:"addon"`
	Type     Type      `json:"type"`
	Revision int64     `json:"revision"`
	Message  string    `json:"message"`
	Cause    string    `json:"cause,omitempty"`
	Object   Object    `json:"object,omitzero"`
	Changes  []Change  `json:"changes,omitempty"`
	Memo     Memo      `json:"memo,omitzero"`
	Author
}

// Author says who caused an event and why, as far as the cluster tells. It is a claim, not proof.
type Author struct {
	// Actor is a user's name, or else a field manager's.
	Actor  string `json:"actor,omitempty"`
	Reason string `json:"reason,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Cursor is the event's place.
func (e Event) Cursor() Cursor { return Cursor{LogID: e.LogID, Seq: e.Seq, Time: e.Time} }

// EndsOutage reports whether an event is an operator's start after a minute or more in which none is known to have run.
func (e Event) EndsOutage() bool {
	return e.Type == Started && !e.Memo.Since.IsZero() && e.Time.Sub(e.Memo.Since) >= time.Minute
}

// Object identifies a Kubernetes object.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Change is one field's move. From and To are JSON values, already masked; an absent one is left out.
type Change struct {
	Path    string          `json:"path"`
	From    json.RawMessage `json:"from,omitempty"`
	To      json.RawMessage `json:"to,omitempty"`
	Manager string          `json:"manager,omitempty"`
}

// Memo is what an event adds to the controller's memory. Fold says how each part is used.
type Memo struct {
	// UID is the Addon's. An event with a new one starts that addon's state afresh.
	UID string `json:"uid,omitempty"`
	// Rollout is the event that changes the state of the addon's rollout. An entry of format 1 has Format1 in its place.
	Rollout progress.Stored  `json:"rollout,omitzero"`
	Format1 *format1Progress `json:"progress,omitempty"`
	// Troubled marks a CheckFailed or a Healthy after which a check or a repair keeps a completed addon from being Ready.
	Troubled bool    `json:"troubled,omitempty"`
	Record   *Record `json:"record,omitempty"`
	Yields   []Yield `json:"yields,omitempty"`
	Fights   []Fight `json:"fights,omitempty"`
	// Spec brings the logged spec up to date.
	Spec *LoggedSpec `json:"spec,omitempty"`
	// Observation replaces the one of its object.
	Observation *Observation `json:"observation,omitempty"`
	// Created is set if the write that the event records made its object.
	Created bool `json:"created,omitempty"`
	// Unconfirmed marks an Intended that a Confirmed is to follow, and a Gap that stands in for that Confirmed.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// StatusChanges are those of a status that was written. Status is a whole one, as it was found after a Gap.
	StatusChanges json.RawMessage `json:"statusChanges,omitempty"`
	Status        json.RawMessage `json:"status,omitempty"`
	// Generation is the object's, after the last change that a Scaled event lists.
	Generation int64 `json:"generation,omitempty"`
	// Passes counts the no-op passes that a Suppressed event stands for.
	Passes int64 `json:"passes,omitempty"`
	// Term is the leader's, in a Started event.
	Term int64 `json:"term,omitempty"`
	// Since is when a Gap began; zero if that is not known.
	Since time.Time `json:"since,omitzero"`
}
