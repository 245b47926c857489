package ctl

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes the name of one addon", cmd.Name())
	}
	return nil
}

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
