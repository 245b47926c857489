package rollout

// applyObjects writes the revision's objects.
func applyObjects(f Facts) Step {
	if step := awaitBaselineInStatus(f); !step.Done() {
		return step
	}
	applied, done := ResultOf(f.Results, applyCommand(f))
	if !done {
		return do(applyCommand(f))
	}
	step := warnOfEnd(f, applied.Edits).and(Step{Obstacle: applied.Obstacle})
	if f.Head.Operation == Rollback {
		// A rollback has had no dry run, and whoever asked for it needs to know now what was refused. It goes on trying.
		return failIfRefused(f, step)
	}
	return step
}

func applyCommand(f Facts) ApplyObjects {
	return ApplyObjects{Lenient: f.Timers.current.unanswered(), HoldBack: holdsBack(f)}
}

// justApplied reports whether this reconcile has applied the newest revision, or tried to.
func justApplied(f Facts) bool {
	for command := range f.Results.byCommand {
		if _, applies := command.(ApplyObjects); applies {
			return true
		}
	}
	return false
}
