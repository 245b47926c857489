package eventlog

import (
	"errors"
	"maps"
	"slices"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// maxSeq keeps a number in a damaged copy from leaving no room for later ones.
const maxSeq = 1 << 53

var errRestoring = errors.New("the log is being restored from its copy")

// restoration is the part of a copy that the file lacks. These events are written in the background, so that a large copy holds up
// no decision.
type restoration struct {
	parts []part
	// known is how far the file had come, and state is its fold.
	known logEnds
	state memory
	// next is the place in the file for the first of these events.
	next  uint64
	begun bool
}

// Has reports whether an event has been in this log.
func (l *Log) Has(event store.Cursor) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.memory.Logs.has(event) || logEnds{l.id: l.last}.has(event)
}

// readCopy returns the copy if its last event is one that the file has not had, and otherwise nil.
func (w *writer) readCopy(fileHas func(store.Cursor) bool) *Copy {
	if w.options.Restore == nil {
		return nil
	}
	c := w.options.Restore(fileHas)
	if c == nil || len(c.parts) == 0 || fileHas(c.Last()) {
		return nil
	}
	return c
}

// carryOnFrom takes the state from the end of a copy. Nothing has been appended yet. It returns nil if there is no file to restore to.
func (w *writer) carryOnFrom(c *Copy, file memory) (pending *restoration) {
	state := c.stateAt(time.Time{})
	state.Partial = false
	w.mu.Lock()
	defer w.mu.Unlock()
	w.memory = state
	w.deferGapAfter(c)
	if w.file == nil {
		return nil
	}
	return w.makeRoom(c, file)
}

// restoreLate gives its past to a file that has been opened while the log is in use. The state in memory is newer than the copy's, and
// stays. waiting has the events that were queued before the file was opened, as they were numbered then.
func (w *writer) restoreLate(file memory, waiting []queued) error {
	c := w.readCopy(file.Logs.has)
	// What another leader has added is not in the state in memory. It is restored when this operator next opens the log.
	for c != nil && len(c.parts) > 0 && !w.Has(c.Last()) {
		c = &Copy{parts: c.parts[:len(c.parts)-1]}
	}
	if c == nil || len(c.parts) == 0 || file.Logs.has(c.Last()) {
		w.endRestore()
		return nil
	}
	w.mu.Lock()
	// A degraded log is copied from memory, so the copy may have events that are still in the queue.
	for _, next := range slices.Backward(waiting) {
		if c.Has(next.event.Cursor()) {
			w.queue.release(next.number)
			break
		}
	}
	w.deferGapAfter(c)
	pending := w.makeRoom(c, file)
	w.mu.Unlock()
	return w.restore(pending)
}

// makeRoom numbers the queued events, and all later ones, after those that the file is to get from a copy. It needs the lock.
func (w *writer) makeRoom(c *Copy, file memory) *restoration {
	r := &restoration{known: logEnds{w.id: w.openedAt}, state: file.clone()}
	maps.Copy(r.known, file.Logs)
	from := len(c.parts) - 1
	for from > 0 && !r.known.has(c.parts[from-1].Last) {
		from--
	}
	r.parts = slices.Clone(c.parts[from:])
	var count uint64
	for _, p := range r.parts {
		count += uint64(p.Events)
	}
	// The next event is numbered after the copy's last, so that numbers only rise.
	end := max(w.openedAt+count, min(c.Last().Seq, maxSeq))
	r.next = end - count + 1
	w.last = w.queue.renumber(w.id, end)
	return r
}

// deferGapAfter narrows the deferred Gap to the time since the end of a copy. It needs the lock.
func (w *writer) deferGapAfter(c *Copy) {
	next := gap{lost: true, since: c.Last().Time, message: "This log carries on from the copy of history in the API server."}
	if c.WholeUntil.After(next.since) {
		next.since = c.WholeUntil
	}
	if w.deferredGap != nil && w.deferredGap.cause != "" {
		next.message = w.deferredGap.message + " " + next.message
		next.cause = w.deferredGap.cause
	}
	w.deferredGap = &next
}

// restore writes the copy's events to the file. A crash in the middle leaves the rest for the next start.
func (w *writer) restore(r *restoration) (err error) {
	defer w.endRestore()
	for i := 0; i < len(r.parts) && err == nil; i++ {
		err = r.write(w.file, w.id, i)
	}
	w.snapshotNext = true // The file does not lead to the state in memory.
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.deferGap(gap{lost: true, message: "The copy of history could not be written to this log.", cause: err.Error()})
	}
	return err
}

// endRestore lets Sync and queries use the file.
func (w *writer) endRestore() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.restoring = false
	w.report(w.problem)
}

func (r *restoration) write(file *journal.File, id string, index int) (err error) {
	p := r.parts[index]
	r.parts[index] = part{} // Its data can be freed.
	events, state := p.read()
	batch := journal.Batch{ID: id}
	for _, e := range events {
		if !r.known.has(e.Cursor()) {
			r.state.fold(e)
			batch.Entries = append(batch.Entries, encodeRestored(e, r.next))
			r.next++
		}
	}
	if p.gap != "" && p.before.LogID == "" {
		r.state.Partial = true
	}
	if state != nil {
		r.state = *state
	}
	if batch.Entries == nil {
		return nil
	}
	// makeRoom has left a jump in the sequence numbers before the first batch. The check at startup takes a jump after the newest
	// snapshot for damage, so that batch needs a snapshot.
	if !r.begun || state != nil {
		if batch.Snapshot, err = marshal(r.state); err != nil {
			return err
		}
	}
	r.begun = true
	return file.Append(batch)
}
