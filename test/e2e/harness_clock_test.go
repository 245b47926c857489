package e2e

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"ballast.sh/ballast/operator"
	"ballast.sh/ballast/test/internal/ballast"
)

// testClock keeps time as a real one does, and jumps ahead when the test calls Step.
type testClock struct{ *clocktesting.FakeClock }

func newTestClock(ctx context.Context) testClock {
	c := testClock{clocktesting.NewFakeClock(time.Now())}
	go func() {
		const tick = 20 * time.Millisecond
		for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
			c.Step(tick)
		}
	}()
	return c
}

// AfterFunc calls back in a goroutine, as a real timer does. FakeClock would call back while it holds its own lock.
func (c testClock) AfterFunc(delay time.Duration, callback func()) clock.Timer {
	timer := c.FakeClock.AfterFunc(delay, func() { go callback() })
	if delay <= 0 {
		c.Step(0)
	}
	return timer
}

// startOperatorWithClock runs an operator in the test's own process, on a clock that the test can move ahead.
// Of the options, only User, DataDir and the argument --probe-image count. It can be stopped and started again, but not killed.
func (h *harness) startOperatorWithClock(options ...ballast.Options) (*testOperator, testClock) {
	h.t.Helper()
	o := h.newOperator(append(options, ballast.Options{})[0])
	o.embedded = &embeddedOperator{clock: newTestClock(h.ctx)}
	o.start()
	return o, o.embedded.clock
}

type embeddedOperator struct {
	clock testClock
	stop  func() error
}

func (e *embeddedOperator) start(o *testOperator) {
	h := o.h
	h.t.Helper()
	log, err := os.OpenFile(o.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	h.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		defer log.Close()
		ended <- operator.Run(ctx, operator.Options{
			Config: rest.CopyConfig(o.User.Config), DataDir: o.DataDir,
			HistoryAddr: o.HistoryAddr, MetricsAddr: o.MetricsAddr, HealthAddr: o.HealthAddr,
			ProbeImage: probeImageIn(o.Args),
			Clock:      e.clock, Logger: logr.FromSlogHandler(slog.NewTextHandler(log, nil)),
		})
	}()
	stop := sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	e.stop = stop
	h.t.Cleanup(func() {
		if err := stop(); err != nil {
			h.t.Errorf("the operator failed: %v", err)
		}
	})
	h.eventually("the operator to be ready", func() error { return o.Probe("/readyz") })
}

func probeImageIn(args []string) string {
	for _, arg := range args {
		if image, found := strings.CutPrefix(arg, "--probe-image="); found {
			return image
		}
	}
	return ""
}
