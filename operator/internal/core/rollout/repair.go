package rollout

import (
	"strings"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// repair undoes drift from the revision that serves. Just after a suspension it waits for the next revision, unless that is blocked.
func repair(f Facts, nextIsBlocked bool) Step {
	if mayResumeRepairs(f) {
		return emit(newEntry(store.Progressed, progress.RepairsResumed{}, "The spec is that of revision %d, so repairs go on.", f.State.Revision))
	}
	command, wanted := repairCommand(f)
	if f.State.Pending.Resume && !nextIsBlocked {
		wanted = false
	}
	// An apply repairs too.
	if !wanted || justApplied(f) {
		return Step{}
	}
	if step := yieldToHooks(f); !step.Done() {
		return step.aside()
	}
	repaired, done := ResultOf(f.Results, command)
	if !done {
		return do(command)
	}
	return warnOfEnd(f, repaired.Edits).and(noteRepairs(f, repaired.Obstacle)).and(Step{Obstacle: repaired.Obstacle})
}

// mayResumeRepairs reports whether a resumed addon has no changed spec to go to first, and no revision that is about to be applied.
func mayResumeRepairs(f Facts) bool {
	if !f.State.Pending.Resume || specChanged(f) {
		return false
	}
	return !f.State.Phase.Before(progress.Applying) || f.State.Failure != nil
}

func repairCommand(f Facts) (command Repair, wanted bool) {
	revision := serving(f)
	if revision == nil {
		return Repair{}, false
	}
	return Repair{Revision: *revision, SpareEdits: f.State.Pending.Resume, SpareDeleted: deletionMayCure(f)}, true
}

// deletionMayCure reports whether a change to an immutable field is about to be tried again. Someone may have deleted the object for that,
// and a repair would put it back as it was.
func deletionMayCure(f Facts) bool {
	source, _ := sourceOf(f)
	built, _ := ResultOf(f.Results, Build{Source: source, Again: f.Timers.next.isDue(f.Now)})
	if built.Wait.Reason != ForRender {
		return built.SpareDeleted
	}
	// After a restart, only the status knows why the draft was refused.
	stall := reportedStall(f)
	return stall != nil && stall.Reason == problem.Refused && strings.Contains(stall.Message, "spec.recreate")
}

// serving returns the revision whose objects are live. That is the previous one until the pre-hooks end, nil while the newest is being
// applied, and the newest after that.
func serving(f Facts) *int64 {
	s := f.State
	switch {
	case f.Head == nil, s.Phase.Applies():
		return nil
	case s.Phase.Before(progress.PreHooks) && s.Healthy == nil && f.Head.LastHealthy != nil && s.Failure == nil:
		return nil // The Addon was restored, and this revision may have been applied already.
	case s.Phase.Before(progress.Applying):
		return f.Head.Base
	}
	return new(f.Head.Number)
}

// yieldToHooks holds repairs back. A hook may scale a workload down for a migration, delete it, or have an object's name. That must last
// until the hooks have failed, or have ended and been cleaned up. A clean-up that keeps failing is not waited for.
func yieldToHooks(f Facts) Step {
	if f.Head.HookEvent(f.State.Phase) == "" || f.Lost != nil {
		return Step{}
	}
	// After a lost log, the new revision may have been applied already. So the previous one is repaired only if the pre-hooks are stuck.
	if f.State.Phase == progress.PreHooks && runPreHooks(f).Acts() {
		return waitFor(ForHook)
	}
	if f.State.Failure != nil {
		return Step{}
	}
	if !hooksHaveFinished(f) {
		return waitFor(ForHook)
	}
	if due := f.Timers.hooksDone.reaches(tolerance, f.Now); f.Now.Before(due) {
		return waitUntil(due, Wait{Reason: ForHook})
	}
	return Step{}
}

// noteRepairs logs that repairs keep failing, or work again.
func noteRepairs(f Facts, o Obstacle) Step {
	noted := f.State.RepairFailure != ""
	due := f.Timers.repairFailing.reaches(tolerance, f.Now)
	switch {
	case noted && o.None():
		return emit(newEntry(store.Progressed, progress.RepairChanged{}, "Repairs work again."))
	case noted && f.Now.Before(due):
		return wakeAt(due) // The addon then stops being Ready.
	case noted, !f.Timers.repair.lasts(o.Problem), isFromOutage(f, o.Problem):
		return Step{}
	case o.Problem.ReadFailed && f.Now.Before(due):
		return wakeAt(due) // A failed read is no evidence of drift, so it counts only once it has lasted.
	}
	failing := newEntry(store.RepairFailed, progress.RepairChanged{Failure: o.Problem.Message}, "A repair keeps failing.")
	return emit(failing.about(o.Problem.Object).because(o.Problem.Message))
}

// isFromOutage reports whether a problem may be due to an outage of the API server, which says nothing about the addon.
func isFromOutage(f Facts, p *problem.Problem) bool {
	return p != nil && p.ReadFailed && f.Now.Before(f.Server.LastUnreachable.Add(tolerance))
}

// repairsAreFailing says whether the timer of failing repairs runs. A repair that only waits, or was not made, leaves it as it is.
func repairsAreFailing(f Facts) bool {
	command, _ := repairCommand(f)
	repaired, done := ResultOf(f.Results, command)
	switch {
	case done && repaired.None(), isFromOutage(f, repaired.Problem):
		return false
	case repaired.Problem != nil, f.State.RepairFailure != "":
		return true
	}
	return f.Timers.repairFailing.running()
}
