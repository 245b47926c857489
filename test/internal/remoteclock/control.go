package remoteclock

import (
	"context"
	"sync"
	"time"

	"ballast.sh/ballast/test/internal/fetch"
)

// Control is the test's end of a clock. It outlives the process, so that a restart does not set the time back.
type Control struct {
	// Addr is the loopback address at which the process is to listen.
	Addr string

	mu    sync.Mutex
	ahead time.Duration
}

// Env has the variables that Serve reads.
func (c *Control) Env() []string {
	return []string{addressVariable + "=" + c.Addr, aheadVariable + "=" + c.Ahead().String()}
}

// Ahead is the sum of the steps so far.
func (c *Control) Ahead() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ahead
}

// Now is the time in the process.
func (c *Control) Now() time.Time { return time.Now().Add(c.Ahead()) }

// Step moves the clock ahead, which fires the timers that are then due.
// It fails if the process is not running, but the step still counts at its next start.
func (c *Control) Step(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
	_, err := fetch.Get(ctx, "http://"+c.Addr+"/ahead/"+c.ahead.String())
	return err
}

// CollectGarbage has the process free what it can, so that the size of its heap says what it keeps.
func (c *Control) CollectGarbage(ctx context.Context) error {
	_, err := fetch.Get(ctx, "http://"+c.Addr+"/collect")
	return err
}
