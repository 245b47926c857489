package rollout

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// ReadinessKind sums up an addon's state. The kinds that can end by themselves are the reasons of the condition Reconciling.
type ReadinessKind string

const (
	// Unknown leaves the status as it is.
	Unknown ReadinessKind = ""
	// Ready means that the spec is live, healthy and in repair.
	Ready ReadinessKind = "Ready"
	// Progressing is on its way to Ready.
	Progressing ReadinessKind = "Progressing"
	// Deferred has a change that may not start yet.
	Deferred ReadinessKind = "Deferred"
	// Unhealthy has been Ready, and no longer is.
	Unhealthy ReadinessKind = "Unhealthy"
	// Unrepaired has drifted, and the repair keeps failing.
	Unrepaired ReadinessKind = problem.RepairFailed
	// Stalled cannot become Ready until something changes.
	Stalled ReadinessKind = "Stalled"
)

// Readiness says whether an addon is Ready, and if not, why.
type Readiness struct {
	Kind ReadinessKind
	Obstacle
	// Logged is set for a stall that has an event of its own: a failure, a rollback or a failed repair.
	Logged bool
}

// A readinessRule gives one reason not to be Ready, or nil.
type readinessRule func(Facts, outlook) *Readiness

// The first rule that applies decides. What holds up the next revision comes first, since that is what the spec asks for.
var readinessRules = []readinessRule{
	nextIsStalled,
	stallIsBeingRetried,
	nextIsOnItsWay,
	revisionHasFailed,
	isRolledBack,
	phaseIsStalled,
	repairIsStalled,
	isRollingOut,
	isUnhealthy,
	checkHasFailed,
	checkHasNoVerdict,
	isUnrepaired,
}

// A deferral may last for days, so what is wrong with the revision that runs comes before it.
var deferredRules = []readinessRule{
	isUnhealthy,
	checkHasFailed,
	revisionHasFailedLive,
	isUnavailable,
	isUnrepaired,
	isDeferred,
}

func readinessOf(f Facts, o outlook) Readiness {
	rules := readinessRules
	if o.next.Obstacle.Wait.Reason == ForOpening {
		rules = deferredRules
	}
	for _, rule := range rules {
		if r := rule(f, o); r != nil {
			return *r
		}
	}
	return Readiness{Kind: Ready}
}

func nextIsStalled(f Facts, o outlook) *Readiness {
	return stalledOn(f, f.Timers.next, o.next.Obstacle)
}

// stallIsBeingRetried keeps the stall that the status has while the same inputs are tried again, so that neither a retry nor a restart
// writes the status.
func stallIsBeingRetried(f Facts, o outlook) *Readiness {
	next := o.next.Obstacle
	if next.Wait.Reason == ForRender || next.Problem != nil || isReviewing(f) {
		return loggedStall(reportedStall(f))
	}
	return nil
}

// nextIsOnItsWay does not apply to a render for a new server version or API, which seldom leads to a revision.
func nextIsOnItsWay(f Facts, o outlook) *Readiness {
	next := o.next.Obstacle
	stillRendering := next.Wait.Reason == ForRender || next.Problem != nil
	isOnlyReview := stillRendering && isReviewing(f)
	if next.None() || isOnlyReview {
		return nil
	}
	return &Readiness{Kind: Progressing, Obstacle: next}
}

func revisionHasFailed(f Facts, o outlook) *Readiness {
	if f.State.Failure == nil || f.deleting() {
		return nil
	}
	message := f.State.Failure.Message
	if available := f.State.Availability; available.Lost() && f.State.Phase == progress.Trial {
		// The failure's own words would say that all is well with what runs.
		message = available.Message + ". Before that, " + strings.Replace(message, ", so nothing live was changed", "", 1)
	}
	stall := problem.New(problem.Terminal, f.State.Failure.Reason, "%s", message)
	if o.current.Obstacle.Wait != (Wait{}) {
		return loggedStall(stall) // What the revision waits for is why it failed.
	}
	return loggedStall(withWhatBlocks(f, stall, o.current.Obstacle))
}

// revisionHasFailedLive is for a failed revision whose successor is deferred. After a failed trial, nothing is wrong with what runs.
func revisionHasFailedLive(f Facts, o outlook) *Readiness {
	r := revisionHasFailed(f, o)
	if r == nil || leftLiveAlone(f) {
		return nil
	}
	return loggedStall(problem.New(problem.Terminal, r.Problem.Reason, "%s (the spec has changed since, but %s)", r.Problem, o.next.Obstacle))
}

func isUnavailable(f Facts, o outlook) *Readiness {
	if !f.State.Availability.Lost() {
		return nil
	}
	wait := o.next.Obstacle.Wait
	wait.Detail = f.State.Availability.Message + ", and " + wait.Detail
	return &Readiness{Kind: Unhealthy, Obstacle: Obstacle{Wait: wait}}
}

