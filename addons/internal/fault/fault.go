// Package fault is the one kind of error that leaves package addons: a reason for the condition, a message
// for the user, and whether trying again can help.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/addons/excerpt"
)

// The reasons, as they appear in an Addon's conditions.
const (
	ChartUnavailable = "ChartUnavailable"
	ValuesInvalid    = "ValuesInvalid"
	RenderFailed     = "RenderFailed"
	LimitExceeded    = "LimitExceeded"

	SignatureMissing  = "SignatureMissing"
	SignatureInvalid  = "SignatureInvalid"
	SignatureMismatch = "SignatureMismatch"
)

const (
	maxMessage = 1500
	maxListed  = 10
)

// Error says why a spec gave no objects.
type Error struct {
	// Reason is one of those above.
	Reason string
	// Temporary is set when the same inputs may work later.
	Temporary bool
	// Err is the cause.
	Err error
}

// Error is one line of bounded length, whatever a chart or a server put into the cause. It is valid UTF-8,
// so it reads back from a status as it was written. Control characters stay, for whoever prints it to escape.
func (e *Error) Error() string {
	text := strings.ToValidUTF8(e.Err.Error(), "\ufffd")
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
	return excerpt.Of(strings.Join(words, " "), maxMessage)
}

// Condition returns Reason and Temporary, for a caller that does not import this type.
func (e *Error) Condition() (reason string, temporary bool) { return e.Reason, e.Temporary }

func (e *Error) Unwrap() error { return e.Err }

// New makes an error that lasts until an input changes.
func New(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Temporary makes an error that is worth retrying.
func Temporary(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Temporary: true, Err: fmt.Errorf(format, args...)}
}

// From gives err the reason, unless it wraps an Error that has one.
func From(reason string, err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{Reason: known.Reason, Temporary: known.Temporary, Err: err}
	}
	return &Error{Reason: reason, Err: err}
}

// List joins the first few names.
func List(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxListed:
		return strings.Join(names[:maxListed], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

// Nearest lists the names that exist, those most like the misspelt one first.
func Nearest(misspelt string, names []string) string {
	likeness := make(map[string]int, len(names))
	for _, name := range names {
		likeness[name] = sharedPairs(strings.ToLower(misspelt), strings.ToLower(name))
	}
	names = slices.Sorted(slices.Values(names))
	slices.SortStableFunc(names, func(a, b string) int { return likeness[b] - likeness[a] })
	return List(names)
}

func sharedPairs(a, b string) (count int) {
	for i := 0; i+2 <= len(a); i++ {
		if strings.Contains(b, a[i:i+2]) {
			count++
		}
	}
	return count
}
