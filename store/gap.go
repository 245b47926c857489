package store

import (
	"os"
	"time"
)

// unwrittenSuffix names an empty file which says that events did not reach the log. A full disk
// usually still has room for a name, and so the loss is known after a restart.
const unwrittenSuffix = ".unwritten"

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
	since := dropped.Time
	if dropped.Type == Gap {
		since = dropped.Memo.Since
	}
	return gap{lost: true, since: since, message: "The log could not be written, and more events came than memory holds."}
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

// pay logs the Gap that is owed, if one is. It needs the lock.
func (l *Log) pay() {
	if owed := l.owed; owed != nil {
		l.owed = nil
		l.addGap(*owed)
	}
}

// addGap needs the lock.
func (l *Log) addGap(g gap) {
	if !g.lost {
		g.since = l.now()
	}
	l.add(encodeEvent(Event{Type: Gap, Message: g.message, Cause: g.cause, Memo: Memo{Since: g.since}}))
}

func (w *writer) mark() {
	if !w.marked {
		w.marked = os.WriteFile(w.path+unwrittenSuffix, nil, 0o600) == nil
	}
}

func (w *writer) unmark() {
	if w.marked {
		_ = os.Remove(w.path + unwrittenSuffix)
		w.marked = false
	}
}
