package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"
)

// hasTrial reports whether the revision gets a trial. It gets none if the addon already fails all its DNS and HTTP checks: it is down,
// and the fix must not wait.
func hasTrial(f Facts) bool {
	if len(f.Head.Trials) == 0 {
		return false
	}
	earlier := slices.DeleteFunc(probes(f), func(p check.Probe) bool { return !p.Inherited || !p.Direct() || p.Optional })
	didNotFail := func(p check.Probe) bool { return p.StatusIn(f.State.Checks).Baseline != v1.VerdictFailed }
	return len(earlier) == 0 || slices.ContainsFunc(earlier, didNotFail)
}

func trialFailed(s progress.State) bool { return s.Failure != nil && s.Phase == progress.Trial }

// trialBlocked reports whether the revision has been given up because its trial pod never ran.
func trialBlocked(s progress.State) bool {
	return trialFailed(s) && s.Failure.Reason == problem.TrialBlocked
}

// skippedOnRequest is the message of a trial that someone has chosen to go without.
const skippedOnRequest = "its pod could not run, and someone asked to go on without it, with retry --now"

// SkipBlockedTrials turns a draft's trials off if retry --now has asked for it, after a trial of the same inputs was blocked.
// state is the earlier revision's.
func (r *Revision) SkipBlockedTrials(earlier *Revision, state progress.State) {
	if earlier == nil || !trialBlocked(state) || state.Pending.Override != r.Generation || r.Inputs != earlier.Inputs {
		return
	}
	for i := range r.Trials {
		r.Trials[i].Skip = skippedOnRequest
	}
}

// runTrials tries one workload at a time.
func runTrials(f Facts) Step {
	if trialBlocked(f.State) {
		return waitFor(ForRetry)
	}
	index, status, found := currentTrial(f)
	if !found {
		return Step{}
	}
	if status.Verdict == v1.VerdictFailed {
		cause := problem.New(problem.Terminal, problem.TrialFailed, "%s failed, so nothing live was changed: %s", check.Title(status), status.Message)
		return fail(f, cause).and(waitFor(ForRetry))
	}
	outcome, step := runTrial(f, index)
	switch {
	case step.Acts():
		return step
	case outcome.blocked:
		return fail(f, problem.New(problem.Terminal, problem.TrialBlocked,
			"%s could not run in %s, so nothing live was changed: %s. "+
				"To try again, run addonctl retry %s. To go on without the trial, add --now and a --reason",
			check.Title(status), Timeout(f.Addon), strings.TrimSuffix(outcome.detail, "."), f.Addon.Name))
	case outcome.verdict == "":
		return step.and(waiting(Wait{Reason: ForTrial, Detail: status.Name, Cause: outcome.detail}))
	}
	status.Verdict = outcome.verdict
	status.Message = problem.Legible(outcome.detail)
	return emit(verdictChanged(f.State, status))
}

// currentTrial returns the first trial that has failed, or has no verdict yet.
func currentTrial(f Facts) (index int, status v1.CheckStatus, found bool) {
	for i, plan := range f.Head.Trials {
		status = v1.CheckStatus{Name: problem.Legible(plan.Workload.String()), Target: v1.TargetTrial}
		known := slices.IndexFunc(f.State.Checks, func(s v1.CheckStatus) bool { return progress.SameCheck(s, status) })
		if known < 0 {
			return i, status, true
		}
		if f.State.Checks[known].Verdict == v1.VerdictFailed {
			return i, f.State.Checks[known], true
		}
	}
	return 0, v1.CheckStatus{}, false
}

// trialOutcome has no verdict while the trial goes on, or if it is blocked.
type trialOutcome struct {
	verdict v1.Verdict
	blocked bool
	detail  string
}

func runTrial(f Facts, index int) (outcome trialOutcome, step Step) {
	if skip := f.Head.Trials[index].Skip; skip != "" {
		return trialOutcome{verdict: v1.VerdictUnverified, detail: skip}, Step{}
	}
	pod, done := ResultOf(f.Results, RunTrial{Index: index})
	if !done {
		return outcome, do(RunTrial{Index: index})
	}
	if pod.Stage == trial.Ready {
		outcome, step = checkTrialPod(f, index)
	} else {
		outcome, step = awaitTrialPod(f, f.Head.Trials[index], pod.Progress)
	}
	if step.Acts() || outcome.verdict != v1.VerdictFailed || pod.Container == "" {
		return outcome, step
	}
	step = run(f, KeepTrialOutput{Index: index, Container: pod.Container})
	if step.Done() {
		output := f.Head.Trials[index].Output()
		outcome.detail += fmt.Sprintf(". For the pod's output, run kubectl -n %s get secret %s -o go-template='{{.data.output|base64decode}}'",
			output.Namespace, output.Name)
	}
	return outcome, step.aside()
}

// awaitTrialPod fails a pod that has been at one stage for too long, and gives up on one that the cluster does not run in time.
func awaitTrialPod(f Facts, plan trial.Plan, pod trial.Progress) (trialOutcome, Step) {
	timer, _ := f.Timers.phase.(trialTimer)
	outcome := trialOutcome{detail: "its pod " + pod.Detail}
	due := f.Server.deadline(timer.began, Timeout(f.Addon))
	if !pod.Stage.WaitsForCluster() {
		// A pod that came at the last moment still gets its time, but one that keeps changing its stage does not get it again and again.
		limit := plan.Limit(pod.Stage, Timeout(f.Addon))
		due = Earliest(due.Add(limit), f.Server.deadline(timer.since, limit))
		if f.Now.Before(due) {
			return outcome, wakeAt(due)
		}
		outcome.verdict = v1.VerdictFailed
		return outcome, Step{}
	}
	down, step := isDown(f, plan.Workload)
	switch {
	case step.Acts():
		return outcome, step
	case isAskedToHurry(f):
		return trialOutcome{verdict: v1.VerdictUnverified, detail: skippedOnRequest}, Step{}
	case down:
		return trialOutcome{verdict: v1.VerdictUnverified, detail: "the addon is down, so the change did not wait: " + outcome.detail}, Step{}
	case f.Now.Before(due):
		return outcome, wakeAt(due)
	}
	outcome.blocked = true
	return outcome, Step{}
}

