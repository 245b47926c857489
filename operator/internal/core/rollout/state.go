package rollout

import (
	"cmp"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
)

// State is all that a decision depends on and that a restart must not lose. The log and the Addon's status each hold it.
type State struct {
	// Revision is the newest. Phase, HooksDone, Jobs, Checks and Failure are about it.
	Revision  int64
	Phase     Phase
	HooksDone []string
	Jobs      []v1.JobStatus
	Checks    []v1.CheckStatus
	Failure   *v1.Failure
	// Signature is that of its chart.
	Signature v1.Signature
	// Healthy is the revision that a failure goes back to.
	Healthy *int64
	// Acknowledged has the last requests that were accepted, and Pending what is left to do about them.
	Acknowledged v1.Requests
	Pending      v1.Pending
	// Deferred is why the next revision may not start. WarnedOf is the last end of a suspension that was announced.
	Deferred *v1.Deferral
	WarnedOf time.Time
	// RepairFailure says why repairs keep failing, if they do.
	RepairFailure        string
	Unhealthy, Suspended bool
	// APIs is a digest of the server version and APIs that the revision was last checked against.
	// Mirror is another repository that was found to have its chart. Only the log has these: they save a render.
	APIs, Mirror string
}

// Event is something that has happened to an addon.
type Event interface{ isEvent() }

type event struct{}

func (event) isEvent() {}

// The events about a revision.
type (
	// Started says that a stored revision is now the newest.
	Started struct {
		event
		Revision *Revision
		// Restored is set if it is an earlier Addon's, and how far it had come is not known. It may have been healthy for months,
		// so it is not rolled back for being slow to come up again.
		Restored bool
	}
	// Entered says that the revision has reached a phase. Reaching Pruning makes it healthy.
	Entered struct {
		event
		Phase Phase
	}
	// HookFinished says that a hook has succeeded, and must not run again.
	HookFinished struct {
		event
		Event HookEvent
		Index int
		Hook  object.ID
	}
	// JobFinished has the outcome of a Job with a TTL.
	JobFinished struct {
		event
		Job v1.JobStatus
	}
	// Failed says that the revision has failed. It may still recover.
	Failed struct {
		event
		Problem *problem.Problem
	}
	// Verified says that a render for other APIs, or from another repository, came out the same.
	Verified struct {
		event
		APIs, Mirror string
	}
	// PrunePostponed says that the leftovers stay for now, since it is not known whether an Addon adopts them.
	PrunePostponed struct {
		event
		Adopter string
	}
	// PruneFinished says that a prune that was postponed has been done.
	PruneFinished struct{ event }
	// UninstallAbandoned says that a deleted Addon's objects stay, since it is not known whether an Addon adopts them.
	UninstallAbandoned struct {
		event
		Adopter string
	}
	// SignatureChanged says that the chart has passed a new policy, or with zero that there is none any longer.
	SignatureChanged struct {
		event
		Signature v1.Signature
	}
)

// The events about checks.
type (
	// Checked has a check's new baseline or verdict, or a trial's verdict. Changed is set if that is not the verdict that it last had.
	Checked struct {
		event
		Status  v1.CheckStatus
		Changed bool
	}
	// CheckRemoved says that the addon no longer has a check.
	CheckRemoved struct {
		event
		Status v1.CheckStatus
	}
	// ChecksAnswered acknowledges a request to run the checks.
	ChecksAnswered struct {
		event
		Token string
		By    store.Author
	}
)

// The events about a revision that has been applied.
type (
	// HealthChanged says that the addon has become unhealthy for a cause, or is healthy again if there is none.
	HealthChanged struct {
		event
		Cause Wait
	}
	// RepairChanged says that repairs keep failing with a problem, or work again if there is none.
	RepairChanged struct {
		event
		Problem *problem.Problem
	}
)

// The events about what users ask for.
type (
	// RetryAccepted acknowledges a request to retry, which may call for a new revision.
	RetryAccepted struct {
		event
		Token string
		Retry v1.Retry
		// Override is the generation that may start in spite of windows and a freeze, if one may.
		Override int64
		By       store.Author
	}
	// RollbackDropped acknowledges a request to roll back that leads to no revision.
	RollbackDropped struct {
		event
		Token string
		Why   *problem.Problem
		By    store.Author
	}
	// SuspensionChanged says that the addon has been suspended or resumed.
	SuspensionChanged struct {
		event
		Suspended, Expired bool
		Until              time.Time
		By                 store.Author
	}
	// ObjectSuspensionChanged says the same of some of its objects. All is what is suspended afterwards.
	ObjectSuspensionChanged struct {
		event
		Object             suspension.Object
		Suspended, Expired bool
		All                string
		By                 store.Author
	}
	// SuspensionEnding announces that some edits will soon be undone.
	SuspensionEnding struct {
		event
		Until time.Time
		Edits []suspension.Edit
	}
	// FreezeChanged has the annotation's value, which is empty once the freeze has ended.
	FreezeChanged struct {
		event
		Value   string
		Until   time.Time
		Expired bool
		By      store.Author
	}
	// DeferralChanged says why the next revision may not start, or with nil that nothing keeps it any longer.
	DeferralChanged struct {
		event
		Deferral *v1.Deferral
	}
	// OverrideEnded says that a request to start at once has found no change to start.
	OverrideEnded struct{ event }
	// RepairsResumed says that a resumed addon has no changed spec to go to first.
	RepairsResumed struct{ event }
)

