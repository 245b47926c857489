package output

import (
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

const (
	progressDelay    = 2 * time.Second
	progressInterval = 15 * time.Second
)

// ShowProgress says on standard error what a command is doing, once that has taken two seconds, and then at intervals.
// Call stop before printing the answer. Calling it again does nothing.
func ShowProgress(cmd *cobra.Command, doing string) (stop func()) {
	ctx, cancel := context.WithCancel(cmd.Context())
	p, started := New(cmd.ErrOrStderr()), time.Now()
	var printing sync.WaitGroup
	printing.Go(func() {
		for delay := progressDelay; ; delay = progressInterval {
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
				p.Linef("%s... (%s)", doing, time.Since(started).Round(time.Second))
			}
		}
	})
	return func() {
		cancel()
		printing.Wait()
	}
}
