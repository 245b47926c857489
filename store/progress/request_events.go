package progress

import (
	"cmp"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// RetryAccepted acknowledges a request to retry, which may call for a new revision.
type RetryAccepted struct {
	Token string   `json:"token"`
	Retry v1.Retry `json:"retry,omitempty"`
	// Override is the generation that may start in spite of windows and a freeze, if one may.
	Override int64 `json:"override,omitempty"`
}

func (e RetryAccepted) apply(s State) State {
	s.Acknowledged.Retry = e.Token
	s.Pending.Retry = e.Retry
	s.Pending.Override = cmp.Or(e.Override, s.Pending.Override)
	return s
}

// OverrideEnded says that a request to start at once has found no change to start.
type OverrideEnded struct{}

func (OverrideEnded) apply(s State) State {
	s.Pending.Override = 0
	return s
}

// RollbackDropped acknowledges a request to roll back that leads to no revision.
type RollbackDropped struct {
	Token string `json:"token"`
}

func (e RollbackDropped) apply(s State) State {
	s.Acknowledged.Rollback = e.Token
	return s
}

// ChecksAnswered acknowledges a request to run the checks.
type ChecksAnswered struct {
	Token string `json:"token"`
}

func (e ChecksAnswered) apply(s State) State {
	s.Acknowledged.Check = e.Token
	return s
}

// SuspensionChanged says that the addon has been suspended or resumed.
type SuspensionChanged struct {
	Suspended bool `json:"suspended,omitempty"`
	// Until is in RFC 3339, or empty if the suspension has no end.
	Until string `json:"until,omitempty"`
}

func (e SuspensionChanged) apply(s State) State {
	if s.Suspended && !e.Suspended && s.Phase.Judges() {
		s.Checks = withoutVerdicts(s.Checks) // They may be about objects that were edited by hand.
	}
	s.Suspended = e.Suspended
	s.Pending.Resume = !e.Suspended
	s.Acknowledged.SuspendUntil = e.Until
	return s
}

// ObjectSuspensionChanged says that some of the addon's objects have been suspended or resumed.
type ObjectSuspensionChanged struct {
	Resumed bool `json:"resumed,omitempty"`
	// All is what is suspended afterwards, as the annotation has it.
	All string `json:"all,omitempty"`
}

func (e ObjectSuspensionChanged) apply(s State) State {
	s.Acknowledged.SuspendObjects = e.All
	if e.Resumed && !s.Suspended {
		s.Pending.Resume = true
	}
	return s
}

// SuspensionEnding says that the end of a suspension has been announced.
type SuspensionEnding struct {
	Until time.Time `json:"until"`
}

func (e SuspensionEnding) apply(s State) State {
	s.WarnedOf = e.Until
	return s
}

// RepairsResumed says that a resumed addon has no changed spec to go to first.
type RepairsResumed struct{}

func (RepairsResumed) apply(s State) State {
	s.Pending.Resume = false
	return s
}

// FreezeChanged has the annotation's value, which is empty once the freeze has ended.
type FreezeChanged struct {
	Value string `json:"value,omitempty"`
}

func (e FreezeChanged) apply(s State) State {
	s.Acknowledged.Freeze = e.Value
	return s
}

// DeferralChanged says why the next revision may not start, or with nil that nothing keeps it any longer.
type DeferralChanged struct {
	Deferral *v1.Deferral `json:"deferral,omitempty"`
}

func (e DeferralChanged) apply(s State) State {
	s.Deferred = e.Deferral
	return s
}