// Apply returns the state after an event.
func (s State) Apply(e Event) State {
	switch e := e.(type) {
	case Started:
		if s = s.start(e.Revision); e.Restored {
			s.Healthy = nil
		}
	case Entered:
		return s.enter(e.Phase)
	case HookFinished:
		s.HooksDone = append(slices.Clone(s.HooksDone), hookKey(e.Event, e.Index, e.Hook))
	case JobFinished:
		s.Jobs = append(slices.Clone(s.Jobs), e.Job)
	case Failed:
		s.Failure = &v1.Failure{Reason: e.Problem.Reason, Message: e.Problem.Message}
	case Checked:
		s.Checks = append(s.without(e.Status), e.Status)
		slices.SortFunc(s.Checks, func(a, b v1.CheckStatus) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Target, b.Target))
		})
	case CheckRemoved:
		s.Checks = s.without(e.Status)
	case ChecksAnswered:
		s.Acknowledged.Check = e.Token
	case Verified:
		s.APIs, s.Mirror = e.APIs, e.Mirror
	case PrunePostponed:
		s.Pending.Prune = true
	case PruneFinished:
		s.Pending.Prune = false
	case SignatureChanged:
		s.Signature = e.Signature
	case HealthChanged:
		s.Unhealthy = e.Cause != Wait{}
	case RepairChanged:
		s.RepairFailure = ""
		if e.Problem != nil {
			s.RepairFailure = e.Problem.Message
		}
	case RetryAccepted:
		s.Acknowledged.Retry, s.Pending.Retry, s.Pending.Override = e.Token, e.Retry, cmp.Or(e.Override, s.Pending.Override)
	case RollbackDropped:
		s.Acknowledged.Rollback = e.Token
	case SuspensionChanged:
		s.Suspended, s.Pending.Resume, s.Acknowledged.SuspendUntil = e.Suspended, !e.Suspended, timestamp(e.Until)
	case ObjectSuspensionChanged:
		s.Acknowledged.SuspendObjects, s.Pending.Resume = e.All, s.Pending.Resume || !e.Suspended && !s.Suspended
	case SuspensionEnding:
		s.WarnedOf = e.Until
	case FreezeChanged:
		s.Acknowledged.Freeze = e.Value
	case DeferralChanged:
		s.Deferred = e.Deferral
	case OverrideEnded:
		s.Pending.Override = 0
	case RepairsResumed:
		s.Pending.Resume = false
	}
	return s
}

func (s State) without(status v1.CheckStatus) []v1.CheckStatus {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(other v1.CheckStatus) bool { return check.Same(status, other) })
}

func (s State) start(r *Revision) State {
	next := State{
		Revision: r.Number, Phase: Baseline, Healthy: r.LastHealthy, Acknowledged: r.Requests, APIs: r.ClusterDigest, Signature: r.Signature,
		Pending: v1.Pending{Resume: s.Pending.Resume}, Unhealthy: s.Unhealthy, Suspended: s.Suspended, WarnedOf: s.WarnedOf,
	}
	if !r.HasBaseline {
		return next.enter(r.firstWritingPhase())
	}
	// A check that is known to fail is not asked again before the fix, and a Job is not run just for a baseline.
	for _, status := range s.Checks {
		job := slices.ContainsFunc(r.EarlierChecks, func(c v1.Check) bool { return c.Name == status.Name && c.Job != nil })
		if job || status.Verdict == v1.VerdictFailed && status.Target != v1.TargetTrial && !status.Optional {
			status.Verdict, status.Message, status.Baseline = "", "", cmp.Or(status.Verdict, status.Baseline)
			next.Checks = append(next.Checks, status)
		}
	}
	return next
}

func (r *Revision) firstWritingPhase() Phase {
	if len(r.HooksFor(r.HookEvent(PreHooks))) == 0 {
		return Applying
	}
	return PreHooks
}

func (s State) enter(phase Phase) State {
	switch s.Phase = phase; phase {
	case Applying:
		s.Pending.Resume, s.RepairFailure = false, ""
	case Pruning:
		s.Healthy, s.Failure, s.Unhealthy = new(s.Revision), nil, false
	case Deleting:
		s.Failure, s.RepairFailure = nil, ""
	}
	return s
}
