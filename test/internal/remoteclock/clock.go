// Package remoteclock is a clock that keeps real time in one process, and that a test in another can move ahead.
package remoteclock

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"k8s.io/utils/clock"
)

const (
	addressVariable = "BALLAST_TEST_CLOCK_ADDR"
	aheadVariable   = "BALLAST_TEST_CLOCK_AHEAD"
)

// Serve returns the clock of a process that has a Control's Env, and otherwise the real one.
func Serve() (clock.WithTickerAndDelayedExecution, error) {
	address := os.Getenv(addressVariable)
	if address == "" {
		return clock.RealClock{}, nil
	}
	c := &movable{timers: map[*timer]time.Time{}}
	if err := c.setAhead(os.Getenv(aheadVariable)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve the clock: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/ahead/{duration}", func(w http.ResponseWriter, r *http.Request) {
		if err := c.setAhead(r.PathValue("duration")); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	mux.HandleFunc("/collect", func(http.ResponseWriter, *http.Request) {
		runtime.GC()
		runtime.GC() // The second collection empties the pools.
	})
	go func() { _ = http.Serve(listener, mux) }() // If it fails, so does the next Step.
	return c, nil
}

func (c *movable) setAhead(text string) error {
	ahead, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("set the clock: %w", err)
	}
	c.jump(ahead)
	return nil
}
