package faults

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// Fuse kills a client at one of its writes or dry runs. Counting requests, not time,
// puts the kill in the middle of the work on a machine of any speed.
type Fuse struct {
	mu   sync.Mutex
	left int
	// forward lets the last request land, and delay is how long its client then has to act on the answer.
	forward bool
	delay   time.Duration
	kill    func()
}

// Light has kill called at one of the next n requests that are not reads: before it is sent on,
// between its effect and its answer, or a moment after the answer.
func (f *Fuse) Light(random *rand.Rand, n int, kill func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	when := random.IntN(3)
	f.left, f.forward, f.delay, f.kill = 1+random.IntN(n), when > 0, 0, kill
	if when == 2 {
		f.delay = time.Duration(1+random.IntN(30)) * time.Millisecond
	}
}

// Snuff puts the fuse out, and reports whether it had already burnt down.
func (f *Fuse) Snuff() (burnt bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	burnt, f.left = f.left == 0, 0
	return burnt
}

func (f *Fuse) burn() (kill func(), forward bool, delay time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.left == 0 {
		return nil, false, 0
	}
	if f.left--; f.left > 0 {
		return nil, false, 0
	}
	return f.kill, f.forward, f.delay
}

// Intercept is a proxy.Interceptor.
func (f *Fuse) Intercept(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	if r.Method == http.MethodGet {
		apiServer.ServeHTTP(w, r)
		return
	}
	switch kill, forward, delay := f.burn(); {
	case kill == nil:
		apiServer.ServeHTTP(w, r)
	case delay > 0:
		defer time.AfterFunc(delay, kill)
		apiServer.ServeHTTP(w, r)
	case forward:
		defer kill()
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
	default:
		kill()
	}
}
