package rollout

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// An addon serves while each of its workloads has a ready pod and none of its checks is failing. Those are the newest revision's once
// that is up, and until then those of the last revision that was, so that nothing which an upgrade adds counts while it starts.

var isServing = progress.Availability{Reason: v1.ReasonServing, Message: "no workload is down, and no check is failing"}

// watchAvailability keeps the condition Available true to the pods. It runs in every phase, and holds nothing up.
// current is what the newest revision waits for.
func watchAvailability(f Facts, current Obstacle) Step {
	if f.Head == nil || f.Head.Number != f.State.Revision || f.deleting() {
		return Step{}
	}
	return watchLiveChecks(f, current).and(noteAvailability(f)).aside()
}

// noteAvailability logs that the addon has ceased to serve, or serves again.
func noteAvailability(f Facts) Step {
	workloads, step := servingWorkloads(f)
	if !step.Done() {
		return step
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

// availabilityOf returns the state's own availability while too little is known to change it.
func availabilityOf(f Facts, workloads []ObjectHealth) progress.Availability {
	was := f.State.Availability
	if worst := Summarize(workloads).worst; worst != nil && worst.Down {
		return progress.Availability{Reason: v1.ReasonNoReadyPods, Message: problem.Legible(fmt.Sprintf("%s has no ready pod", worst.ID))}
	}
	if slices.ContainsFunc(workloads, mayBeDown) {
		return was
	}
	undecided := false
	for _, p := range liveProbes(f) {
		status := p.StatusIn(f.State.Checks)
		if p.Optional {
			continue
		}
		if status.Verdict == v1.VerdictFailed {
			return lostTo(status)
		}
		undecided = undecided || status.Verdict == ""
	}
	if undecided && awaitsVerdicts(was) {
		return was
	}
	return isServing
}

func lostTo(failing v1.CheckStatus) progress.Availability {
	return progress.Availability{Reason: v1.ReasonCheckFailing, Message: check.Title(failing) + " is failing"}
}

// mayBeDown is also true of a workload that cannot be read, and of a new DaemonSet whose status has yet to count its nodes.
func mayBeDown(o ObjectHealth) bool {
	isUp := o.Ready > 0 || o.Healthy() || o.ScaledToZero
	return o.Down || o.Unknown || !isUp
}

// awaitsVerdicts reports whether ready pods are not enough to show that the addon serves.
func awaitsVerdicts(a progress.Availability) bool {
	return a.Reason == v1.ReasonCheckFailing || a == progress.Availability{}
}

// servingWorkloads returns the health of the workloads that the addon's users rely on.
func servingWorkloads(f Facts) ([]ObjectHealth, Step) {
	for _, revision := range servingRevisions(f) {
		listed, step := workloadsOf(f, revision)
		switch {
		case step.Acts():
			return nil, step
		case !listed.None(): // It has been trimmed, or lost.
		case len(listed.Workloads) > 0:
			return listed.Workloads, Step{}
		case listed.Found: // An adoption that found no workload found nothing that serves.
		case revision != f.State.Revision || progress.Applying.Before(f.State.Phase):
			return nil, Step{} // The chart has no workload, and its objects are there.
		}
	}
	return nil, waitFor(ForApply)
}

// servingRevisions lists the revisions whose workloads may be the ones that serve, the likeliest first. If none has been up, they are
// those of the last that was applied, or else those that the spec asks for.
func servingRevisions(f Facts) (revisions []int64) {
	s := f.State
	isUp := NeedsHealth(f) && !slices.ContainsFunc(workloadsAmong(f.Health), mayBeDown)
	if isUp || !s.Phase.Before(progress.Checking) {
		revisions = append(revisions, s.Revision)
	}
	if s.Served != 0 {
		revisions = append(revisions, s.Served)
	}
	for _, revision := range []*int64{s.Healthy, f.Head.Base, &s.Revision, f.Head.Undoes} {
		if revision != nil {
			revisions = append(revisions, *revision)
		}
	}
	return revisions
}

func workloadsOf(f Facts, revision int64) (WorkloadList, Step) {
	if revision == f.State.Revision && NeedsHealth(f) {
		return WorkloadList{Workloads: workloadsAmong(f.Health), Found: f.Head.IsFound()}, Step{}
	}
	listed, done := ResultOf(f.Results, ReadWorkloads{Revision: revision})
	if !done {
		return listed, do(ReadWorkloads{Revision: revision})
	}
	return listed, Step{}
}

func workloadsAmong(objects []ObjectHealth) []ObjectHealth {
	return slices.DeleteFunc(slices.Clone(objects), func(o ObjectHealth) bool { return !o.IsWorkload() })
}

// IsFound reports whether the revision's objects are those that an adoption found, as they are again after a rollback to that.
func (r *Revision) IsFound() bool {
	restoresFound := r.Operation == Rollback && r.Spec == nil
	return r.Operation == Found || restoresFound
}

// liveProbes are those that say whether the addon serves now. A Job's verdict may be days old, and until the revision is applied a
// check that it adds may be one that only it can pass. What runs gets no such excuse unless it is the healthy revision.
func liveProbes(f Facts) []check.Probe {
	healthyRuns := f.Head.followsHealthy() && f.State.Phase.Before(progress.Applying)
	return slices.DeleteFunc(probes(f), func(p check.Probe) bool {
		status := p.StatusIn(f.State.Checks)
		fitsWhatRuns := p.Inherited || status.Baseline == v1.VerdictPassed || f.State.Availability == lostTo(status)
		isAhead := healthyRuns && !fitsWhatRuns
		return p.RunsPods() || isAhead
	})
}
