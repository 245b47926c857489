package rollout

import (
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func hasPreHooks(f Facts) bool { return len(f.Head.HooksFor(f.Head.HookEvent(progress.PreHooks))) > 0 }

func hasPostHooks(f Facts) bool {
	return len(f.Head.HooksFor(f.Head.HookEvent(progress.PostHooks))) > 0
}

// runPreHooks makes what the hooks need, and runs them. If they were to remove the cause of a refusal, it repeats the dry run.
func runPreHooks(f Facts) Step {
	if step := awaitBaselineInStatus(f); !step.Done() {
		return step
	}
	if step := relabelBeforeHooks(f); !step.Done() {
		return step
	}
	if step := run(f, Prepare{}); !step.Done() {
		return step
	}
	if step := runHooks(f, f.Head.HookEvent(progress.PreHooks)); !step.Done() || !f.Head.Recheck {
		return step
	}
	return failIfRefused(f, run(f, Recheck{}))
}

func runPostHooks(f Facts) Step { return runHooks(f, f.Head.HookEvent(progress.PostHooks)) }

// runHooks runs an event's hooks one at a time, each once, and then cleans up after them.
func runHooks(f Facts, event HookEvent) Step {
	if hookFailed(f.State) {
		return waitFor(ForRetry)
	}
	hooks := f.Head.HooksFor(event)
	if len(hooks) == 0 {
		return Step{}
	}
	if index, _, unfinished := f.Head.nextHook(event, f.State.HooksDone); unfinished {
		return runHook(f, RunHook{Event: event, Index: index}, hooks[index])
	}
	// The status must list a hook as done before its object goes, or a lost log would run it again.
	if _, _, unreported := f.Head.nextHook(event, f.Reported.HooksDone); unreported || !f.statusIsCurrent() {
		return waitFor(ForStatus)
	}
	return run(f, CleanHooks{Event: event})
}

func runHook(f Facts, command RunHook, hook Hook) Step {
	// An earlier Addon of this name may have left a delete hook running.
	mayMeetAnother := len(f.Head.EarlierHooks) > 0 || f.Head.UID != string(f.Addon.UID)
	if mayMeetAnother && hook.RunsPods() {
		if step := awaitOrStopHook(f, FindRunningHook{OnlyEarlier: true}); !step.Done() {
			return step
		}
	}
	result, done := ResultOf(f.Results, command)
	switch {
	case !done:
		return do(command)
	case result.NamespaceGone:
		return Step{}
	case result.None():
		return emit(hookFinished(command.Event, command.Index, hook.ID))
	case result.Problem != nil && result.Problem.Reason == problem.HookFailed && f.State.Phase != progress.Deleting:
		return emit(failed(f.State, result.Problem))
	}
	return Step{Obstacle: result.Obstacle}
}

// hooksHaveFinished reports whether the revision is in a phase of hooks, all of which have succeeded.
func hooksHaveFinished(f Facts) bool {
	event := f.Head.HookEvent(f.State.Phase)
	_, _, unfinished := f.Head.nextHook(event, f.State.HooksDone)
	return event != "" && !unfinished
}

func hookFailed(s progress.State) bool {
	return s.Failure != nil && s.Failure.Reason == problem.HookFailed
}

// hookFailureReported reports whether a failed hook may go: until the status has the failure, a lost log would run it again.
func hookFailureReported(f Facts) bool {
	reported := f.Reported.Failure
	return hookFailed(f.State) && f.statusIsCurrent() && reported != nil && reported.Reason == problem.HookFailed
}

// awaitRunningHook keeps a new revision, or an uninstall, from starting beside a hook.
func awaitRunningHook(f Facts) Step {
	if f.Head == nil || len(f.Head.Hooks)+len(f.Head.EarlierHooks) == 0 {
		return Step{}
	}
	running, done := ResultOf(f.Results, FindRunningHook{})
	if !done {
		return do(FindRunningHook{})
	}
	if step := noteCurrentHook(f, running); !step.Done() {
		return step
	}
	return awaitOrStopHook(f, FindRunningHook{})
}

// noteCurrentHook logs how the hook that the revision was waiting for has ended, since nothing will look at it again.
func noteCurrentHook(f Facts, running RunningHook) Step {
	event := f.Head.HookEvent(f.State.Phase)
	index, current, unfinished := f.Head.nextHook(event, f.State.HooksDone)
	if !unfinished {
		return Step{}
	}
	if running.None() {
		watch := RunHook{Event: event, Index: index, OnlyWatch: true}
		result, done := ResultOf(f.Results, watch)
		if !done {
			return do(watch)
		}
		if result.None() {
			return emit(hookFinished(event, index, current))
		}
	}
	timeout := Timeout(f.Addon)
	switch {
	case running.Wait.Reason != ForHook, running.Wait.Object != current, f.Now.Before(running.Since.Add(timeout)):
		return Step{}
	case !hookFailed(f.State):
		cause := problem.New(problem.Terminal, problem.HookFailed, "%s hook %s did not finish in %s", event, current, timeout)
		return emit(failed(f.State, cause))
	case !hookFailureReported(f):
		return waitFor(ForStatus)
	}
	return Step{}
}

// awaitOrStopHook waits for a running hook. One that has outlasted the timeout is stopped, or it would block its own fix.
func awaitOrStopHook(f Facts, find FindRunningHook) Step {
	running, done := ResultOf(f.Results, find)
	due := running.Since.Add(Timeout(f.Addon))
	switch {
	case !done:
		return do(find)
	case running.Since.IsZero():
		return Step{Obstacle: running.Obstacle}
	case f.Now.Before(due):
		return Step{Obstacle: running.Obstacle, Wake: due}
	case running.Wait.Reason == ForDeletion:
		return Step{} // Its pod is on a node that is gone.
	}
	return run(f, StopHook{Hook: running.Wait.Object})
}
