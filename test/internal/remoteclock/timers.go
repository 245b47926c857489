package remoteclock

import (
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// movable is the real clock plus an offset. Its timers are real ones, which a jump sets anew, so it costs nothing while it waits.
// A FakeClock would have to be stepped many times a second. Tickers and Sleep ignore the jumps.
type movable struct {
	clock.RealClock

	mu    sync.Mutex
	ahead time.Duration
	// timers has the time at which each pending timer is due.
	timers map[*timer]time.Time
}

func (c *movable) jump(ahead time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead = ahead
	for t, due := range c.timers {
		if t.real.Stop() {
			t.real.Reset(time.Until(due) - ahead)
		}
	}
}

func (c *movable) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.ahead)
}

func (c *movable) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

func (c *movable) After(delay time.Duration) <-chan time.Time { return c.NewTimer(delay).C() }

func (c *movable) NewTimer(delay time.Duration) clock.Timer {
	fired := make(chan time.Time, 1)
	return c.start(delay, fired, func() { fired <- c.Now() })
}

func (c *movable) AfterFunc(delay time.Duration, callback func()) clock.Timer {
	return c.start(delay, nil, callback)
}

func (c *movable) start(delay time.Duration, fired <-chan time.Time, callback func()) *timer {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &timer{clock: c, fired: fired}
	t.real = time.AfterFunc(delay, func() {
		t.Stop()
		callback()
	})
	c.timers[t] = time.Now().Add(c.ahead + delay)
	return t
}

type timer struct {
	clock *movable
	real  *time.Timer
	fired <-chan time.Time
}

func (t *timer) C() <-chan time.Time { return t.fired }

func (t *timer) Stop() bool {
	t.clock.mu.Lock()
	defer t.clock.mu.Unlock()
	delete(t.clock.timers, t)
	return t.real.Stop()
}

func (t *timer) Reset(delay time.Duration) bool {
	t.clock.mu.Lock()
	defer t.clock.mu.Unlock()
	t.clock.timers[t] = time.Now().Add(t.clock.ahead + delay)
	return t.real.Reset(delay)
}
