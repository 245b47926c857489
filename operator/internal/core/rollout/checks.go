package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// askAgain is how soon a probe is asked again while a revision waits for its verdict, and askFailedAgain once it has failed.
const (
	askAgain       = time.Second
	askFailedAgain = 10 * time.Second
)

// Checks is what a revision has to get through under a spec: the chart's checks, trial and soak, with the spec's laid over them.
type Checks struct {
	check.Set

	// Invalid is set if a check or a trial refers to an object that the revision lacks.
	Invalid *problem.Problem
	// Cluster has the cluster's own checks, if the revision is critical.
	Cluster []check.Probe
	probes  []check.Probe
}

// Checks merges the revision's checks with the spec's. It is too slow to call for each decision, so the caller caches the result.
func (r *Revision) Checks(spec *v1.AddonSpec) Checks {
	source := check.Source{Spec: spec, Chart: r.checks, Objects: r.Objects, Namespace: r.Release.Namespace, Mask: r.Mask()}
	if r.LastHealthy != nil {
		source.Earlier = r.EarlierChecks
		source.Revision = *r.LastHealthy
	}
	c := Checks{Set: r.checks.With(spec), probes: source.Probes()}
	r.addClusterChecks(&c, spec)
	// What a rollback has restored may be from before the spec's checks.
	if err := c.Fits(r.Objects, r.Release.Namespace); err != nil && r.Restores == nil {
		c.Invalid = problem.New(problem.Terminal, problem.InvalidSpec, "%s", err)
	}
	return c
}

// Probes lists the probes that apply in a state. Once the revision prunes, the probes of checks that it has dropped go, unless
// they are failing.
func (c Checks) Probes(s progress.State) []check.Probe {
	return slices.DeleteFunc(slices.Clone(c.probes), func(p check.Probe) bool {
		failing := !p.Optional && p.StatusIn(s.Checks).Verdict == v1.VerdictFailed
		return p.Dropped && !s.Phase.Before(progress.Pruning) && !failing
	})
}

func probes(f Facts) []check.Probe { return f.Checks.Probes(f.State) }

// gatingProbes are the probes that the revision must pass. A rollback has none.
func gatingProbes(f Facts) []check.Probe {
	if f.Head.Operation == Rollback {
		return nil
	}
	return probes(f)
}

// forgetRemovedChecks drops the verdicts of checks that the addon no longer has.
func forgetRemovedChecks(f Facts) Step {
	current := slices.Concat(probes(f), f.Checks.Cluster)
	for _, status := range f.State.Checks {
		kept := slices.ContainsFunc(current, func(p check.Probe) bool { return p.Is(status) })
		if !kept && status.Target != v1.TargetTrial {
			removed := progress.CheckRemoved{Name: status.Name, Target: status.Target, Digest: status.Digest}
			return emit(newEntry(store.Progressed, removed, "The addon no longer has %s.", check.Title(status)))
		}
	}
	return Step{}
}

// latestAnswer returns a probe's latest answer, unless the step acts. The round is that of the revision's phase, unless it has another.
// An answer that does not come within the limit becomes CannotAsk, or Wrong if it is that of a Job which runs on.
func latestAnswer(f Facts, ask Ask, limit time.Duration) (check.Answer, Step) {
	ask.Round.Revision = f.State.Revision
	ask.Round.Phase = cmp.Or(ask.Round.Phase, f.State.Phase)
	status := ask.Probe.StatusIn(f.State.Checks)
	if status.Verdict == v1.VerdictFailed {
		ask.IfRight = askAgain // It takes several right answers to recover.
	}
	answer, done := ResultOf(f.Results, ask)
	if !done {
		return answer, do(ask)
	}
	if answer.Since.IsZero() {
		return answer, Step{}
	}
	answer = discountOutage(f, answer)
	switch answer.Outcome {
	case check.Pending:
		return giveUpAfter(f, answer, limit)
	case check.NoPods:
		return excuseIfIdle(f, status, answer)
	}
	return answer, Step{}
}