// isDown reports whether the addon has nothing left for a workload's trial to protect. That is so if the workload has no ready pod, or if
// the addon is not available and no check shows that it still serves in part, as DNS does without its autoscaler.
func isDown(f Facts, tried object.ID) (bool, Step) {
	passes := func(p check.Probe) bool { return p.StatusIn(f.State.Checks).Baseline == v1.VerdictPassed }
	// The baseline describes the healthy revision, which need not be the one that runs.
	servesInPart := f.Head.followsHealthy() && slices.ContainsFunc(liveProbes(f), passes)
	if f.State.Availability.Lost() && !servesInPart {
		return true, Step{}
	}
	workloads, step := servingWorkloads(f)
	return slices.ContainsFunc(workloads, func(o ObjectHealth) bool { return o.ObjectRef == tried.ObjectRef && o.Down }), step
}

// isAskedToHurry reports whether retry --now has come since the revision started, and is not about a newer spec.
func isAskedToHurry(f Facts) bool {
	token := f.State.Acknowledged.Retry
	now := strings.HasSuffix(token, names.NowSuffix)
	return now && token != f.Head.Requests.Retry && !specChanged(f)
}

// checkTrialPod runs against a trial pod each check that targets the workload's pods and can fail the revision.
func checkTrialPod(f Facts, index int) (trialOutcome, Step) {
	var pending, unverified trialOutcome
	var step Step
	plan := f.Head.Trials[index]
	for _, p := range probes(f) {
		status := p.StatusIn(f.State.Checks)
		if p.Target != v1.TargetPods || !p.Counts(status) || !p.Selects(f.Head.Objects, f.Head.Release.Namespace, plan) {
			continue
		}
		answer, asking := latestAnswer(f, Ask{Probe: p, IfNot: askAgain, Round: Round{Trial: index}}, Timeout(f.Addon))
		step = step.and(asking)
		if step.Acts() {
			return trialOutcome{}, step
		}
		terms := check.Terms{Before: status.Baseline, Timeout: Timeout(f.Addon)}
		if answer.Outcome == check.Silent && plan.LostLabels() {
			terms.Before = v1.VerdictUnverified // A NetworkPolicy may let only the real pods be reached.
		}
		status.Verdict = p.Judge(answer, terms)
		status.Message = p.Message(answer, status.Baseline)
		status.Target = ""
		switch {
		case p.Fails(status):
			return trialOutcome{verdict: v1.VerdictFailed, detail: check.Describe(status) + ". " + skipHint(f, p)}, step
		case status.Verdict == "":
			pending = cmp.Or(pending, trialOutcome{detail: "its pod has yet to pass " + check.Title(status)})
		case status.Verdict == v1.VerdictUnverified:
			unverified = cmp.Or(unverified, trialOutcome{verdict: v1.VerdictUnverified, detail: check.Describe(status)})
		}
	}
	return cmp.Or(pending, unverified, trialOutcome{verdict: v1.VerdictPassed}), step
}

// trialTimer says since when a trial pod has been waited for, and since when at its present stage.
type trialTimer struct {
	pod          object.ID
	stage        trial.Stage
	began, since time.Time
}

func (trialTimer) isPhaseTimer() {}

// timeTrial starts again for each pod, and whenever the pod could not be read.
func timeTrial(f Facts) phaseTimer {
	index, _, found := currentTrial(f)
	pod, done := ResultOf(f.Results, RunTrial{Index: index})
	if !found || !done {
		return nil
	}
	timer, _ := f.Timers.phase.(trialTimer)
	id := f.Head.Trials[index].Pod().ID
	unread := pod.Problem != nil && pod.Problem.ReadFailed
	if timer.pod != id || unread {
		return trialTimer{pod: id, stage: pod.Stage, began: f.Now, since: f.Now}
	}
	if timer.stage != pod.Stage {
		timer.stage = pod.Stage
		timer.since = f.Now
	}
	return timer
}

// cleanTrials deletes the objects of every trial that the revision is not waiting for. In any phase, it tries until it has.
func cleanTrials(f Facts, current Obstacle) Step {
	if f.Head == nil || len(f.Head.Trials)+len(f.Head.Canaries)+len(f.Head.EarlierTrialObjects) == 0 {
		return Step{}
	}
	step := run(f, CleanTrials{
		Running: current.Wait.Reason == ForTrial, KeepOutput: f.State.Phase == progress.Trial && !f.deleting(), KeepCopies: needsCopies(f),
	})
	if step.Obstacle.Problem != nil {
		step.Wake = f.Now.Add(LongRetry)
	}
	return step
}

// TrialObjects lists the temporary objects of the revision's own trials and canaries, with the Secrets for the trials' output.
func (r *Revision) TrialObjects() []object.ID {
	ids := r.CanaryCopies()
	for _, plan := range r.Trials {
		for _, manifest := range plan.Objects {
			ids = append(ids, manifest.ID)
		}
		ids = append(ids, plan.Output())
	}
	return ids
}
