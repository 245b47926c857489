// Package poll waits for a condition, and says what was wrong if it never held.
package poll

import (
	"context"
	"fmt"
	"time"
)

// Until calls check until it returns nil. Past the timeout it returns the last error.
// It asks often at first, so that a quick answer is not kept waiting and a slow one costs little.
func Until(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %v: %w", timeout, err)
		}
		if cause := Sleep(ctx, pause); cause != nil {
			return fmt.Errorf("%w: %w", cause, err)
		}
	}
}

// Sleep lets the time pass, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
