package output

import "ballast.sh/ballast/operator/ctl/internal/output/exit"

// Verdict is a command's answer about one addon, revision or cluster, in one word.
// A word has the same colour and the same exit code, whichever command gives it.
type Verdict string

// The verdicts on an addon as it is. Only Reconciling ends by itself as a rule.
const (
	Ready       Verdict = "Ready"
	Reconciling Verdict = "Reconciling"
	Stalled     Verdict = "Stalled"
	Suspended   Verdict = "Suspended"
	Deferred    Verdict = "Deferred"
	Deleting    Verdict = "Deleting"
	// Contested is what a strict gate gives in place of Ready while a field is contested.
	Contested Verdict = "Contested"
	// Unverified is what a gate gives in place of Ready while a check could not be run.
	Unverified Verdict = "Unverified"
	// Missing is for a cluster without the addons that were asked for.
	Missing Verdict = "Missing"
	// Unknown is for any question that got no answer.
	Unknown Verdict = "Unknown"
)

// The verdicts on a change: before it is made, in a cluster of a rollout, or as a stored revision.
const (
	Unchanged Verdict = "Unchanged"
	Changed   Verdict = "Changed"
	Deleted   Verdict = "Deleted"
	// NotInFiles is for an Addon of which the files hold only a source.
	NotInFiles Verdict = "NotInFiles"
	// Stalls and Blocked are found before anything is written.
	Stalls  Verdict = "Stalls"
	Blocked Verdict = "Blocked"

	NotStarted Verdict = "NotStarted"
	// Unfinished was begun, and has no result.
	Unfinished Verdict = "Unfinished"
	Passed     Verdict = "Passed"
	Failed     Verdict = "Failed"
	RolledBack Verdict = "RolledBack"

	Progressing Verdict = "Progressing"
	Healthy     Verdict = "Healthy"
	// Superseded is a revision that another followed before it was healthy.
	Superseded Verdict = "Superseded"
	// Found is what ran before Ballast adopted it.
	Found Verdict = "Found"
	// Lost is a revision that cannot be read.
	Lost Verdict = "Lost"
)

// Severity says how much a verdict needs someone's attention.
func (v Verdict) Severity() Severity {
	switch v {
	case Ready, Passed, Healthy, Unchanged:
		return SeverityOK
	case Reconciling, Deleting, Unfinished, Progressing:
		return SeverityProgressing
	case Suspended, Deferred, Unverified, Contested, Changed, Deleted:
		return SeverityWarning
	case Unknown:
		return SeverityUnknown
	case Stalled, Missing, Stalls, Blocked, Failed, RolledBack, Lost:
		return SeverityFailing
	default:
		return SeverityNone
	}
}

// Style is the verdict's colour.
func (v Verdict) Style() Style { return v.Severity().Style() }

// Code is the exit code of a command that ends with this verdict. What is not known is never a yes, nor a no.
func (v Verdict) Code() exit.Code {
	switch {
	case v == Unknown, v == Unverified:
		return exit.Unknown
	case v.Severity() <= SeverityOK:
		return exit.Yes
	}
	return exit.No
}

// Severity orders answers by how much they need someone's attention. In JSON it is a word.
type Severity int

// The severities, from the least. SeverityNone is for what is neither good nor bad.
const (
	SeverityNone Severity = iota
	SeverityOK
	SeverityProgressing
	SeverityWarning
	SeverityUnknown
	SeverityFailing
)

var severities = [...]struct {
	word  string
	style Style
}{
	SeverityNone:        {"none", Plain},
	SeverityOK:          {"ok", Green},
	SeverityProgressing: {"progressing", Yellow},
	SeverityWarning:     {"warning", Yellow},
	SeverityUnknown:     {"unknown", Red},
	SeverityFailing:     {"failing", Red},
}

func (s Severity) String() string { return severities[s].word }

// MarshalText gives the severity's word.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Style is the severity's colour.
func (s Severity) Style() Style { return severities[s].style }
