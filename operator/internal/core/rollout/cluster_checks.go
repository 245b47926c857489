package rollout

import (
	"cmp"
	"fmt"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

const (
	// hurriedLimit is how long an upgrade that may be a fix waits for its baseline. Any other has spec.timeout, since the probe pod's
	// node may have to pull its image.
	hurriedLimit = 5 * time.Second
	// askAdmissionAgain spaces out the one check that costs a request.
	askAdmissionAgain = 5 * time.Second
)

// ListNodes starts to watch the nodes, and lists them.
type ListNodes struct{ returns[NodeList] }

// NodeList is the result of ListNodes.
type NodeList struct {
	Obstacle

	Nodes []*cluster.Node
}

// probeBefore names the probe pod that looks at the cluster before a revision.
func probeBefore(revision int64) string { return fmt.Sprint("before ", revision) }

// askClusterBaseline finds out which of the cluster's checks pass before anything is written. Only those can fail the revision.
func askClusterBaseline(f Facts) Step {
	return forEach(f.Checks.Cluster, func(p check.Probe) Step {
		status := p.StatusIn(f.State.Checks)
		if status.Baseline != "" {
			return Step{}
		}
		// The others compare with the census, and so pass by definition.
		if p.Name != cluster.Admission && !cluster.NeedsProbePod(p.Name) {
			status.Baseline = v1.VerdictPassed
			return emit(checkNoted(status))
		}
		limit := Timeout(f.Addon)
		if f.Head.Critical.Waiver.SkipsCanary() {
			limit = hurriedLimit
		}
		verdict, answer, step := judgeBefore(f, Ask{Probe: p, IfNot: askAgain, Round: Round{ProbePod: probeBefore(f.State.Revision)}}, limit)
		if verdict == "" {
			return step
		}
		status.Baseline = verdict
		status.Message = problem.Legible(answer.Detail)
		return emit(checkNoted(status))
	})
}

// judgeBefore returns the verdict on the cluster as it is before a revision, or else what that waits for.
func judgeBefore(f Facts, ask Ask, limit time.Duration) (v1.Verdict, check.Answer, Step) {
	patience := min(cluster.Briefly, limit)
	ask.Until = patience
	answer, step := latestAnswer(f, ask, min(limit, Timeout(f.Addon)))
	if step.Acts() {
		return "", answer, step
	}
	// A probe pod that is slow to start is no sign of a broken network.
	if answer.Running && answer.Outcome == check.Wrong {
		answer.Outcome = check.CannotAsk
	}
	verdict := verdictOn(answer, patience)
	if verdict == "" {
		step = step.and(waitForCheck(ask.Probe.StatusIn(nil)))
	}
	return verdict, answer, step
}

// verdictOn is empty while it is too soon to say.
func verdictOn(a check.Answer, patience time.Duration) v1.Verdict {
	switch {
	case a.Outcome == check.Right:
		return v1.VerdictPassed
	case a.Outcome == check.CannotAsk:
		return v1.VerdictUnverified
	case a.Outcome == check.Pending, a.At.Sub(a.Since) < patience:
		return ""
	}
	return v1.VerdictFailed
}

// guardCluster goes on asking the cluster's checks from a revision's first write to its last. In a phase that judges the revision, it
// also holds that up while an answer is not right.
func guardCluster(f Facts) Step {
	switch phase := f.State.Phase; {
	case f.Head.Operation == Rollback:
		return confirmCure(f)
	case phase.Before(progress.Applying), phase == progress.Pruning, phase == progress.Complete:
		return Step{}
	case phase == progress.Canary && f.State.Failure != nil:
		return Step{} // It has been withdrawn, and a recovery says nothing for the revision.
	case phase.Judges():
		return checkCluster(f)
	}
	return checkCluster(f).aside()
}

// checkCluster is done while each of the cluster's checks that counts has a right answer, or cannot be asked.
func checkCluster(f Facts) Step {
	return forEach(f.Checks.Cluster, func(p check.Probe) Step {
		status := p.StatusIn(f.State.Checks)
		if status.Baseline != v1.VerdictPassed {
			return noteNotLookedAt(f, status)
		}
		step := followClusterCheck(f, p)
		if status.Verdict != v1.VerdictFailed {
			return step
		}
		cause := problem.New(problem.Terminal, problem.CheckFailed, "%s. %s", check.Describe(status), skipHint(f, p))
		if c, running := runningCanary(f); running {
			cause = canaryProblem(c, cause.Message)
		}
		return fail(f, cause).and(step).and(waitForCheck(status))
	})
}

// noteNotLookedAt has the status say that a check does not count, and why.
func noteNotLookedAt(f Facts, status v1.CheckStatus) Step {
	if status.Verdict != "" || !f.State.Phase.Judges() {
		return Step{}
	}
	status.Verdict = v1.VerdictUnverified
	status.Message = cmp.Or(status.Message, "it did not pass before this revision")
	if status.Baseline == v1.VerdictFailed {
		status.Message = "it was failing before this revision: " + status.Message
	}
	return emit(checkNoted(status))
}

// followClusterCheck logs a check's verdict when that changes, and waits while it is too soon to say.
func followClusterCheck(f Facts, p check.Probe) Step {
	status := p.StatusIn(f.State.Checks)
	ask := Ask{Probe: p, IfRight: askAgain, IfNot: askAgain, Round: clusterRound(f, p)}
	if p.Name == cluster.Admission {
		ask.IfRight = askAdmissionAgain
	}
	answer, step := latestAnswer(f, ask, Timeout(f.Addon))
	if step.Acts() {
		return step
	}
	timer, _ := f.Timers.phase.(canaryTimer)
	verdict := verdictOn(answer, cluster.Patience(p.Name, answer, timer.hasBeenReady))
	staysFailed := status.Verdict == v1.VerdictFailed && verdict != v1.VerdictPassed
	// Until the revision is live, only a failure is worth an entry.
	tooEarly := status.Verdict == "" && verdict != v1.VerdictFailed && f.State.Phase.Before(progress.Checking)
	switch {
	case verdict == "":
		return step.and(waiting(Wait{Reason: ForCheck, Detail: check.Title(status), Cause: answer.Detail}))
	case verdict == status.Verdict, staysFailed, tooEarly:
		return step
	}
	wasFailing := status.Verdict == v1.VerdictFailed
	status.Verdict = verdict
	status.Message = problem.Legible(answer.Detail)
	if verdict == v1.VerdictPassed && f.Head.Operation == Rollback {
		status.Message = "the rollback has cured it"
	}
	if verdict == v1.VerdictFailed || wasFailing {
		return emit(verdictChanged(f.State, status))
	}
	return emit(checkNoted(status))
}

// clusterRound gives the revision a new probe pod at each step that may have broken the network for new pods. For the other checks, a
// failure is timed across the phases, but each phase that judges the revision begins with a fresh answer from admission.
func clusterRound(f Facts, p check.Probe) Round {
	round := Round{Phase: progress.Applying}
	if p.Name == cluster.Admission && f.State.Phase.Judges() {
		round.Phase = f.State.Phase
	}
	if !cluster.NeedsProbePod(p.Name) {
		return round
	}
	timer, _ := f.Timers.phase.(canaryTimer)
	switch phase := f.State.Phase; {
	case timer.hasBeenReady:
		round.Node = timer.node
		round.ProbePod = "beside " + timer.pod
	case phase.Before(progress.Checking):
		round.ProbePod = probeBefore(f.State.Revision)
	case phase == progress.Rechecking:
		round.ProbePod = fmt.Sprint("after the prune of ", f.State.Revision)
	default:
		round.ProbePod = fmt.Sprint("after ", f.State.Revision)
	}
	return round
}

// confirmCure asks the check that has caused a rollback, once that is complete, until it has a verdict.
func confirmCure(f Facts) Step {
	return forEach(f.Checks.Cluster, func(p check.Probe) Step {
		if f.State.Phase != progress.Complete || p.StatusIn(f.State.Checks).Verdict != "" {
			return Step{}
		}
		return followClusterCheck(f, p).aside()
	})
}

// doubtAboutCause is a sentence for a rollback that has not cured the cluster, and otherwise empty.
func doubtAboutCause(f Facts) string {
	for _, p := range f.Checks.Cluster {
		if f.Head.Operation != Rollback || p.StatusIn(f.State.Checks).Verdict != v1.VerdictFailed {
			continue
		}
		doubt := fmt.Sprintf(" Check %s still failed after the rollback, so that revision may not have been the cause", p.Name)
		if node, _ := f.Head.CanaryNode(f.State); node != "" {
			doubt += fmt.Sprintf(", unless node %s could not stop the new pod", node)
		}
		return doubt + "."
	}
	return ""
}
