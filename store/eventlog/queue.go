package eventlog

import (
	"slices"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// maxQueueBytes bounds the events that wait for the disk, as the file would hold them.
const maxQueueBytes = 8 << 20

// queued is an event that is folded and not yet committed.
type queued struct {
	event store.Event
	body  []byte
	// number counts from Open. Unlike Seq, it stays the same when the log moves to another file.
	number uint64
}

// storedSize is about what an event takes in the file, with its header and its index key.
func storedSize(body []byte) int { return len(body) + 96 }

func (q queued) entry() journal.Entry {
	e := q.event
	return journal.Entry{Seq: e.Seq, Time: e.Time, Addon: e.Addon, Type: string(e.Type), Body: q.body}
}

// queue holds events in order. An element is never changed in place, so a slice of them can be read
// without the lock.
type queue struct {
	events []queued
	bytes  int
}

// push adds an event, and returns the oldest ones if they had to make room.
func (q *queue) push(next queued) (dropped []queued) {
	q.events = append(q.events, next)
	q.bytes += storedSize(next.body)
	for q.bytes > maxQueueBytes && len(q.events) > 1 {
		dropped = append(dropped, q.pop())
	}
	return dropped
}

func (q *queue) pop() queued {
	oldest := q.events[0]
	q.events = q.events[1:]
	q.bytes -= storedSize(oldest.body)
	return oldest
}

// release forgets the events up to and including a number.
func (q *queue) release(number uint64) {
	for len(q.events) > 0 && q.events[0].number <= number {
		q.pop()
	}
	q.events = append([]queued(nil), q.events...)
}

// renumber moves the events to another log, after its event last, and returns the new last.
func (q *queue) renumber(logID string, last uint64) uint64 {
	q.events = slices.Clone(q.events)
	for i := range q.events {
		last++
		q.events[i].event.LogID = logID
		q.events[i].event.Seq = last
	}
	return last
}
