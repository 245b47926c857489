// Package observe logs what happens to an addon's objects that Ballast does nothing about: pods that stop being ready, fields that
// others add, and fights between others. The first two are coalesced, so that neither a flapping pod nor a busy controller floods the log.
package observe

import (
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/throttle"
	"ballast.sh/ballast/store"
)

// Observer follows one object. It holds only timers and a cache: the log has what was last said.
type Observer struct {
	// seen is the last version of the object that left nothing to log, and revision is the one that it was compared with.
	seen     *object.Live
	revision int64
	// lowest is the fewest ready pods since the last event, if pods have been lost since then.
	lowest  *int64
	pods    backoff
	editors map[string]*backoff
	fights  fightWatcher
}

// Facts is what is known of the object.
type Facts struct {
	Now      time.Time
	Live     *object.Live
	Manifest object.Manifest
	// Revision is the manifest's. It is 0 while that is being applied, when others' fields cannot be told from those that it drops.
	Revision int64
	// Adopted is when that revision took over the objects, if it did.
	Adopted time.Time
	// Ignored are the paths that spec.ignore has for the object.
	Ignored []field.Path
	Mask    mask.Masker
	Log     store.State
}

// Observe returns the events to log, and when to look again if more may be due.
func (o *Observer) Observe(f Facts) ([]store.Event, time.Time) {
	changes, heldUntil := o.findChanges(f)
	fights, over := o.fights.look(f)
	return append(changes, fights...), rollout.Earliest(heldUntil, over)
}

func (o *Observer) findChanges(f Facts) (events []store.Event, wake time.Time) {
	if o.seen == f.Live && o.revision == f.Revision {
		return nil, time.Time{}
	}
	logged := f.Log.Observation(store.Object(f.Live.ObjectRef))
	for _, observe := range []func(Facts, store.Observation) (*store.Event, time.Time){o.countPods, o.findAdditions} {
		event, due := observe(f, logged)
		if event != nil {
			event.Object = logged.Object
			logged = *event.Memo.Observation
			events = append(events, *event)
		}
		wake = rollout.Earliest(wake, due)
	}
	if wake.IsZero() {
		o.seen = f.Live
		o.revision = f.Revision
	}
	return events, wake
}

// backoff lets a few events through at once. After that, each waits twice as long as the one before, until there is a long pause.
type backoff struct {
	count int
	last  time.Time
}

const (
	promptEvents = 4
	firstDelay   = time.Second
)

func (b *backoff) delay(longest time.Duration) time.Duration {
	if b.count < promptEvents {
		return 0
	}
	return throttle.Backoff(firstDelay, b.count-promptEvents, longest)
}

// take counts an event and returns zero, or else returns when there may be one.
func (b *backoff) take(now time.Time, longest time.Duration) (due time.Time) {
	due = b.last.Add(b.delay(longest))
	if now.Before(due) {
		return due
	}
	if now.Sub(b.last) > 2*max(b.delay(longest), time.Minute) {
		b.count = 0
	}
	b.count++
	b.last = now
	return time.Time{}
}
