package eventlog

import (
	"errors"
	"fmt"
	"time"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

const (
	// batchDelay is how long the writer collects events before a commit, when no caller is waiting.
	batchDelay = 20 * time.Millisecond
	// tick paces the work that no event triggers: retries, logging counts of no-op passes, retention by age, and releasing the
	// file's pages. It is real time, because a disk recovers whether or not the injected clock moves.
	tick     = time.Second
	maxRetry = 10 * time.Second
	// minTailBytes of events, or more if the state is large, lie between snapshots.
	minTailBytes = 1 << 20
)

// writer is the one goroutine that changes the file. Its own fields need no lock.
type writer struct {
	*Log
	snapshotBytes, tailBytes int
	// failure is the last attempt's error. The next comes at retryAt, a backoff later.
	failure error
	retryAt time.Time
	backoff time.Duration
	// retainAt holds retention back after it has failed.
	retainAt time.Time
	// observed is the number of the last event that was given to Observe.
	observed uint64
	// marked is set while the marker file of unwrittenSuffix may exist.
	marked bool
	// openedAt is the number of the last event that the file had when it was opened.
	openedAt uint64
	// snapshotNext asks for a snapshot with the next commit.
	snapshotNext bool
}

func (w *writer) run(pending *restoration) {
	defer close(w.closed)
	if pending != nil {
		w.recordAttempt(w.restore(pending))
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for w.closing.Err() == nil {
		select {
		case <-w.dirty:
			select {
			case <-w.urgent:
			case <-time.After(batchDelay):
			}
		case <-w.urgent:
		case <-ticker.C:
			w.flushPasses(suppressEvery)
			if w.file != nil && w.failure == nil {
				w.file.ReleasePages()
			}
		case <-w.closing.Done():
		}
		w.step()
	}
	w.finish()
}

// step commits the queue if it can. Whether or not that works, it wakes the callers of Sync.
func (w *writer) step() {
	if w.failure == nil || time.Now().After(w.retryAt) {
		w.recordAttempt(w.write())
	}
	if w.failure == nil {
		w.recordAttempt(w.retain())
	}
	if w.failure != nil {
		w.mu.RLock()
		events := w.queue.events
		w.mu.RUnlock()
		w.settle(events, w.failure)
	}
}

func (w *writer) finish() {
	if w.file != nil {
		w.retryAt = time.Time{}
	}
	w.step()
	w.detach()
	if w.failure == nil {
		w.settle(nil, errClosed)
	}
}

// recordAttempt keeps an attempt's outcome, and sets the time of the next.
func (w *writer) recordAttempt(err error) {
	if err == nil {
		w.failure = nil
		w.backoff = 0
		return
	}
	if w.closing.Err() != nil && w.file == nil && w.failure != nil {
		return // Close cut this attempt short, and the last one knows the real cause
	}
	if errors.Is(err, journal.ErrDamaged) && w.file != nil {
		w.reportDamage(w.file, err)
	}
	w.failure = fmt.Errorf("%s cannot be written, so events are kept only in memory: %w", w.path, err)
	w.retryAt = time.Now().Add(w.backoff)
	w.backoff = min(max(2*w.backoff, tick), maxRetry)
	w.mu.Lock()
	w.deferGap(gap{
		message: "The log could not be written for a while. Its events waited in memory, and none is lost.",
		cause:   err.Error(),
	})
	w.mu.Unlock()
	if !errors.Is(err, journal.ErrNewer) && !errors.Is(err, journal.ErrLocked) {
		w.markUnwritten()
	}
}

func (w *writer) write() error {
	if err := w.ensureFile(); err != nil {
		return err
	}
	for {
		gapDeferred, err := w.commit()
		if err != nil || !gapDeferred {
			return err
		}
	}
}

// commit writes all that is queued. While a Gap is deferred, replaying the file would not give the state in memory, so the commit
// includes a snapshot. The Gap is logged only once that has worked, since one for each attempt would fill the queue.
func (w *writer) commit() (gapDeferred bool, err error) {
	w.mu.RLock()
	events := w.queue.events
	bytes := w.queue.bytes
	failed := w.problem != nil
	batch := journal.Batch{ID: w.id, Incomplete: w.deferredGap != nil}
	var state *memory
	due := len(events) > 0 && w.snapshotDue(bytes)
	if batch.Incomplete || due {
		state = new(w.memory.clone())
	}
	w.mu.RUnlock()
	if len(events) == 0 && state == nil {
		if failed {
			w.settle(nil, nil)
		}
		return false, nil
	}
	if err := w.appendBatch(batch, events, bytes, state); err != nil {
		return false, err
	}
	w.committed(events, batch.Incomplete)
	if batch.Incomplete {
		w.settle(events, w.failure)
	} else {
		w.clearUnwritten()
		w.settle(events, nil)
	}
	return batch.Incomplete, nil
}

// snapshotDue keeps a start's replay in proportion to the state, and snapshots to a fifth of the file.
func (w *writer) snapshotDue(queuedBytes int) bool {
	return w.snapshotNext || w.tailBytes+queuedBytes >= max(4*w.snapshotBytes, int(min(minTailBytes, w.options.MaxBytes/16)))
}

func (w *writer) appendBatch(batch journal.Batch, events []queued, bytes int, state *memory) (err error) {
	for _, next := range events {
		batch.Entries = append(batch.Entries, next.entry())
	}
	if state != nil {
		if batch.Snapshot, err = state.snapshot(w.snapshotBytes); err != nil {
			return err
		}
	}
	if err := w.file.Append(batch); err != nil {
		return err
	}
	w.tailBytes += bytes
	if state != nil {
		w.snapshotBytes = len(batch.Snapshot)
		w.tailBytes = 0
		w.snapshotNext = false
	}
	return nil
}

// committed releases a batch, and logs the deferred Gap unless still more was dropped meanwhile.
func (w *writer) committed(events []queued, gapDeferred bool) {
	size, _ := w.file.Size()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.bytes = size
	whole := true
	if len(events) > 0 {
		last := events[len(events)-1].number
		w.queue.release(last)
		whole = len(w.queue.events) == 0 || w.queue.events[0].number == last+1
	}
	if gapDeferred && whole {
		w.flushGap()
	}
}

// settle gives events to Observe, and then lets Sync return.
func (w *writer) settle(events []queued, problem error) {
	for _, next := range events {
		if next.number > w.observed && w.options.Observe != nil {
			w.options.Observe(next.event)
		}
		w.observed = max(w.observed, next.number)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled = w.observed
	w.report(problem)
}
