package simulation

import (
	"context"
	"maps"
	"slices"
	"time"

	"ballast.sh/ballast/store"
)

// mostEvents is more than one reconcile ever has to log.
const mostEvents = 500

// eventLog is the log in memory, with the real fold. A crash loses what was not synced.
// Its states are there for the controller alone: no promise reads them.
type eventLog struct {
	now    func() time.Time
	events []store.Event
	// reconciles has, for each event, the number of the reconcile that appended it.
	reconciles []int
	reconcile  int
	// synced is how many events are on disk, and searched how many have been searched for secrets.
	synced, searched int
	states           map[string]store.State
	// dead is set once the operator has crashed, while its last reconcile runs out.
	dead bool
}

func newLog(now func() time.Time) *eventLog {
	l := &eventLog{now: now, states: map[string]store.State{}}
	l.Append(store.Event{Type: store.Gap, Message: "This log is new."})
	l.synced = 1
	return l
}

func (l *eventLog) State(addon string) store.State { return l.states[addon] }
func (l *eventLog) Addons() []string               { return slices.Sorted(maps.Keys(l.states)) }
func (l *eventLog) Suppress(string, int64)         {}

func (l *eventLog) Append(events ...store.Event) {
	if n := len(l.reconciles) - mostEvents; n >= 0 && l.reconciles[n] == l.reconcile {
		panic(brokenPromise("a reconcile keeps logging: " + l.events[n].Message))
	}
	for _, e := range events {
		e.Time = l.now()
		l.events, l.reconciles = append(l.events, e), append(l.reconciles, l.reconcile)
		l.fold(e)
	}
}

func (l *eventLog) fold(e store.Event) {
	switch {
	case e.Type == store.Deleted:
		delete(l.states, e.Addon)
	case e.Addon != "":
		l.states[e.Addon] = l.states[e.Addon].Fold(e)
	}
}

func (l *eventLog) Sync(context.Context) error {
	if !l.dead {
		l.synced = len(l.events)
	}
	return nil
}

// reopen keeps what was synced, and folds that afresh.
func (l *eventLog) reopen() {
	l.events = l.events[:l.synced]
	l.reconciles = l.reconciles[:l.synced]
	l.dead = false
	clear(l.states)
	for _, e := range l.events {
		l.fold(e)
	}
}