func isRolledBack(f Facts, o outlook) *Readiness {
	if f.Head == nil || f.Head.Restores == nil || f.deleting() {
		return nil
	}
	stall := problem.New(problem.Terminal, problem.RolledBack,
		"rolled back to revision %d, until what it undid changes or a retry. %s%s", *f.Head.Restores, f.Head.Cause, doubtAboutCause(f))
	return loggedStall(withWhatBlocks(f, stall, o.current.Obstacle))
}

func phaseIsStalled(f Facts, o outlook) *Readiness {
	return stalledOn(f, f.Timers.current, o.current.Obstacle)
}

func repairIsStalled(f Facts, o outlook) *Readiness {
	r := stalledOn(f, f.Timers.repair, o.repair.Obstacle)
	if r != nil {
		r.Logged = true
	}
	return r
}

func isRollingOut(f Facts, o outlook) *Readiness {
	if f.State.Phase == progress.Complete && !f.deleting() {
		return nil
	}
	return &Readiness{Kind: Progressing, Obstacle: o.current.Obstacle}
}

func isUnhealthy(f Facts, _ outlook) *Readiness {
	if why, unhealthy := whyUnhealthy(f); unhealthy {
		return &Readiness{Kind: Unhealthy, Obstacle: why}
	}
	return nil
}

func checkHasFailed(f Facts, _ outlook) *Readiness {
	if f.State.Phase != progress.Complete {
		return nil
	}
	return loggedStall(failedCheck(f))
}

func checkHasNoVerdict(_ Facts, o outlook) *Readiness {
	if o.current.Obstacle.Wait.Reason != ForCheck {
		return nil
	}
	return &Readiness{Kind: Progressing, Obstacle: o.current.Obstacle}
}

// isUnrepaired applies once repairs have failed for longer than is tolerated. A restart does not make the addon Ready again.
func isUnrepaired(f Facts, _ outlook) *Readiness {
	if f.State.RepairFailure == "" {
		return nil
	}
	ready := meta.FindStatusCondition(f.Reported.Conditions, v1.ConditionReady)
	reported := ready != nil && ready.Reason == string(Unrepaired)
	if !reported && f.Now.Before(f.Timers.repairFailing.reaches(tolerance, f.Now)) {
		return nil
	}
	failure := problem.New(problem.Transient, problem.RepairFailed, "%s", f.State.RepairFailure)
	return &Readiness{Kind: Unrepaired, Obstacle: Obstacle{Problem: failure}}
}

func isDeferred(_ Facts, o outlook) *Readiness {
	return &Readiness{Kind: Deferred, Obstacle: o.next.Obstacle}
}

// stalledOn applies to a problem that has lasted, or that the status has as its stall already.
func stalledOn(f Facts, backoff Backoff, o Obstacle) *Readiness {
	if o.Problem == nil {
		return nil
	}
	reported := reportedStall(f)
	sameReason := reported != nil && reported.Reason == o.Problem.Reason
	if !sameReason && !backoff.stalls(o.Problem) {
		return nil
	}
	// A refusal's message may differ each time, as by a request ID. So the reported one stays while the same object is refused.
	if sameReason && reported.Reason == problem.Refused && strings.Contains(reported.Message, o.Problem.Object.String()+": ") {
		o.Problem = reported
	}
	return &Readiness{Kind: Stalled, Obstacle: o}
}

func loggedStall(p *problem.Problem) *Readiness {
	if p == nil {
		return nil
	}
	return &Readiness{Kind: Stalled, Obstacle: Obstacle{Problem: p}, Logged: true}
}

// withWhatBlocks adds to a stall whatever keeps blocking the rollback or the recovery.
func withWhatBlocks(f Facts, stall *problem.Problem, current Obstacle) *problem.Problem {
	if f.Timers.current.lasts(current.Problem) || current.Wait.Cause != "" {
		return problem.New(problem.Terminal, stall.Reason, "%s (now: %s)", stall, current)
	}
	return stall
}

// reportedStall returns the stall that the status already has for the current inputs, if any.
func reportedStall(f Facts) *problem.Problem {
	stalled := meta.FindStatusCondition(f.Reported.Conditions, v1.ConditionStalled)
	switch {
	case stalled == nil, !f.Spec.Reported:
		return nil
	case problem.BlamesDependency(stalled.Reason), stalled.Reason == problem.RolledBack:
		return nil
	case f.Reported.KubeVersion != f.Server.Version:
		return nil // Another version may take what this one refused.
	}
	return problem.New(problem.Terminal, stalled.Reason, "%s", stalled.Message)
}
