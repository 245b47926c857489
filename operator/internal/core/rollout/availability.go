package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// recoveryDelay is how long a revision may take to reach its checks before they are asked ahead of it, only to see whether the addon serves.
const recoveryDelay = 10 * time.Second

var isServing = progress.Availability{Reason: v1.ReasonServing, Message: "no workload is down, and no check is failing"}

// watchAvailability logs that the addon has ceased to serve, or serves again. It runs in every phase, and holds nothing up.
func watchAvailability(f Facts) Step {
	if f.Head == nil || f.Head.Number != f.State.Revision || f.deleting() {
		return Step{}
	}
	workloads, step := servingWorkloads(f)
	if !step.Done() {
		return step.aside()
	}
	was := f.State.Availability
	now := availabilityOf(f, workloads)
	e := progress.AvailabilityChanged(now)
	switch {
	case now == was, now.Lost() && f.State.NeverServed():
		return Step{}
	case now.Lost() && !was.Lost():
		return emit(newEntry(store.Unavailable, e, "The addon is not available.").because(now.Message))
	case was.Lost() && !now.Lost():
		return emit(newEntry(store.Available, e, "The addon is available again."))
	}
	return emit(newEntry(store.Progressed, e, "The condition Available has the reason %s.", now.Reason).because(now.Message))
}

// servingWorkloads returns the health of the workloads that the addon's users rely on. An addon that has not been seen to serve does not
// start to just because an earlier revision has no workload. As in a first install, it waits for the newest revision's.
func servingWorkloads(f Facts) ([]ObjectHealth, Step) {
	hasWorkloads := slices.ContainsFunc(f.Head.Objects, object.Manifest.IsWorkload)
	workloads, step := establishedWorkloads(f, hasWorkloads)
	hasNone := step.Done() && len(workloads) == 0
	if !hasNone || !hasWorkloads || f.State.Availability != (progress.Availability{}) {
		return workloads, step
	}
	workloads, step = workloadsOf(f, f.State.Revision)
	if slices.ContainsFunc(workloads, func(o ObjectHealth) bool { return o.Down }) {
		return nil, waitFor(ForApply)
	}
	return workloads, step
}

// establishedWorkloads are an earlier revision's until all of the newest revision's objects have been healthy: a workload that an upgrade
// adds, or renames, is not down while it starts.
func establishedWorkloads(f Facts, hasWorkloads bool) ([]ObjectHealth, Step) {
	s := f.State
	switch {
	case s.Availability == progress.Availability{} && f.Head.Restores != nil && !hasWorkloads:
		return nil, waitFor(ForApply) // It is back to what an adoption found, which had no workload.
	case !s.Phase.Before(progress.Checking):
		return workloadsOf(f, s.Revision)
	case s.Served != 0:
		return workloadsOf(f, s.Served)
	case s.Healthy != nil:
		// An adoption that found no workload is like a first install.
		if workloads, step := workloadsOf(f, *s.Healthy); *s.Healthy != 0 || len(workloads) > 0 || !step.Done() {
			return workloads, step
		}
	}
	switch {
	case !s.Phase.Before(progress.PostHooks):
		return workloadsOf(f, s.Revision)
	case f.Head.Base != nil && *f.Head.Base != 0:
		return workloadsOf(f, *f.Head.Base)
	case s.Phase == progress.Applying && hasWorkloads:
		return workloadsOf(f, s.Revision) // They may serve while another object cannot be written, as after a restore.
	case s.Availability != progress.Availability{}, s.Revision > 1 && hasWorkloads:
		return workloadsOf(f, s.Revision) // What serves may be of a revision that was only half applied.
	}
	return nil, waitFor(ForApply)
}

func workloadsOf(f Facts, revision int64) ([]ObjectHealth, Step) {
	if revision == f.State.Revision && NeedsHealth(f) {
		return slices.DeleteFunc(slices.Clone(f.Health), func(o ObjectHealth) bool { return !o.IsWorkload() }), Step{}
	}
	listed, done := ResultOf(f.Results, ReadWorkloads{Revision: revision})
	if !done {
		return nil, do(ReadWorkloads{Revision: revision})
	}
	return listed.Workloads, Step{Obstacle: listed.Obstacle}
}

