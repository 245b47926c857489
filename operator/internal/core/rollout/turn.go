package rollout

import (
	"fmt"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

// Critical upgrades take turns, so that harm to the cluster has one suspect. The turn is taken just before the revision is stored.
// It is not stored itself: each decision says whether the addon still has it.

// firstLookLimit is how long an upgrade, which may be a fix, waits for a probe pod to start.
const firstLookLimit = 30 * time.Second

// TakeTurn waits until no other addon has the turn.
type TakeTurn struct {
	returns[Obstacle]
	// Again is set for a revision that has started. It keeps a turn that it has, and after a restart it goes before those that have not.
	Again bool
}

// startDraft stores the draft as the newest revision. Only its dry run shows whether it is critical, and so has to wait for its turn.
func startDraft(f Facts, built Built) Step {
	start := Start{Lenient: f.Timers.next.unanswered()}
	if !built.Critical {
		if step := run(f, start); step.Obstacle.Wait.Reason != ForTurn {
			return step
		}
	}
	waiver, step := waiverFor(f)
	if step.Done() && waiver.Why == "" {
		step = run(f, TakeTurn{})
	}
	if !step.Done() {
		return step
	}
	start.Cleared = true
	start.Waiver = waiver
	return run(f, start)
}

// waiverFor keeps a cluster that is broken already from waiting for its fix.
func waiverFor(f Facts) (Waiver, Step) {
	fullyApplied := progress.Canary.Before(f.State.Phase)
	// A canary's harm ends with its withdrawal, but that of a webhook, say, which was written before it, does not.
	harmLasts := fullyApplied || f.State.Failure != nil && f.State.Failure.Reason != problem.CanaryFailed
	switch {
	case isOverridden(f):
		return Waiver{Why: "someone asked for it with retry --now"}, Step{}
	case f.State.Availability.Lost():
		return Waiver{Why: "the addon is down"}, Step{}
	case failedClusterCheck(f.State) != "" && harmLasts:
		why := fmt.Sprintf("revision %d has harmed the cluster, and still runs", f.State.Revision)
		return Waiver{Why: why, KeepsCanary: !fullyApplied}, Step{}
	case check.Skips(&f.Addon.Spec, v1.ClusterChecks):
		return Waiver{Why: "the cluster's checks are skipped", KeepsCanary: true}, Step{}
	}
	listed, done := ResultOf(f.Results, ListNodes{})
	switch {
	case !done:
		return Waiver{}, do(ListNodes{})
	case !listed.None():
		return Waiver{}, Step{Obstacle: listed.Obstacle}
	case !slices.ContainsFunc(listed.Nodes, (*cluster.Node).Healthy):
		return Waiver{Why: "no node is healthy"}, Step{}
	}
	return waiverForNetwork(f)
}

// waiverForNetwork asks a probe pod, once for each spec. What breaks later is the doing of the addon that has the turn, and must not
// let all the others loose.
func waiverForNetwork(f Facts) (waiver Waiver, step Step) {
	step = forEach(cluster.Probes(&f.Addon.Spec, false), func(p check.Probe) Step {
		if !cluster.NeedsProbePod(p.Name) {
			return Step{}
		}
		round := Round{Phase: progress.Baseline, Request: fmt.Sprint(f.Spec.Inputs), ProbePod: probeBefore(f.State.Revision + 1)}
		ask := Ask{Probe: p, IfNot: askAgain, Round: round}
		verdict, answer, step := judgeBefore(f, ask, firstLookLimit)
		if verdict != v1.VerdictFailed {
			return step
		}
		// A NetworkPolicy may always keep the probe pod from answering, and that must not turn every canary off.
		mayBeUsual := answer.Outcome == check.Silent && !f.State.HasAnswered(p.StatusIn(nil))
		if !waiver.SkipsCanary() {
			waiver = Waiver{Why: fmt.Sprintf("check %s is failing already: %s", p.Name, answer.Detail), KeepsCanary: mayBeUsual}
		}
		return Step{}
	})
	return waiver, step
}

// retakeTurn keeps an upgrade that was interrupted from going on beside another's. Nothing judges its canary while it waits.
func retakeTurn(f Facts) Step {
	if !needsTurnAgain(f) {
		return Step{}
	}
	step := awaitTurn(f)
	if step.Obstacle.None() {
		return step
	}
	return step.and(withdrawCanaries(f))
}

// turnForCanary keeps an upgrade whose turn has lapsed from putting its canary beside another's, and so failing that one too.
func turnForCanary(f Facts) Step {
	if !f.Timers.lostTurn || !takesTurns(f) || f.Head.Critical.Waiver.Why != "" {
		return Step{}
	}
	return awaitTurn(f)
}

// awaitTurn stops the clocks of a revision that has started.
func awaitTurn(f Facts) Step {
	step := run(f, TakeTurn{Again: true})
	if !step.Obstacle.None() {
		step.Obstacle.Wait.Paused = true
	}
	return step
}

// needsTurnAgain is false of a revision that is written whole, since holding that back would spare the cluster nothing.
func needsTurnAgain(f Facts) bool {
	switch {
	case !takesTurns(f), !wasInterrupted(f), progress.Canary.Before(f.State.Phase):
		return false
	case f.State.Failure != nil, awaitsFixedSpec(f):
		return false
	}
	mayBeFix := f.Head.Operation == Rollback || f.Head.Critical.Waiver.Why != "" || f.State.Availability.Lost() || isAskedToHurry(f)
	return !mayBeFix
}

// wasInterrupted reports whether the addon has just been resumed, or has been deleted and made again since its revision began.
func wasInterrupted(f Facts) bool { return f.State.Pending.Resume || f.Head.UID != string(f.Addon.UID) }

func awaitsTurnAgain(f Facts) bool { return needsTurnAgain(f) && !awaitTurn(f).Obstacle.None() }

func takesTurns(f Facts) bool {
	return f.Head != nil && f.Head.Critical != nil && !check.Skips(&f.Addon.Spec, v1.ClusterChecks)
}

// turnLastsUntil returns until when other critical upgrades are to wait, if this addon makes no more progress. t has the timers after
// this decision.
func turnLastsUntil(f Facts, o outlook, t Timers) time.Time {
	switch {
	case t.storing.running():
		return t.storing.reaches(Timeout(f.Addon), f.Now)
	case keepsTurn(f, o):
		return t.turn.at.Add(Timeout(f.Addon))
	}
	return time.Time{}
}

// mayHaveStored reports whether a request to store a critical revision has had no answer. It may have taken effect, and then the revision
// starts as soon as the watch shows it.
func mayHaveStored(f Facts, next Obstacle) bool {
	if next.Problem == nil || next.Problem.Grade != problem.Transient {
		return false
	}
	taken, asked := ResultOf(f.Results, TakeTurn{})
	tookTurn := asked && taken.None()
	return tookTurn || f.Timers.storing.running()
}

// keepsTurn is true of a rollback too, since the harm lasts until it is done.
func keepsTurn(f Facts, o outlook) bool {
	switch {
	case !takesTurns(f):
		return false
	case f.State.Phase == progress.Complete, f.State.Failure != nil, f.State.Suspended, f.deleting():
		return false
	}
	return !o.current.Obstacle.Wait.Paused && phaseIsStalled(f, o) == nil
}

// turnProgress is like lastProgress, but excuses no wait other than a soak: an addon that is stuck through no fault of its own is not failed,
// but it must not hold the others up.
func turnProgress(f Facts, o Obstacle) progressMark {
	if f.State.Suspended || o.Wait.Paused {
		return progressMark{} // Its time starts anew when it goes on.
	}
	mark := f.Timers.turn
	canary, _ := f.Timers.phase.(canaryTimer)
	moved := mark.phase != f.State.Phase || mark.hooksDone != len(f.State.HooksDone) || canary.began.After(mark.at)
	if moved || o.Wait.Reason == ForSoak || o.Wait.Progress.Done > mark.best.Done {
		return progressMark{phase: f.State.Phase, hooksDone: len(f.State.HooksDone), best: o.Wait.Progress, at: f.Now}
	}
	return mark
}
