package store

import "time"

// gap is a Gap event to be.
type gap struct {
	message, cause string
	// lost is false when the file fell behind, and every event reached it in the end.
	lost bool
	// since is when the loss began; zero if that is not known.
	since time.Time
}

// gapOver covers an event that was dropped from memory before it reached the disk.
func gapOver(dropped Event) gap {
	g := gap{lost: true, since: dropped.Time, message: "The log could not be written, and more events came than memory holds."}
	if dropped.Type == Gap {
		g.since = dropped.Memo.Since
	}
	return g
}

// owe widens the Gap that is owed, and keeps the first word on why events were lost. It needs the lock.
func (l *Log) owe(next gap) {
	switch owed := l.owed; {
	case owed == nil:
		l.owed = &next
	case !owed.lost && next.lost:
		if next.cause == "" {
			next.cause = owed.cause
		}
		l.owed = &next
	case next.lost && next.since.Before(owed.since):
		owed.since = next.since
	}
}

// addGap needs the lock.
func (l *Log) addGap(g gap) {
	if !g.lost {
		g.since = l.now()
	}
	l.add(encodeEvent(Event{Type: Gap, Message: g.message, Cause: g.cause, Memo: Memo{Since: g.since}}))
}
