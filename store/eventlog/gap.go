package eventlog

import (
	"os"
	"time"

	"ballast.sh/ballast/store"
)

// unwrittenSuffix names an empty marker file, which says that events did not reach the log. A full disk usually still has room for an
// empty file, so the loss is known after a restart.
const unwrittenSuffix = ".unwritten"

// gap is a Gap event that has not been logged yet.
type gap struct {
	message, cause string
	// lost is false when the file fell behind, and every event reached it in the end.
	lost bool
	// since is when the loss began; zero if that is not known.
	since time.Time
}

// gapOver covers an event that was dropped from memory before it reached the disk.
func gapOver(dropped store.Event) gap {
	since := dropped.Time
	if dropped.Type == store.Gap {
		since = dropped.Memo.Since
	}
	return gap{lost: true, since: since, message: "The log could not be written, and more events came than memory holds."}
}

// deferGap adds to the Gap that is logged once the file takes writes, and keeps the first reason why events were lost. It needs the lock.
func (l *Log) deferGap(next gap) {
	switch deferredGap := l.deferredGap; {
	case deferredGap == nil:
		l.deferredGap = &next
	case !deferredGap.lost && next.lost:
		if next.cause == "" {
			next.cause = deferredGap.cause
		}
		l.deferredGap = &next
	case next.lost && next.since.Before(deferredGap.since):
		deferredGap.since = next.since
	}
}

// flushGap logs the deferred Gap, if there is one. It needs the lock.
func (l *Log) flushGap() {
	if deferredGap := l.deferredGap; deferredGap != nil {
		l.deferredGap = nil
		l.addGap(*deferredGap)
	}
}

// addGap needs the lock.
func (l *Log) addGap(g gap) {
	if !g.lost {
		g.since = l.now()
	}
	l.add(encodeEvent(store.Event{Type: store.Gap, Message: g.message, Cause: g.cause, Memo: store.Memo{Since: g.since}}))
}

func (w *writer) markUnwritten() {
	if !w.marked {
		w.marked = os.WriteFile(w.path+unwrittenSuffix, nil, 0o600) == nil
	}
}

func (w *writer) clearUnwritten() {
	if w.marked {
		_ = os.Remove(w.path + unwrittenSuffix)
		w.marked = false
	}
}
