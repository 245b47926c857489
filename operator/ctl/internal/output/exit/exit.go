// Package exit holds addonctl's exit codes, and the errors that carry them.
package exit

import (
	"errors"
	"fmt"
)

// Code is a command's answer. Where there are several, as in a fleet, the highest wins.
type Code int

// The exit codes.
const (
	Yes      Code = 0
	No       Code = 1 // not ready, stalled, rolled back, suspended, differences, blockers, no Addons
	Usage    Code = 2 // wrong usage, or an unknown name
	TimedOut Code = 3
	Unknown  Code = 4 // could not find out
)

type codedError struct {
	code  Code
	cause error
}

func (e *codedError) Unwrap() error { return e.cause }

func (e *codedError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// Errorf is fmt.Errorf for an error that ends the program with this code.
func (c Code) Errorf(format string, args ...any) error {
	return &codedError{c, fmt.Errorf(format, args...)}
}

// Silently ends a command that has already printed its answer. For Yes it is nil.
func (c Code) Silently() error {
	if c == Yes {
		return nil
	}
	return &codedError{code: c}
}

// CodeOf returns the code that an error carries. One that carries none is Unknown, never No.
func CodeOf(err error) Code {
	if err == nil {
		return Yes
	}
	if coded, ok := errors.AsType[*codedError](err); ok {
		return coded.code
	}
	return Unknown
}
