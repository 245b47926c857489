package eventlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"ballast.sh/ballast/store/eventlog/internal/journal"
	"ballast.sh/ballast/store/eventlog/internal/probe"
)

const (
	// wholeCheckBytes is the largest file that is read in full before it is used.
	wholeCheckBytes = 8 << 20
	checkTimeout    = time.Minute
)

// start takes the state from the file, or from a copy that is ahead of it. With neither, the state begins empty. It returns the
// events that the file has yet to get from the copy, or nil.
func (w *writer) start() (pending *restoration) {
	file, err := w.attach()
	w.memory = file.memory
	if c := w.readCopy(w.Has); c != nil {
		pending = w.carryOnFrom(c, file.memory)
	}
	if pending == nil {
		w.endRestore()
	}
	w.mu.Lock()
	if err == nil {
		w.flushGap()
	} else {
		next := gap{message: "The log cannot be opened, so Ballast carries on from the cluster.", cause: err.Error()}
		if restored := w.deferredGap; restored != nil && !restored.since.IsZero() {
			next.lost = true
			next.since = restored.since
			w.deferredGap = nil
		}
		w.addGap(next)
	}
	w.mu.Unlock()
	w.recordAttempt(err)
	w.report(w.failure)
	return pending
}

// ensureFile replaces a file that is damaged or gone. The state in memory stays as it is.
func (w *writer) ensureFile() error {
	if w.file != nil {
		// If the file has been deleted or replaced, there is nothing to set aside.
		if size, err := w.file.Size(); err == nil {
			damage := w.knownDamage(size)
			if damage == nil {
				return nil
			}
			if err := w.setAside(damage); err != nil {
				return err
			}
		}
		w.detach()
	}
	w.mu.RLock()
	waiting := w.queue.events
	w.mu.RUnlock()
	file, err := w.attach()
	if err != nil {
		return err
	}
	w.mu.Lock()
	w.deferGap(gap{lost: true, since: file.time, message: "The log could not be used for a while."})
	w.mu.Unlock()
	return w.restoreLate(file.memory, waiting)
}

// attach opens the file, or a new one in place of a missing or damaged one, and returns its state.
func (w *writer) attach() (replayed, error) {
	state, err := w.load()
	switch {
	case errors.Is(err, journal.ErrDamaged):
		if err := w.setAside(err); err != nil {
			return replayed{}, err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return state, err
	}
	if err := os.MkdirAll(filepath.Dir(w.path), 0o700); err != nil {
		return replayed{}, err
	}
	if err := journal.Create(w.path, newID()); err != nil {
		return replayed{}, err
	}
	return w.open()
}

func (w *writer) load() (replayed, error) {
	if _, err := os.Stat(w.path); err != nil {
		return replayed{}, err
	}
	ctx, cancel := context.WithTimeout(w.closing, checkTimeout)
	defer cancel()
	err := probe.Check(ctx, w.path, wholeCheckBytes)
	if errors.Is(err, journal.ErrNewer) {
		err = fmt.Errorf("%w. It is left untouched: upgrade Ballast, or move the file away", err)
	}
	if err != nil {
		return replayed{}, err
	}
	return w.open()
}

func (w *writer) open() (replayed, error) {
	file, err := journal.Open(w.path, int(min(w.options.MaxBytes, math.MaxInt32/2)*2))
	if err != nil {
		return replayed{}, err
	}
	var head journal.Head
	var state replayed
	err = file.View(func(v journal.View) (err error) {
		head = v.Head
		state, err = replay(v, v.SnapshotAt(v.Last), v.Last)
		return err
	})
	if err != nil {
		_ = file.Close()
		return replayed{}, err
	}
	w.snapshotBytes = state.snapshotBytes
	w.tailBytes = state.tailBytes
	w.useFile(file, head)
	return state, nil
}

// useFile makes an open file the log's, and defers a Gap if the file is known to lack events.
func (w *writer) useFile(file *journal.File, head journal.Head) {
	size, _ := file.Size()
	w.marked = exists(w.path + unwrittenSuffix)
	w.openedAt = head.Last
	w.mu.Lock()
	defer w.mu.Unlock()
	w.file = file
	w.damage = nil
	w.bytes = size
	w.id = head.ID
	w.lastTime = head.Time
	switch {
	case head.Last == 0:
		w.deferGap(gap{lost: true, message: "This log is new: what happened before is not in it."})
	case head.Incomplete:
		// The log that was backed up has gone on to use the next sequence numbers, so this one needs a new ID.
		w.id = newID()
		const message = "This log was restored from a backup, or stopped while it caught up."
		w.deferGap(gap{lost: true, since: head.Time, message: message})
	case w.marked:
		w.deferGap(gap{lost: true, since: head.Time, message: "The log could not be written for a while."})
	}
	w.last = w.queue.renumber(w.id, head.Last)
	w.restoring = w.options.Restore != nil
	w.report(w.problem)
}

// detach closes the file. A fault can leave one of bbolt's locks held, so it does not wait for ever.
func (w *writer) detach() {
	w.mu.Lock()
	file := w.file
	w.file = nil
	w.mu.Unlock()
	if file == nil {
		return
	}
	done := make(chan error, 1)
	go func() { done <- file.Close() }()
	select {
	case <-done:
	case <-time.After(diskTimeout):
	}
}
