package progress

import (
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// Started says that a stored revision is now the newest.
type Started struct {
	Revision int64 `json:"revision"`
	// Phase is the first in which it has anything to do.
	Phase Phase `json:"phase"`
	// Healthy is the revision to go back to if this one fails.
	Healthy *int64 `json:"healthy,omitempty"`
	// Served is the last revision whose objects were all healthy once, or 0.
	Served int64 `json:"served,omitempty"`
	// Acknowledged has the requests that the revision was made after.
	Acknowledged v1.Requests  `json:"acknowledged,omitzero"`
	APIs         string       `json:"apis,omitempty"`
	Signature    v1.Signature `json:"signature,omitzero"`
	// Baselines are those that are known without asking.
	Baselines []v1.CheckStatus `json:"baselines,omitempty"`
}

func (e Started) apply(s State) State {
	next := State{
		Revision: e.Revision, Healthy: e.Healthy, Acknowledged: e.Acknowledged, APIs: e.APIs, Signature: e.Signature, Checks: e.Baselines,
		Served: e.Served,
		// These are about the addon, whichever revision it has.
		Pending: v1.Pending{Resume: s.Pending.Resume}, Unhealthy: s.Unhealthy, Suspended: s.Suspended, WarnedOf: s.WarnedOf, Answered: s.Answered,
		Availability: s.Availability,
	}
	return next.Apply(Entered{Phase: e.Phase})
}

// Entered says that the revision has reached a phase. Reaching Pruning makes it healthy, unless it is Unproven.
type Entered struct {
	Phase Phase `json:"phase"`
	// Unproven is set if the revision fails a check, or has yet to pass one.
	Unproven bool `json:"unproven,omitempty"`
}

func (e Entered) apply(s State) State {
	if s.Phase == Waiting {
		s.Checks = withoutVerdicts(s.Checks) // A rollback skips Checking.
	}
	s.Phase = e.Phase
	switch e.Phase {
	case Applying:
		s.Pending.Resume = false
		s.RepairFailure = ""
		s.Checks = withoutVerdicts(s.Checks)
	case Checking:
		s.Checks = withoutVerdicts(s.Checks)
	case Pruning:
		s.Failure = nil
		s.Unhealthy = false
		if !e.Unproven {
			s = s.Apply(Proven{})
		}
	case Complete:
		s.Failure = nil
	case Deleting:
		s.Failure = nil
		s.RepairFailure = ""
		s.Deferred = nil
	}
	return s
}

// Proven says that the revision has passed its checks, and is the one to go back to.
type Proven struct{}

func (Proven) apply(s State) State {
	s.Healthy = new(s.Revision)
	return s
}

// withoutVerdicts drops what the checks have said so far, since that was about other pods. Baselines and the trials' verdicts stay.
func withoutVerdicts(checks []v1.CheckStatus) []v1.CheckStatus {
	checks = slices.Clone(checks)
	for i, check := range checks {
		saysWhyNoBaseline := check.Target == v1.TargetCluster && check.Baseline != v1.VerdictPassed
		if check.Target != v1.TargetTrial && !saysWhyNoBaseline {
			checks[i].Verdict = ""
			checks[i].Message = ""
		}
	}
	return checks
}

// HookFinished says that a hook has succeeded, and must not run again.
type HookFinished struct {
	// Hook is as status.hooksDone lists it.
	Hook string `json:"hook"`
}

func (e HookFinished) apply(s State) State {
	s.HooksDone = append(slices.Clone(s.HooksDone), e.Hook)
	return s
}

// JobFinished has the outcome of a Job with a TTL.
type JobFinished v1.JobStatus

func (e JobFinished) apply(s State) State {
	s.Jobs = append(slices.Clone(s.Jobs), v1.JobStatus(e))
	return s
}

// Failed says that the revision has failed. It may still recover.
type Failed v1.Failure

func (e Failed) apply(s State) State {
	s.Failure = new(v1.Failure(e))
	return s
}

// Verified says that a render for other APIs, or from another repository, came out the same.
type Verified struct {
	APIs   string `json:"apis,omitempty"`
	Mirror string `json:"mirror,omitempty"`
}

func (e Verified) apply(s State) State {
	s.APIs = e.APIs
	s.Mirror = e.Mirror
	return s
}

// SignatureChanged says that the chart has passed a new policy, or with zero that there is none any longer.
type SignatureChanged v1.Signature

func (e SignatureChanged) apply(s State) State {
	s.Signature = v1.Signature(e)
	return s
}

// PrunePostponed says that the leftovers stay for now, since it is not known whether another Addon adopts them.
type PrunePostponed struct{}

func (PrunePostponed) apply(s State) State {
	s.Pending.Prune = true
	return s
}

// PruneFinished says that a prune that was postponed has been done.
type PruneFinished struct{}

func (PruneFinished) apply(s State) State {
	s.Pending.Prune = false
	return s
}

// Recovered replaces the state with the one that the cluster has, after a Gap. It is the snapshot of one addon.
type Recovered State

func (e Recovered) apply(State) State { return State(e) }
