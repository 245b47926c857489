package e2e

import (
	"errors"
	"syscall"
	"time"

	"ballast.sh/ballast/test/internal/ballast"
)

const (
	// longestTimer outlasts the wait before a contested field is tried again, which grows to a day.
	longestTimer = 25 * time.Hour
	// defaultTimeout is that of spec.timeout.
	defaultTimeout = 5 * time.Minute
	// firstContestedTry is how long a field is left alone once it is contested.
	firstContestedTry = 10 * time.Minute
)

// passTimers moves the operators' clocks past every timer, and returns once they have done all that was due.
// Wait first for whatever the cluster itself is doing, such as a rollout, or the operator will find that it has taken days.
// An operator in a pod has the real clock, so on real nodes this only waits for it to go quiet.
func (h *harness) passTimers() {
	h.t.Helper()
	h.settle()
	// A timer that is being set during the first step counts from the new time. The second step catches it, and any timer that the first led to.
	for range 2 {
		for _, o := range h.operators {
			err := o.Clock.Step(h.ctx, h.step)
			if err != nil && o.Process != nil && o.Running() {
				h.fail("move the clock of %s: %v", o.Program, err)
			}
		}
		h.waitQuiet(quietPeriod / 3)
	}
}

// before returns a view whose passTimers stops well short of a timer that is meant to act, such as spec.timeout.
func (h *harness) before(timer time.Duration) *harness {
	view := *h
	view.step = timer / 3
	return &view
}

// testClock is an operator's. It keeps time as a real one does, and jumps ahead when the test calls Step.
type testClock struct{ operator *testOperator }

// startOperatorWithClock runs an operator, and returns its clock too.
func (h *harness) startOperatorWithClock(options ...ballast.Options) (*testOperator, testClock) {
	h.t.Helper()
	o := h.newOperator(append(options, ballast.Options{})[0])
	o.start()
	return o, testClock{o}
}

// Step may be called from any goroutine, and while the operator is stopped. A timer that is being set meanwhile
// counts from the new time, so call h.settle first.
func (c testClock) Step(d time.Duration) {
	h := c.operator.h
	err := c.operator.Clock.Step(h.ctx, d)
	if err != nil && !errors.Is(err, syscall.ECONNREFUSED) {
		h.t.Errorf("move the operator's clock: %v", err)
	}
}

// SetTime steps to a time, unless that has passed.
func (c testClock) SetTime(t time.Time) { c.Step(max(0, t.Sub(c.Now()))) }

func (c testClock) Now() time.Time { return c.operator.Clock.Now() }

func (c testClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
