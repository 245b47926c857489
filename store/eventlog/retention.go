package eventlog

import (
	"errors"
	"time"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// retain folds the oldest events into the base snapshot if the log is too large or too old. It takes
// one short step and comes back for the next, so that no event waits long for its commit.
func (w *writer) retain() error {
	if w.closing.Err() != nil || time.Now().Before(w.retainAt) {
		return nil
	}
	select {
	case <-w.file.Walked():
	default:
		return nil // commits must not wait for it
	}
	var base journal.Snapshot
	err := w.file.ViewAll(w.closing, func(v journal.View) (err error) {
		// The last quarter is for the pages that each commit copies, and for growth between two steps.
		full := v.Used() > w.options.MaxBytes/4*3
		if seq := trimPoint(v, full, w.now(), w.options.maxAge); seq > v.Base {
			base, err = snapshotAt(v, seq)
		}
		return err
	})
	if err == nil && base.Seq > 0 {
		err = w.file.Trim(base)
		wake(w.dirty)
	}
	if err == nil || errors.Is(err, journal.ErrDamaged) {
		return err
	}
	// No event is lost by this. If the disk is at fault, the next commit says so.
	w.retainAt = time.Now().Add(maxRetry)
	return nil
}

// trimPoint returns the last event that one step removes: never more than up to the next snapshot.
func trimPoint(v journal.View, full bool, now time.Time, maxAge time.Duration) uint64 {
	next, found := v.SnapshotAfter(v.Base)
	if full && found {
		return next
	}
	if !found {
		next = v.Last
	}
	// Wait until the oldest event is a little past maxAge, so that one step removes many events.
	cutoff := now.Add(-maxAge).Add(-maxAge / 32)
	last := v.Base
	for entry := range v.Entries(journal.Range{From: v.Base + 1, To: next}) {
		if !entry.Time.Before(cutoff) {
			break
		}
		cutoff = now.Add(-maxAge)
		last = entry.Seq
	}
	return last
}

func snapshotAt(v journal.View, seq uint64) (journal.Snapshot, error) {
	snapshot := v.SnapshotAt(seq)
	if snapshot.Seq == seq {
		return snapshot, nil
	}
	state, err := replay(v, snapshot, seq)
	if err != nil {
		return journal.Snapshot{}, err
	}
	data, err := marshal(state.memory)
	return journal.Snapshot{Seq: seq, Time: state.time, Body: data}, err
}
