package eventlog

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ballast.sh/ballast/store"
)

// suppressEvery is how long no-op passes are counted before one event stands for them.
const suppressEvery = 5 * time.Minute

// passes counts no-op passes: by addon until they are logged, and in total.
type passes struct {
	open  map[string]tally
	total int64
}

type tally struct {
	count, revision int64
	first           time.Time
}

// Suppress counts a pass that found nothing to do.
func (l *Log) Suppress(addon string, revision int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	t, found := l.passes.open[addon]
	if !found {
		t.first = now
	}
	if l.passes.open == nil {
		l.passes.open = map[string]tally{}
	}
	l.passes.open[addon] = tally{count: t.count + 1, revision: revision, first: t.first}
	l.passes.total++
	if now.Sub(t.first) >= suppressEvery {
		l.logPasses(addon)
	}
}

// flushPasses logs the counts that are at least this old.
func (l *Log) flushPasses(age time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	for _, addon := range slices.Sorted(maps.Keys(l.passes.open)) {
		if now.Sub(l.passes.open[addon].first).Abs() >= age {
			l.logPasses(addon)
		}
	}
}

// flushFor logs one addon's count, or with no name every count.
func (l *Log) flushFor(addon string) {
	if addon == "" {
		l.flushPasses(0)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.logPasses(addon)
}

// logPasses needs the lock.
func (l *Log) logPasses(addon string) {
	t, found := l.passes.open[addon]
	if !found {
		return
	}
	delete(l.passes.open, addon)
	message := fmt.Sprintf("%d passes found nothing to change.", t.count)
	if t.count == 1 {
		message = "1 pass found nothing to change."
	}
	l.add(encodeEvent(store.Event{
		Addon: addon, Type: store.Suppressed, Revision: t.revision, Message: message, Memo: store.Memo{Passes: t.count},
	}))
}
