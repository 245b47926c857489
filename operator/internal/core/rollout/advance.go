package rollout

import (
	"cmp"
	"slices"
)

// advance repairs what has been applied, and moves the newest revision on as far as it goes now.
func (d *decider) advance() Obstacle {
	if d.Head == nil {
		return Obstacle{}
	}
	if d.state.Phase != PreHooks || d.Lost != nil {
		d.repairDrift()
	}
	if d.Lost != nil {
		return Obstacle{}
	}
	o := d.explain(d.roll())
	// During pre-hooks, the repair comes after roll: the previous revision is repaired only once the hooks have failed. After a lost
	// log, the new revision may have been applied already.
	if d.state.Phase == PreHooks {
		d.repairDrift()
	}
	// Skip the timeouts while Applying waits for the status. The same reconcile goes on to apply, and would reuse the health that was
	// read before the apply.
	if d.state.Failure == nil && d.state.Phase.Before(Pruning) && (o.Wait.Reason != ForStatus || d.state.Phase != Applying) {
		d.checkOutage()
		d.checkDeadline(o)
	}
	// The status must have a Job's outcome before the Job goes, or a lost log would leave it unknown.
	if len(d.state.Jobs) > 0 && d.statusIsCurrent() && slices.Equal(d.Addon.Status.Jobs, d.state.Jobs) {
		if expiring := d.do(ExpireJobs{}); o.None() {
			o = expiring.Obstacle
		} else if expiring.Problem != nil {
			d.out.WakeAt(d.Now.Add(longestRetry)) // No watch event may come to trigger a retry.
		}
	}
	if d.state.Failure != nil {
		return d.afterFailure(o)
	}
	return o
}

func (d *decider) statusIsCurrent() bool { return d.Addon.Status.Revision == d.state.Revision }

// serving returns the revision whose objects are live. That is the previous one until the pre-hooks end, nil while the newest is being
// applied, and the newest after that.
func (d *decider) serving() *int64 {
	switch phase := d.state.Phase; {
	case d.Head == nil || phase == Applying:
		return nil
	case phase.Before(PreHooks) && d.state.Healthy == nil && d.Head.LastHealthy != nil && d.state.Failure == nil:
		return nil // The Addon was restored, and this revision may have been applied already.
	case phase.Before(Applying):
		return d.Head.Base
	}
	return new(d.Head.Number)
}

// repairDrift undoes drift from the serving revision. It does nothing while a revision is being applied, since the apply repairs too.
func (d *decider) repairDrift() {
	serving := d.serving()
	if serving == nil || d.inHooks() || d.state.Pending.Resume && !d.nextIsBlocked || d.justApplied() {
		return
	}
	repaired := d.do(Repair{Revision: *serving, SpareEdits: d.state.Pending.Resume})
	d.repair = repaired.Obstacle
	d.warnOfEnd(repaired.Edits)
	switch p := d.repair.Problem; {
	case d.repair.None():
		d.out.Timers.repairFailing = stopwatch{}
		if d.state.RepairFailure != "" {
			d.emit(RepairChanged{})
		}
	case p == nil:
	case p.ReadFailed && d.Now.Before(d.Server.LastUnreachable.Add(tolerance)):
		d.out.Timers.repairFailing = stopwatch{} // An outage of the API server says nothing about the addon.
	default:
		// A failed read is no evidence of drift. It is reported as a failed repair only once it has lasted.
		since := d.out.Timers.repairFailing.start(d.state.Revision, d.Now)
		if d.state.RepairFailure == "" && d.Timers.repair.lasts(p) && (!p.ReadFailed || !d.before(since.Add(tolerance))) {
			d.emit(RepairChanged{Problem: p})
		}
	}
}

