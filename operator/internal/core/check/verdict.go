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

// Terms is the context in which Judge weighs an answer.
type Terms struct {
	// Before is what is known of earlier answers. Answered is set if the target has ever given a right one.
	Before   v1.Verdict
	Answered bool
	// Starting is set just after a revision is applied.
	Starting bool
	// Recovering is set if the probe's verdict is Failed now.
	Recovering bool
	// Hurried is set for a baseline, which a fix may be waiting for.
	Hurried bool
	// Timeout is how long a required probe waits to be asked.
	Timeout time.Duration
}

// Judge returns the verdict on an answer, or none while it is too soon to say.
func (p Probe) Judge(a Answer, t Terms) v1.Verdict {
	verdict := v1.VerdictFailed
	switch {
	case a.Outcome == Pending:
		return ""
	case a.isOftenWrong() && !p.mayBeStarting(t):
		return v1.VerdictFailed
	case a.Outcome == Right && p.needsConfirming(a, t):
		return ""
	case a.Outcome == Right:
		return v1.VerdictPassed
	case a.Outcome == CannotAsk, a.Outcome == Silent && t.Before != v1.VerdictPassed && !t.Answered:
		verdict = v1.VerdictUnverified
	}
	wait := p.wait(a.Outcome, verdict, t)
	if t.Hurried {
		wait = min(wait, wrongFor)
	}
	if a.At.Sub(a.Since) < wait {
		return ""
	}
	return verdict
}

// mayBeStarting reports whether wrong answers are to be expected for a while.
func (p Probe) mayBeStarting(t Terms) bool {
	passedDirectly := t.Before == v1.VerdictPassed && p.Direct()
	return t.Starting && !passedDirectly
}

// needsConfirming reports whether a right answer may be a lucky one.
func (p Probe) needsConfirming(a Answer, t Terms) bool {
	switch {
	case p.RunsPods():
		return false
	case t.Recovering:
		return a.rightInARow < confirmations
	}
	return a.InDoubt() && !p.mayBeStarting(t)
}

// wait is how long an outcome must last to get its verdict.
func (p Probe) wait(outcome Outcome, verdict v1.Verdict, t Terms) time.Duration {
	switch {
	case p.RunsPods(), p.Optional && t.Before != v1.VerdictPassed:
		return 0
	case verdict == v1.VerdictUnverified && p.Required && !p.Dropped:
		return t.Timeout
	case outcome == CannotAsk, verdict == v1.VerdictUnverified && t.Before == v1.VerdictUnverified:
		return 0
	case verdict == v1.VerdictFailed && p.mayBeStarting(t):
		return min(startingFor, t.Timeout)
	case outcome == Wrong:
		return wrongFor
	}
	return silentFor
}

// Message describes an answer that does not pass, for the status, and compares it with the earlier verdict.
func (p Probe) Message(a Answer, before v1.Verdict) string {
	detail := a.describe()
	switch {
	case before == v1.VerdictPassed && p.DNS != nil:
		return detail + "; before, the answer was NOERROR with a record"
	case before == v1.VerdictPassed && p.HTTP != nil:
		return fmt.Sprintf("%s; before, the answer was %d", detail, cmp.Or(p.HTTP.Status, 200))
	case before == v1.VerdictPassed:
		return detail + "; before, the check passed"
	case before == v1.VerdictFailed:
		return detail + "; the check failed before this revision too"
	}
	return detail
}

// Counts reports whether the probe can fail a revision. One that was failing already must not block the fix.
func (p Probe) Counts(status v1.CheckStatus) bool {
	if status.Optional {
		return status.Baseline == v1.VerdictPassed
	}
	return status.Baseline != v1.VerdictFailed
}

// Fails reports whether a status is a failure. For a required check, an Unverified one is too.
func (p Probe) Fails(status v1.CheckStatus) bool {
	if status.Verdict == v1.VerdictUnverified {
		return p.Required && !p.Dropped
	}
	return status.Verdict == v1.VerdictFailed
}
