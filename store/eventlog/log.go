// Package eventlog keeps every event, in order, in one bbolt file. It also serves that log over HTTP, and packs it into segments for a copy.
package eventlog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

const (
	fileName        = "events.db"
	defaultMaxAge   = 90 * 24 * time.Hour
	defaultMaxBytes = 512 << 20
	// diskTimeout bounds every wait for the disk.
	diskTimeout = 5 * time.Second
)

var (
	errClosed = errors.New("the log is closed")
	errSlow   = fmt.Errorf("the disk has not answered for %s", diskTimeout)
)

// Options configure a Log.
type Options struct {
	// Dir holds the log, events.db. It is made if it is missing.
	Dir string
	// Now is the clock; nil means time.Now.
	Now func() time.Time
	// Observe, if set, is given each event, in order, after its commit or its failure. It must not call Sync.
	Observe func(store.Event)
	// MaxBytes bounds the file: its oldest events are folded into a snapshot. Zero means 512 MiB.
	MaxBytes int64
	// Restore, if set, is called each time that a file is opened: at the start, and in place of one that is lost or damaged. It may
	// return a copy of the log, whose newer events are then taken over. has reports whether the file has had an event.
	Restore func(has func(store.Cursor) bool) *Copy
	// maxAge bounds the file by the age of its events, as MaxBytes does by size. Zero means 90 days.
	maxAge time.Duration
}

// Health says how the log is doing.
type Health struct {
	// Problem says why events are only in memory. It is empty when all is well.
	Problem string
	// Bytes is the file's size.
	Bytes int64
	// Suppressed counts the no-op passes since Open.
	Suppressed int64
}

// Log is the event log and its fold. Its methods are safe for concurrent use.
type Log struct {
	options Options
	path    string
	// dirty wakes the writer after batchDelay, and urgent at once. When closing is cancelled, the writer finishes and closes closed.
	dirty, urgent chan struct{}
	closing       context.Context
	stop          context.CancelFunc
	closed        chan struct{}

	mu     sync.RWMutex
	memory memory
	id     string
	// last and lastTime are the newest event's.
	last     uint64
	lastTime time.Time
	// lastGap is set while the newest event is a Gap that this process logged.
	lastGap bool
	queue   queue
	passes  passes
	// file is nil while there is none to use. damage is what a reader found wrong with it.
	file    *journal.File
	damage  error
	bytes   int64
	problem error
	// deferredGap is a Gap to log once the file takes writes.
	deferredGap *gap
	// restoring is set from when a file is opened until it has the events of the copy.
	restoring bool
	// appended and settled count events: all of them, and those that were committed or failed.
	appended, settled uint64
	// progress is closed and replaced whenever settled, problem or restoring changes.
	progress chan struct{}
}

// Open opens or creates the log in options.Dir. It never fails: while the file cannot be used,
// the log works from memory, says so in Health, and keeps trying.
func Open(options Options) *Log {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.maxAge = cmp.Or(options.maxAge, defaultMaxAge)
	options.MaxBytes = cmp.Or(max(options.MaxBytes, 0), defaultMaxBytes)
	l := &Log{
		options: options, path: filepath.Join(options.Dir, fileName), id: newID(),
		dirty: make(chan struct{}, 1), urgent: make(chan struct{}, 1),
		closed: make(chan struct{}), progress: make(chan struct{}),
	}
	l.closing, l.stop = context.WithCancel(context.Background())
	w := &writer{Log: l}
	pending := w.start()
	go w.run(pending)
	return l
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

func (l *Log) now() time.Time { return l.options.Now().UTC() }

// BeginAfter records that an operator has begun to lead. A term that is neither the last one nor the next means that another leader
// came between, and wrote to another log. Without election it is 0. ran is a time at which the operator before still ran, or zero.
func (l *Log) BeginAfter(term int64, ran time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.memory.Term; term != last && term != last+1 && !l.lastGap {
		l.addGap(gap{
			lost: true, since: l.lastTime,
			message: "Another operator may have led meanwhile, with a log of its own.",
			cause:   fmt.Sprintf("this log knows term %d, and this is term %d", last, term),
		})
	}
	if !ran.IsZero() && l.lastTime.After(ran) {
		ran = l.lastTime
	}
	l.add(encodeEvent(store.Event{Type: store.Started, Message: "The operator started.", Memo: store.Memo{Term: term, Since: ran}}))
}

// Append stamps events and folds them at once. They are committed soon after; it never waits for the disk.
func (l *Log) Append(events ...store.Event) {
	batch := make([]queued, len(events))
	for i, event := range events {
		batch[i].event, batch[i].body = encodeEvent(event)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, next := range batch {
		l.add(next.event, next.body)
	}
}

// add needs the lock.
func (l *Log) add(e store.Event, body []byte) {
	l.last++
	l.lastTime = l.now()
	l.lastGap = e.Type == store.Gap
	e.LogID = l.id
	e.Seq = l.last
	e.Time = l.lastTime
	l.memory.fold(e)
	l.appended++
	for _, lost := range l.queue.push(queued{event: e, body: body, number: l.appended}) {
		l.deferGap(gapOver(lost.event))
	}
	wake(l.dirty)
}

func wake(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Sync waits until every event appended so far is on the disk. Callers that wait together share
// one commit. It gives up after a few seconds, and at once while the log is degraded or being restored.
func (l *Log) Sync(ctx context.Context) error {
	l.mu.RLock()
	target := l.appended
	l.mu.RUnlock()
	timeout := time.NewTimer(diskTimeout)
	defer timeout.Stop()
	for {
		l.mu.RLock()
		done := l.settled >= target
		problem := l.problem
		progress := l.progress
		restoring := l.restoring
		l.mu.RUnlock()
		if restoring {
			return errRestoring
		}
		if done || problem != nil {
			return problem
		}
		wake(l.urgent)
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout.C:
			l.degrade(target)
		}
	}
}

// degrade marks the log as degraded, so that a hung disk delays only one Sync and not each of them.
func (l *Log) degrade(target uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.settled < target && l.problem == nil {
		l.report(errSlow)
	}
}

// report needs the lock.
func (l *Log) report(problem error) {
	l.problem = problem
	close(l.progress)
	l.progress = make(chan struct{})
}

// State returns what the log remembers of an addon.
func (l *Log) State(addon string) store.State {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.memory.Addons[addon]
}

// Addons returns, sorted, the names of the addons that have a state.
func (l *Log) Addons() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Sorted(maps.Keys(l.memory.Addons))
}

// Health says how the log is doing.
func (l *Log) Health() Health {
	l.mu.RLock()
	defer l.mu.RUnlock()
	health := Health{Bytes: l.bytes, Suppressed: l.passes.total}
	if l.problem != nil {
		health.Problem = l.problem.Error()
	}
	return health
}

// Close commits what is left and unlocks the file. Its error says why events did not reach the disk.
func (l *Log) Close() error {
	l.flushPasses(0)
	l.stop()
	select {
	case <-l.closed:
	case <-time.After(3 * diskTimeout):
		return fmt.Errorf("closing %s: %w", l.path, errSlow)
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	if errors.Is(l.problem, errClosed) {
		return nil
	}
	return l.problem
}
