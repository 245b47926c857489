package ctl

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// timeoutFlag adds --timeout, whose default is the value that timeout holds.
func timeoutFlag(cmd *cobra.Command, timeout *time.Duration, usage string) {
	cmd.Flags().DurationVar(timeout, "timeout", *timeout, usage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *timeout < 0 {
			return errors.New("--timeout cannot be negative")
		}
		return nil
	}
}

// endTime is the value of --for. It is computed once, so that every cluster of a fleet gets the same time.
type endTime struct{ time.Time }

func endFlag(cmd *cobra.Command, usage string) *endTime {
	var e endTime
	cmd.Flags().Var(&e, "for", usage)
	return &e
}

func (e *endTime) String() string { return "" }
func (e *endTime) Type() string   { return "duration" }

func (e *endTime) Set(text string) error {
	length, err := time.ParseDuration(text)
	if err != nil || length < time.Second {
		return errors.New("give a duration of at least a second, such as 90m or 48h")
	}
	e.Time = time.Now().Add(length + time.Second).Truncate(time.Second)
	return nil
}

// reason is the value of --reason.
type reason string

func reasonFlag(cmd *cobra.Command) *reason {
	var r reason
	cmd.Flags().Var(&r, "reason", "Why you are doing this, to be recorded with the change")
	return &r
}

func (r *reason) String() string { return string(*r) }
func (r *reason) Type() string   { return "text" }

func (r *reason) Set(text string) error {
	if utf8.RuneCountInString(text) > author.LongestReason {
		return fmt.Errorf("a reason has at most %d characters", author.LongestReason)
	}
	*r = reason(problem.Legible(text))
	return nil
}

// annotations names the caller and the reason, for an object that a command writes. It is nil if no reason is given.
func (r *reason) annotations(ctx context.Context, conn *cluster.Conn) map[string]string {
	if *r == "" {
		return nil
	}
	return map[string]string{author.ActorAnnotation: conn.User(ctx), author.CauseAnnotation: string(*r)}
}

// printItems says on standard error that there are none, unless the format is JSON or YAML.
func printItems[T any](cmd *cobra.Command, format output.Format, items []T, ifNone string, show func(*output.Printer)) error {
	if len(items) == 0 && !format.Structured() {
		output.New(cmd.ErrOrStderr()).Linef("%s", ifNone)
		return nil
	}
	return format.Print(cmd.OutOrStdout(), output.Items(items), show)
}
