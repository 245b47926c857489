package rollout

import (
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store/progress"
)

// phaseRules is what happens in one phase.
type phaseRules struct {
	// wanted reports whether a revision has anything to do in the phase. If it is nil, every revision has.
	wanted func(Facts) bool
	// needs says what the phase needs. Once that is done, the revision enters the next.
	needs func(Facts) Step
	// timer, if set, brings the phase's own timer up to date before each decision.
	timer func(Facts) phaseTimer
}

// phaseTable has each phase that a revision goes through. Deleting is not one of them: see uninstall.
var phaseTable = map[progress.Phase]phaseRules{
	progress.Baseline:   {needs: askBaselines},
	progress.Trial:      {needs: runTrials, wanted: hasTrial, timer: timeTrial},
	progress.PreHooks:   {needs: runPreHooks, wanted: hasPreHooks},
	progress.Applying:   {needs: applyObjects},
	progress.Canary:     {needs: runCanaries, wanted: hasCanary, timer: timeCanary},
	progress.Starting:   {needs: awaitPods, wanted: hasPodsToStart},
	progress.PostHooks:  {needs: runPostHooks, wanted: hasPostHooks},
	progress.Waiting:    {needs: awaitRollout},
	progress.Checking:   {needs: awaitVerdicts, wanted: hasChecks},
	progress.Soaking:    {needs: soak, wanted: hasSoak, timer: timeSoak},
	progress.Pruning:    {needs: prune},
	progress.Rechecking: {needs: recheck, wanted: hasRecheck},
	progress.Complete:   {needs: watchCompleted},
}

// advance moves the newest revision on as far as it goes now, fails it if that takes too long, and deals with a failure.
func advance(f Facts) Step {
	step := runPhase(f)
	if step.Acts() {
		return step
	}
	step = explainOnceSlow(f, step)
	mayFail := f.State.Phase.Before(progress.Pruning) || f.State.Phase == progress.Rechecking
	if f.State.Failure == nil && mayFail {
		step = step.and(checkOutage(f)).and(checkCrashLoop(f, step.Obstacle)).and(checkDeadline(f, step.Obstacle))
	}
	step = step.and(expireJobs(f))
	if step.Acts() {
		return step
	}
	if f.State.Failure != nil {
		return afterFailure(f, step)
	}
	return step
}

func runPhase(f Facts) Step {
	if awaitsFixedSpec(f) {
		return waiting(untilFixedSpec)
	}
	step := each(f, clearWay, forgetRemovedChecks, answerCheckRequest)
	if step.Acts() {
		return step
	}
	if rules, known := phaseTable[f.State.Phase]; known {
		step = step.and(rules.needs(f))
	}
	step = step.and(guardCluster(f))
	if step.Done() {
		step = step.and(awaitOwnObjects(f))
	}
	if !step.Done() || f.State.Phase == progress.Complete {
		return step
	}
	if wouldUndoFixByHand(f) {
		return waiting(untilFixedSpec)
	}
	return emit(entered(f, nextPhase(f)))
}

var untilFixedSpec = Wait{Reason: ForResume, Paused: true}

// awaitsFixedSpec reports whether the revision stands still, as it did in the suspension. Pre-hooks run to their end first, since no
// repair is made until then.
func awaitsFixedSpec(f Facts) bool {
	return wouldUndoFixByHand(f) && f.State.Phase != progress.PreHooks
}

// wouldUndoFixByHand reports whether a revision has yet to be written whole, though the spec has changed in a suspension since. That spec
// may have the edits that were made by hand, and they cannot be told from what the revision has still to change.
func wouldUndoFixByHand(f Facts) bool {
	return f.State.Phase.Before(progress.Starting) && f.Head.Operation != Rollback && f.State.Pending.Resume && specChanged(f)
}

// awaitOwnObjects keeps a revision from passing while edits from a suspension stand, since what has passed may be those edits.
// It can still fail meanwhile.
func awaitOwnObjects(f Facts) Step {
	if f.State.Phase.Before(progress.Waiting) || !f.State.Phase.Before(progress.Pruning) {
		return Step{}
	}
	command, _ := repairCommand(f)
	repaired, _ := ResultOf(f.Results, command)
	// A revision does not start if it changes an object that is suspended by then.
	unchanged, _ := suspension.Parse(f.Head.Requests.SuspendObjects)
	for _, edit := range repaired.Edits {
		if !unchanged.Has(edit.Object) || !f.Head.followsHealthy() {
			return waiting(WaitForSuspended(object.ID{ObjectRef: edit.Object}))
		}
	}
	return Step{}
}

// nextPhase passes over the phases in which the revision has nothing to do.
func nextPhase(f Facts) progress.Phase {
	for _, phase := range f.State.Phase.Later() {
		if wanted := phaseTable[phase].wanted; wanted == nil || wanted(f) {
			return phase
		}
	}
	return progress.Complete
}
