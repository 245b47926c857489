// Package progress has the state of an addon's rollout, and the events that change it. The log stores those events, so the controller,
// the history server and the copy of history all get the same State, from the same Apply.
package progress

import (
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// State is all that a decision about a rollout depends on, and that a restart must not lose. It is a value: Apply never changes one in place.
type State struct {
	// Revision is the newest. Phase, HooksDone, Jobs, Checks, Canaries, Failure and Signature are about it.
	Revision  int64             `json:"revision,omitempty"`
	Phase     Phase             `json:"phase,omitempty"`
	HooksDone []string          `json:"hooksDone,omitempty"`
	Jobs      []v1.JobStatus    `json:"jobs,omitempty"`
	Checks    []v1.CheckStatus  `json:"checks,omitempty"`
	Canaries  []v1.CanaryStatus `json:"canaries,omitempty"`
	Failure   *v1.Failure       `json:"failure,omitempty"`
	Signature v1.Signature      `json:"signature,omitzero"`
	// Healthy is the revision that a failure goes back to.
	Healthy *int64 `json:"healthy,omitempty"`
	// Acknowledged has the last requests that were accepted, and Pending what is left to do.
	Acknowledged v1.Requests `json:"acknowledged,omitzero"`
	Pending      v1.Pending  `json:"pending,omitzero"`
	// Deferred is why the next revision may not start.
	Deferred *v1.Deferral `json:"deferred,omitempty"`

	// The Addon's status has no fields for the rest.

	// RepairFailure says why repairs keep failing, if they do.
	RepairFailure string `json:"repairFailure,omitempty"`
	Unhealthy     bool   `json:"unhealthy,omitempty"`
	Suspended     bool   `json:"suspended,omitempty"`
	// Availability says whether the addon serves. Served is the last revision before the newest whose objects were all healthy once.
	Availability Availability `json:"availability,omitzero"`
	Served       int64        `json:"served,omitempty"`
	// Neighbours are the UIDs of the pods that were ready on the canary node when it was chosen.
	Neighbours []string `json:"neighbours,omitempty"`
	// WarnedOf is the last end of a suspension that was announced.
	WarnedOf time.Time `json:"warnedOf,omitzero"`
	// Answered has each check and target that has passed, in any revision. Silence from one of those is a failure.
	Answered []string `json:"answered,omitempty"`
	// APIs is a digest of the server version and APIs that the revision was last checked against. Mirror is another repository that
	// was found to have its chart. Each saves a render.
	APIs   string `json:"apis,omitempty"`
	Mirror string `json:"mirror,omitempty"`
}

// Availability is the reason and the message of the condition Available. It is zero until the addon is first seen to serve.
type Availability struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Serving reports whether the addon serves.
func (a Availability) Serving() bool { return a.Reason == v1.ReasonServing }

// Lost reports whether the addon has served, and does not now.
func (a Availability) Lost() bool {
	return a.Reason == v1.ReasonNoReadyPods || a.Reason == v1.ReasonCheckFailing
}

// Apply returns the state after an event.
func (s State) Apply(e Event) State { return e.apply(s) }

// Status returns a status that has the state, and nothing else.
func (s State) Status() *v1.AddonStatus {
	return &v1.AddonStatus{
		Revision: s.Revision, Phase: string(s.Phase), HooksDone: s.HooksDone, Jobs: s.Jobs, Checks: s.Checks, Failure: s.Failure,
		HealthyRevision: s.Healthy, Acknowledged: s.Acknowledged, Pending: s.Pending, Deferred: s.Deferred, Signature: s.Signature,
		Canaries: s.Canaries,
	}
}

// FromStatus returns the part of the state that a status has fields for.
func FromStatus(status *v1.AddonStatus) State {
	return State{
		Revision: status.Revision, Phase: Phase(status.Phase), HooksDone: status.HooksDone, Jobs: status.Jobs, Checks: status.Checks,
		Failure: status.Failure, Healthy: status.HealthyRevision, Acknowledged: status.Acknowledged, Pending: status.Pending,
		Deferred: status.Deferred, Signature: status.Signature, Canaries: status.Canaries,
	}
}

// NeverServed reports whether the addon has not been seen to serve, and none of its own revisions has been healthy.
func (s State) NeverServed() bool {
	hasBeenHealthy := s.Healthy != nil && *s.Healthy != 0
	return s.Availability == Availability{} && !hasBeenHealthy
}

// IsHealthy reports whether the newest revision is the healthy one.
func (s State) IsHealthy() bool { return s.Healthy != nil && *s.Healthy == s.Revision }

// HasAnswered reports whether a check has ever passed against a target.
func (s State) HasAnswered(check v1.CheckStatus) bool {
	return hasPassed(check) || slices.Contains(s.Answered, answerKey(check))
}

func hasPassed(check v1.CheckStatus) bool {
	return check.Verdict == v1.VerdictPassed || check.Baseline == v1.VerdictPassed
}

func answerKey(check v1.CheckStatus) string { return check.Name + "/" + string(check.Target) }

// SameCheck reports whether two statuses are about one probe, or one trial.
func SameCheck(a, b v1.CheckStatus) bool {
	return a.Name == b.Name && a.Target == b.Target && a.Digest == b.Digest
}
