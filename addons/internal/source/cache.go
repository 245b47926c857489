package source

import (
	"context"
	"sync"
	"time"
)

// downloadCache lets concurrent callers share one download, as singleflight does, and caches the result for ttl. It does not cache
// errors.
type downloadCache[T any] struct {
	ttl, timeout time.Duration

	mu      sync.Mutex
	flights map[string]*flight[T]
}

// loader makes one download.
type loader[T any] func(context.Context) (T, error)

type flight[T any] struct {
	started time.Time
	done    chan struct{}
	value   T
	err     error
}

// get returns the result of a download that began no earlier than since. The download goes on if ctx ends: other callers may be
// waiting, and a retry can then use the result.
func (m *downloadCache[T]) get(ctx context.Context, key string, since time.Time, download loader[T]) (T, error) {
	m.mu.Lock()
	f := m.flights[key]
	if f == nil || f.started.Before(since) {
		f = &flight[T]{started: time.Now(), done: make(chan struct{})}
		if m.flights == nil {
			m.flights = map[string]*flight[T]{}
		}
		m.flights[key] = f
		go m.run(context.WithoutCancel(ctx), key, f, download)
	}
	m.mu.Unlock()
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func (m *downloadCache[T]) run(ctx context.Context, key string, f *flight[T], download loader[T]) {
	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	defer close(f.done)
	forget := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.flights[key] == f {
			delete(m.flights, key)
		}
	}
	f.value, f.err = download(ctx)
	if f.err != nil {
		forget()
	} else {
		time.AfterFunc(m.ttl, forget)
	}
}
