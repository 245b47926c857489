package rollout

import (
	"cmp"
	"time"

	"ballast.sh/ballast/store/progress"
)

// Timers are the waits that are under way. They are not logged: after a restart each begins again, which delays
// a failure and never causes one.
type Timers struct {
	backoffs

	// revision is the one that the rest are about.
	revision int64
	// Each of these measures how long a condition has lasted. updateTimers has the conditions.
	podsAwaited, hooksDone, failedRule, outage, unhealthy, repairFailing, adopters, rechecking, underWay stopwatch
	servedAfterHooks                                                                                     bool
	progress, turn                                                                                       progressMark
	phase                                                                                                phaseTimer
	// lostTurn is set if the last reconcile left the revision without the turn.
	lostTurn bool
	// storing runs while it is not known whether the next revision, which has the turn, is stored.
	storing stopwatch
}

// backoffs space out the tries of each question in an outlook.
type backoffs struct {
	next, repair, current, adoption Backoff
	// retry is the last request to retry, which ends every backoff.
	retry string
}

// phaseTimer is what one phase measures while it lasts.
type phaseTimer interface{ isPhaseTimer() }

// updateTimers starts and stops the last reconcile's timers by the facts as they are now, so that a decision only has to read them.
func updateTimers(f Facts) Timers {
	t := &f.Timers
	if t.retry != f.State.Acknowledged.Retry {
		t.backoffs = backoffs{retry: f.State.Acknowledged.Retry}
	}
	if t.revision != f.State.Revision || f.Head == nil {
		*t = Timers{backoffs: t.backoffs, revision: f.State.Revision}
	}
	if f.Head == nil {
		return *t
	}
	t.unhealthy.runWhile(looksUnhealthy(f), f.Now)
	if f.State.Suspended || awaitsTurnAgain(f) {
		// No time that an addon spends suspended, or then waiting for its turn, counts against its revision.
		return Timers{backoffs: t.backoffs, revision: t.revision, unhealthy: t.unhealthy}
	}
	t.servedAfterHooks = hasServedAfterHooks(f)
	_, inOutage := workloadInOutage(f)
	t.outage.runWhile(inOutage, f.Now)
	t.podsAwaited.runWhile(podsAreAwaited(f.State), f.Now)
	t.hooksDone.runWhile(hooksHaveFinished(f), f.Now)
	t.failedRule.runWhile(failedByRule(f) >= 0, f.Now)
	t.repairFailing.runWhile(repairsAreFailing(f), f.Now)
	t.adopters.runWhile(adoptersAreAwaited(f), f.Now)
	t.rechecking.runWhile(f.State.Phase == progress.Rechecking, f.Now)
	t.underWay.runWhile(isUnderWay(f.State), f.Now)
	if timer := phaseTable[f.State.Phase].timer; timer != nil {
		t.phase = timer(f)
	} else {
		t.phase = nil
	}
	return *t
}

// timersAfter brings up to date the timers that depend on what is in the way.
func timersAfter(f Facts, o outlook) Timers {
	after := func(b Backoff, step Step) Backoff {
		if step.Obstacle.Wait.Reason == ForRender {
			return b // The render may be the next try.
		}
		return b.After(step.Obstacle.Problem, f.Addon.Name, f.Now)
	}
	t := f.Timers
	t.next = after(t.next, o.next)
	t.repair = after(t.repair, o.repair)
	t.current = after(t.current, o.current)
	t.adoption = after(t.adoption, o.adoption)
	t.progress = lastProgress(f, o.current.Obstacle)
	t.turn = turnProgress(f, o.current.Obstacle)
	t.storing.runWhile(mayHaveStored(f, o.next.Obstacle), f.Now)
	return t
}

// nextTry is when the first backoff ends. A render that is under way wakes the addon itself.
func (b backoffs) nextTry(o outlook) time.Time {
	due := Earliest(b.repair.Due, b.current.Due)
	if o.next.Obstacle.Wait.Reason != ForRender {
		due = Earliest(due, b.next.Due)
	}
	if o.adoption.Obstacle.Wait.Reason != ForRender {
		due = Earliest(due, b.adoption.Due)
	}
	return due
}

// stopwatch measures how long something has held without a break.
type stopwatch struct{ since time.Time }

func (s *stopwatch) runWhile(holds bool, now time.Time) {
	if holds {
		s.since = cmp.Or(s.since, now)
	} else {
		s.since = time.Time{}
	}
}

func (s stopwatch) running() bool { return !s.since.IsZero() }

// reaches returns when it will show a duration. One that is not running counts as starting now.
func (s stopwatch) reaches(d time.Duration, now time.Time) time.Time {
	return cmp.Or(s.since, now).Add(d)
}