// discountOutage starts each wait again after an outage of the API server, since the cached pods and Services may have been out of date.
func discountOutage(f Facts, answer check.Answer) check.Answer {
	outage := f.Server.LastUnreachable
	if f.Now.Before(outage.Add(check.Recent)) {
		answer = answer.Alone()
	}
	if answer.Since.Before(outage) && answer.Outcome != check.CannotAsk {
		answer.Since = outage
	}
	return answer
}

func giveUpAfter(f Facts, pending check.Answer, limit time.Duration) (check.Answer, Step) {
	if due := pending.Since.Add(limit); f.Now.Before(due) {
		return pending, wakeAt(due)
	}
	answer := check.Answer{Outcome: check.CannotAsk, Detail: fmt.Sprintf("there was no answer in %s", limit), Since: pending.Since, At: f.Now}
	if pending.Running {
		answer.Outcome = check.Wrong
		answer.Running = true
		answer.Detail = cmp.Or(pending.Detail, fmt.Sprintf("it did not finish within spec.timeout, which is %s", limit))
	}
	return answer, Step{}
}

// excuseIfIdle does not blame a Service for having no pod while a workload is meant to have none, as under KEDA. But a revision may not
// be what takes the last pod away.
func excuseIfIdle(f Facts, status v1.CheckStatus, noPods check.Answer) (check.Answer, Step) {
	if status.Baseline == v1.VerdictPassed && f.State.Phase != progress.Complete {
		return noPods, Step{}
	}
	workloads, step := servingWorkloads(f)
	if slices.ContainsFunc(workloads, func(o ObjectHealth) bool { return o.ScaledToZero && o.Healthy() }) {
		noPods.Outcome = check.CannotAsk
	}
	return noPods, step.aside()
}

// retryInterval is how soon a probe with this status is asked again after an answer that is not right.
func retryInterval(status v1.CheckStatus) time.Duration {
	if status.Verdict == v1.VerdictFailed || status.Verdict == v1.VerdictUnverified {
		return askFailedAgain
	}
	return askAgain
}

// judge logs the verdict on an answer if that has changed. It waits while it is too soon to say.
func judge(f Facts, p check.Probe, answer check.Answer, terms check.Terms) Step {
	status := p.StatusIn(f.State.Checks)
	terms.Recovering = status.Verdict == v1.VerdictFailed
	verdict := p.Judge(answer, terms)
	switch verdict {
	case "":
		return waitForCheck(status)
	case status.Verdict:
		return Step{}
	}
	changed := verdict != cmp.Or(status.Verdict, status.Baseline)
	status.Verdict = verdict
	status.Message = ""
	if verdict != v1.VerdictPassed {
		status.Message = problem.Legible(p.Message(answer, terms.Before))
	}
	if !changed {
		return emit(checkNoted(status))
	}
	return emit(verdictChanged(f.State, status))
}

func waitForCheck(status v1.CheckStatus) Step {
	return waiting(Wait{Reason: ForCheck, Detail: check.Title(status)})
}

// failOnCheck fails the revision if a probe that counts has failed, and then waits for that probe to pass.
func failOnCheck(f Facts, p check.Probe) Step {
	status := p.StatusIn(f.State.Checks)
	if !p.Counts(status) || !p.Fails(status) {
		return Step{}
	}
	return fail(f, checkProblem(f, p)).and(waitForCheck(status))
}

func checkProblem(f Facts, p check.Probe) *problem.Problem {
	return problem.New(problem.Terminal, problem.CheckFailed, "%s. %s", check.Describe(p.StatusIn(f.State.Checks)), skipHint(f, p))
}

// skipHint tells the user how to skip a check that a change is meant to break. If the revision has dropped or changed that check, the
// hint also lists the others that it has dropped or changed, since they usually fail too.
func skipHint(f Facts, failed check.Probe) string {
	var skips []string
	for _, p := range slices.Concat(probes(f), f.Checks.Cluster) {
		bothDropped := p.Dropped && failed.Dropped
		if p.Name != failed.Name && !bothDropped {
			continue
		}
		if skip := fmt.Sprintf("{name: %q, skip: true}", p.Name); !slices.Contains(skips, skip) {
			skips = append(skips, skip)
		}
	}
	return fmt.Sprintf("If that is intended, put %s in spec.checks", strings.Join(skips, " and "))
}