// inHooks reports whether repairs have to wait. A hook may scale a workload down for a migration, delete it, or have an object's name.
// That must last until the hooks have failed, or have ended and been cleaned up. A clean-up that keeps failing is not waited for.
func (d *decider) inHooks() bool {
	event := d.Head.HookEvent(d.state.Phase)
	if event == "" || d.state.Failure != nil || d.Lost != nil {
		return false
	}
	if _, _, unfinished := d.Head.nextHook(event, d.state.HooksDone); unfinished {
		d.out.Timers.hooksDone = stopwatch{}
		return true
	}
	return d.before(d.out.Timers.hooksDone.start(d.state.Revision, d.Now).Add(tolerance))
}

func (d *decider) applyCommand() ApplyObjects {
	return ApplyObjects{Lenient: d.Timers.current.unanswered()}
}

func (d *decider) justApplied() bool {
	_, applied := d.Results[d.applyCommand()]
	return applied
}

// roll takes the newest revision through its phases, until one has to wait.
func (d *decider) roll() Obstacle {
	d.forgetRemovedChecks()
	checking := (d.state.Phase == Complete || d.state.Failure != nil && !d.state.Phase.Before(Checking)) && d.answerCheckRequest()
	for d.state.Phase.Before(Complete) {
		if o := d.runPhase(); !o.None() || d.out.Command != nil {
			return o
		}
		d.emit(Entered{Phase: d.nextPhase()})
	}
	d.forgetRemovedChecks()
	if d.watchHealth(); checking {
		return Obstacle{}
	}
	return cmp.Or(d.watchChecks(), d.pruneLate())
}

func (d *decider) runPhase() Obstacle {
	switch phase := d.state.Phase; {
	case phase == Baseline:
		return d.askBaseline()
	case phase == Trial:
		return d.runTrials()
	case d.Head.HasBaseline && phase.Before(PostHooks) && (!d.statusIsCurrent() || Phase(d.Addon.Status.Phase).Before(PreHooks)):
		// The status must show that the baseline is done before anything is written. Otherwise, after a lost log, the operator would
		// repair the previous revision, and take a baseline from the new one's pods.
		return waitFor(ForStatus)
	case phase == PreHooks:
		return d.runPreHooks()
	case phase == Applying:
		return d.applyObjects()
	case phase == PostHooks:
		return d.runHooks(d.Head.HookEvent(PostHooks))
	case phase == Pruning:
		return d.prune()
	}
	if d.repairDrift(); d.state.Phase == Soaking {
		return d.soak()
	}
	o := d.awaitHealth()
	if !o.None() {
		d.watchAnswers()
	} else if d.state.Phase == Checking {
		o = d.runChecks()
	}
	return o
}

// nextPhase passes over the phases in which the revision has nothing to do.
func (d *decider) nextPhase() Phase {
	next := phases[slices.Index(phases, d.state.Phase)+1:]
	return next[slices.IndexFunc(next, func(phase Phase) bool {
		switch phase {
		case Trial:
			return d.hasTrial()
		case PreHooks, PostHooks:
			return len(d.Head.HooksFor(d.Head.HookEvent(phase))) > 0
		case Checking:
			return len(d.gatingProbes()) > 0
		case Soaking:
			return d.soakTime() > 0
		}
		return true
	})]
}

func (d *decider) runPreHooks() Obstacle {
	if r := d.do(Prepare{}); !r.None() {
		return r.Obstacle
	}
	if o := d.runHooks(d.Head.HookEvent(PreHooks)); !o.None() || !d.Head.Recheck {
		return o
	}
	return d.failIfRefused(d.do(Recheck{}).Obstacle)
}

func (d *decider) applyObjects() Obstacle {
	applied := d.do(d.applyCommand())
	d.warnOfEnd(applied.Edits)
	o := applied.Obstacle
	if d.Head.Operation == Rollback {
		// A rollback has had no dry run, and whoever asked for it needs to know now what was refused. It goes on trying.
		return d.failIfRefused(o)
	}
	return o
}

func (d *decider) failIfRefused(o Obstacle) Obstacle {
	if d.Timers.current.stalls(o.Problem) {
		d.fail(o.Problem)
	}
	return o
}