// availabilityOf returns the state's own availability while too little is known to change it.
func availabilityOf(f Facts, workloads []ObjectHealth) progress.Availability {
	was := f.State.Availability
	summary := Summarize(workloads)
	if summary.worst != nil && summary.worst.Down {
		return progress.Availability{Reason: v1.ReasonNoReadyPods, Message: problem.Legible(fmt.Sprintf("%s has no ready pod", summary.worst.ID))}
	}
	if summary.unknown != nil {
		return was
	}
	undecided := false
	for _, p := range liveProbes(f) {
		status := p.StatusIn(f.State.Checks)
		if p.Optional {
			continue
		}
		if status.Verdict == v1.VerdictFailed {
			return progress.Availability{Reason: v1.ReasonCheckFailing, Message: check.Title(status) + " is failing"}
		}
		undecided = undecided || status.Verdict == ""
	}
	if undecided && awaitsVerdicts(was) {
		return was
	}
	return isServing
}

// awaitsVerdicts reports whether ready pods are not enough to show that the addon serves.
func awaitsVerdicts(a progress.Availability) bool {
	return a.Reason == v1.ReasonCheckFailing || a == progress.Availability{}
}

// liveProbes are those that say whether the addon serves now. A Job's verdict may be days old, and until the revision is applied a
// check that it adds may be one that only it can pass. What runs gets no such excuse if it has never been healthy.
func liveProbes(f Facts) []check.Probe {
	unprovenRuns := f.Head.Base != nil && !f.Head.followsHealthy()
	return slices.DeleteFunc(probes(f), func(p check.Probe) bool {
		fitsWhatRuns := unprovenRuns || p.Inherited || p.StatusIn(f.State.Checks).Baseline == v1.VerdictPassed
		isAhead := !fitsWhatRuns && f.State.Phase.Before(progress.Applying)
		return p.RunsPods() || isAhead
	})
}

func waitsOnlyForEdits(f Facts) bool {
	return Summarize(f.Health).Obstacle().None() && !awaitOwnObjects(f).Done()
}

// watchLiveChecks goes on asking what runs while no phase does: the addon is suspended, or its revision has stopped before its checks.
// The verdicts fail no revision, and are dropped when that comes to be checked, or is resumed.
func watchLiveChecks(f Facts) Step {
	if f.Head == nil {
		return Step{}
	}
	stopped := f.State.Suspended || f.State.Failure != nil || waitsOnlyForEdits(f)
	if !stopped {
		return watchRecovery(f)
	}
	beingJudged := f.State.Phase.Judges() && !f.State.Suspended
	if beingJudged || f.State.Phase == progress.Baseline {
		return Step{}
	}
	return forEach(liveProbes(f), func(p check.Probe) Step {
		status := p.StatusIn(f.State.Checks)
		failing := cmp.Or(status.Verdict, status.Baseline) == v1.VerdictFailed
		if p.Every == nil && !failing && !awaitsVerdicts(f.State.Availability) {
			return Step{}
		}
		return watchCheck(f, p)
	}).aside()
}

// mayRecoverEarly reports whether it takes a verdict to show that the addon serves, and the revision has yet to come to its checks.
func mayRecoverEarly(s progress.State) bool {
	return awaitsVerdicts(s.Availability) && progress.Baseline.Before(s.Phase) && s.Phase.Before(progress.Checking)
}

// watchRecovery notices that an addon serves while its revision is held up, as by a hook or by one object, which may take minutes.
// Only right answers count, since the pods may be those that the revision is to replace.
func watchRecovery(f Facts) Step {
	if !f.Timers.recovery.running() {
		return Step{}
	}
	if due := f.Timers.recovery.reaches(recoveryDelay, f.Now); f.Now.Before(due) {
		return wakeAt(due)
	}
	return forEach(liveProbes(f), func(p check.Probe) Step {
		if p.Optional || p.StatusIn(f.State.Checks).Verdict == v1.VerdictPassed {
			return Step{}
		}
		answer, step := latestAnswer(f, Ask{Probe: p, IfRight: askAgain, IfNot: askAgain}, Timeout(f.Addon))
		if step.Acts() || answer.Outcome != check.Right {
			return step
		}
		return judge(f, p, answer, check.Terms{})
	}).aside()
}
