// Package problem says why an addon cannot move on, and whether trying again can help.
package problem

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/mask"
)

// The reasons that conditions give. Package addons has those for charts and values.
const (
	InvalidSpec       = "InvalidSpec"
	SourceMissing     = "SourceMissing"
	Unsupported       = "Unsupported"
	VersionUnknown    = "VersionUnknown"
	EmptyRender       = "EmptyRender"
	ObjectHeld        = "ObjectHeld"
	KindNotServed     = "KindNotServed"
	Refused           = "Refused"
	HookFailed        = "HookFailed"
	JobFailed         = "JobFailed"
	CheckFailed       = "CheckFailed"
	TrialFailed       = "TrialFailed"
	TrialBlocked      = "TrialBlocked"
	CanaryFailed      = "CanaryFailed"
	CrashLoop         = "CrashLoop"
	Outage            = "Outage"
	RepairFailed      = "RepairFailed"
	TimedOut          = "TimedOut"
	RemovalStuck      = "RemovalStuck"
	RolledBack        = "RolledBack"
	RevisionLost      = "RevisionLost"
	DependencyMissing = "DependencyMissing"
	DependencyCycle   = "DependencyCycle"
	DependencyFailed  = "DependencyFailed"
	Retrying          = "Retrying"
)

// BlamesDependency reports whether a reason is about the Addons in spec.dependsOn.
func BlamesDependency(reason string) bool {
	return reason == DependencyMissing || reason == DependencyCycle || reason == DependencyFailed
}

// Grade says how a problem is likely to end.
type Grade int

const (
	// Transient ends by itself, like an outage. It never stalls an addon.
	Transient Grade = iota
	// Doubtful stalls an addon only if it repeats. A 403 can come from a policy, or from an API server that is still starting.
	Doubtful
	// Persistent stalls an addon, which tries again now and then.
	Persistent
	// Terminal stalls an addon until something that is watched changes.
	Terminal
)

// Problem is an error that is fit for a condition: stable, and free of secrets.
type Problem struct {
	Grade           Grade
	Reason, Message string
	// ReadFailed is set if something could not be read. That is never a ground for a rollback.
	ReadFailed bool
	// Object is what a request was about. Unanswered is set if the server could not say yes or no, as when a webhook is down.
	Object     v1.ObjectRef
	Unanswered bool
	// Denial is set if an admission webhook refused.
	Denial *Denial
	// Holds is set for the reason ObjectHeld.
	Holds []Hold
}

// Denial is an admission webhook's refusal. Its message is not masked, and must not be shown.
type Denial struct{ Webhook, Message string }

// denial matches the message of a webhook's refusal, since the API server gives that no reason or cause of its own.
var denial = regexp.MustCompile(`(?s)admission webhook "([^"]*)" denied the request(.*)`)

// AtMost returns the problem with no higher a grade.
func (p *Problem) AtMost(grade Grade) *Problem {
	lowered := *p
	lowered.Grade = min(p.Grade, grade)
	return &lowered
}

func (p *Problem) Error() string { return p.Message }

// New returns a problem with a formatted message.
func New(grade Grade, reason, format string, args ...any) *Problem {
	return &Problem{Grade: grade, Reason: reason, Message: Legible(fmt.Sprintf(format, args...))}
}

// Legible escapes, as Go would, whatever does not print except line breaks and tabs: \x1b, \u202e, a byte that is not UTF-8. kubectl
// passes most of those on to the terminal, and with some in one Addon's status it cannot print any list of Addons as YAML.
func Legible(message string) string {
	if !strings.ContainsFunc(message, func(r rune) bool { return r < ' ' || r > '~' }) {
		return message
	}
	var b strings.Builder
	for message != "" {
		r, size := utf8.DecodeRuneInString(message)
		isLegible := unicode.IsGraphic(r) || r == '\n' || r == '\t'
		if char := message[:size]; utf8.ValidString(char) && isLegible {
			b.WriteString(char)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(char), `"`))
		}
		message = message[size:]
	}
	return b.String()
}

// List joins the first few items for a message, and says if there are more.
func List(items []string, separator string) string {
	const listed = 5
	if len(items) > listed {
		items = append(items[:listed:listed], "and more")
	}
	return strings.Join(items, separator)
}

// chartError is addons.Error, whose package would bring Helm with it.
type chartError interface {
	error
	Condition() (reason string, temporary bool)
}

// Of grades any error.
func Of(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if chart, ok := errors.AsType[chartError](err); ok {
		reason, temporary := chart.Condition()
		if temporary {
			return New(Persistent, reason, "%s", chart)
		}
		return New(Terminal, reason, "%s", chart)
	}
	return New(Transient, Retrying, "%s", err)
}

// Request grades the failure of a request, such as "apply", about an object.
func Request(masker mask.Masker, verb string, object v1.ObjectRef, err error) *Problem {
	problem := New(Transient, Refused, "cannot %s %s: %s", verb, object, masker.Error(object, err))
	problem.Object = object
	if match := denial.FindStringSubmatch(err.Error()); match != nil {
		problem.Denial = &Denial{Webhook: match[1], Message: match[2]}
	}
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err),
		apierrors.IsMethodNotSupported(err), BreaksSchema(err):
		problem.Grade = Persistent
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err), problem.Denial != nil:
		problem.Grade = Doubtful
	default:
		problem.Reason = Retrying
		problem.Unanswered = true
	}
	return problem
}

// BreaksSchema reports whether an apply has an unknown field or a wrong type. The server gives that a plain 500, with no cause to go by.
func BreaksSchema(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

// Read grades the failure of a read, which leaves the object unknown, never absent.
func Read(object v1.ObjectRef, err error) *Problem {
	problem := ReadFailed("cannot read %s: %s", object, mask.Masker{}.Error(v1.ObjectRef{}, err))
	problem.Object = object
	problem.Unanswered = true
	return problem
}

// ReadFailed describes a read that the API server did not answer.
func ReadFailed(format string, args ...any) *Problem {
	problem := New(Transient, Retrying, format, args...)
	problem.ReadFailed = true
	return problem
}

// Worse returns the graver of two problems, or else the first. Either may be nil.
func Worse(a, b *Problem) *Problem {
	if a == nil {
		return b
	}
	if b != nil && b.Grade > a.Grade {
		return b
	}
	return a
}
