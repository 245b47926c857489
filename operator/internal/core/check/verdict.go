package check

import (
	"cmp"
	"fmt"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// How long a probe must go without a right answer before it gets a verdict.
const (
	wrongFor  = 5 * time.Second
	silentFor = 15 * time.Second
	// startingFor leaves time for an election, a first scrape, or a cache to forget that a name did not exist.
	startingFor = time.Minute
)

// Outcome is what came of asking once.
type Outcome int

const (
	// Pending has no answer yet.
	Pending Outcome = iota
	// Right means that every answer was as wanted.
	Right
	// Silent means that there was no response, and NoPods that no pod is ready. They count against the addon only if the probe has
	// passed before, since the operator may have no route to pods.
	Silent
	NoPods
	// CannotAsk means that the check could not be run, which says nothing about the addon.
	CannotAsk
	// Wrong means that the addon gave another answer than was wanted.
	Wrong
)

// Answer is the latest outcome of a probe that is run repeatedly.
type Answer struct {
	Outcome Outcome
	// Detail says what was asked of whom, and what came back. It has nothing from an answer's body.
	Detail string
	// Since is when the wait for a verdict began: at the first request, when the answers stopped being right, or at the first wrong
	// one. At is when this answer came.
	Since, At time.Time

	// wrong is set if there has been a wrong answer since the last right one.
	wrong bool
}

// After returns the answer with Since and At filled in, given the last answer and the time at which this one came.
func (a Answer) After(last Answer, at time.Time) Answer {
	a.Since, a.At, a.wrong = last.Since, at, a.Outcome == Wrong || last.wrong && a.Outcome != Right
	if (a.Outcome == Pending) != (last.Outcome == Pending) || last.Outcome == Right || a.wrong && !last.wrong {
		a.Since = at
	}
	return a
}

// Baseline is the verdict on the first answer from before a revision. It is empty if that says nothing.
func (a Answer) Baseline() v1.Verdict {
	return map[Outcome]v1.Verdict{Right: v1.VerdictPassed, Wrong: v1.VerdictFailed, NoPods: v1.VerdictFailed, Silent: v1.VerdictUnverified}[a.Outcome]
}

// Terms is the context in which Judge weighs an answer.
type Terms struct {
	// Before is what is known of earlier answers.
	Before v1.Verdict
	// Starting is set just after a revision is applied.
	Starting bool
	// Timeout is how long a required probe waits to be asked.
	Timeout time.Duration
}

// Judge returns the verdict on an answer, or none while it is too soon to say.
func (p Probe) Judge(a Answer, t Terms) v1.Verdict {
	switch a.Outcome {
	case Pending:
		return ""
	case Right:
		return v1.VerdictPassed
	}
	verdict := v1.VerdictUnverified
	if a.Outcome == Wrong || a.Outcome != CannotAsk && t.Before == v1.VerdictPassed {
		verdict = v1.VerdictFailed
	}
	if a.At.Sub(a.Since) < p.wait(a.Outcome, verdict, t) {
		return ""
	}
	return verdict
}

// wait is how long an outcome must last to get its verdict.
func (p Probe) wait(outcome Outcome, verdict v1.Verdict, t Terms) time.Duration {
	passed := t.Before == v1.VerdictPassed
	switch {
	case p.RunsPods(), p.Optional && !passed:
		return 0
	case verdict == v1.VerdictUnverified && p.Required && !p.Dropped:
		return t.Timeout
	case outcome == CannotAsk, verdict == v1.VerdictUnverified && t.Before == v1.VerdictUnverified:
		return 0
	case verdict == v1.VerdictFailed && t.Starting && (!passed || !p.Direct()):
		return min(startingFor, t.Timeout)
	case outcome == Wrong:
		return wrongFor
	}
	return silentFor
}

// Message describes an answer for the status, and compares it with the earlier verdict.
func (p Probe) Message(a Answer, before v1.Verdict) string {
	switch {
	case a.Outcome == Right:
		return ""
	case before == v1.VerdictPassed && p.DNS != nil:
		return a.Detail + "; before, the answer was NOERROR with a record"
	case before == v1.VerdictPassed && p.HTTP != nil:
		return fmt.Sprintf("%s; before, the answer was %d", a.Detail, cmp.Or(p.HTTP.Status, 200))
	case before == v1.VerdictPassed:
		return a.Detail + "; before, the check passed"
	case before == v1.VerdictFailed:
		return a.Detail + "; the check failed before this revision too"
	}
	return a.Detail
}

// Counts reports whether the probe can fail a revision. One that was failing already must not block the fix.
func (p Probe) Counts(status v1.CheckStatus) bool {
	return status.Baseline == v1.VerdictPassed || status.Baseline != v1.VerdictFailed && !status.Optional
}

// Fails reports whether a status is a failure. For a required check, an Unverified one is too.
func (p Probe) Fails(status v1.CheckStatus) bool {
	return status.Verdict == v1.VerdictFailed || status.Verdict == v1.VerdictUnverified && p.Required && !p.Dropped
}
