package eventlog

import (
	"time"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// replayed is the state after some event, and what it took to get there.
type replayed struct {
	memory
	time time.Time
	// snapshotBytes and tailBytes are the sizes of the snapshot, and of the events folded on top.
	snapshotBytes, tailBytes int
}

// replay folds the events after a snapshot, up to and including seq.
func replay(v journal.View, from journal.Snapshot, seq uint64) (replayed, error) {
	m, err := decodeSnapshot(from)
	if err != nil {
		return replayed{}, err
	}
	r := replayed{memory: m, time: from.Time, snapshotBytes: len(from.Body)}
	for entry := range v.Entries(journal.Range{From: from.Seq + 1, To: seq}) {
		event, err := decodeEvent(v.ID, entry)
		if err != nil {
			return replayed{}, err
		}
		r.fold(event)
		r.time = event.Time
		r.tailBytes += storedSize(entry.Body)
	}
	return r, nil
}
