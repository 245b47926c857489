package historycopy

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// commitLag is how late the copier may hear of an event.
const commitLag = time.Second

var writeBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Steps: math.MaxInt, Cap: time.Minute}

// Options configure a Copier.
type Options struct {
	// MaxBytes caps what the objects take. A negative number turns the copy off.
	MaxBytes int64
	Clock    clock.WithDelayedExecution
	Logger   logr.Logger
	// Failing is told 1 when a write fails, and 0 when one succeeds.
	Failing func(float64)
	// Repaired is called each time that segments which someone else has deleted have been written again.
	Repaired func()
}

// Copier follows the log, and writes the copy. It never blocks the log.
type Copier struct {
	Options

	changed chan struct{}
	writer  *writer
	// deleted is set when someone else deletes a segment, so that the next write lists them again.
	deleted atomic.Bool

	mu       sync.Mutex
	schedule schedule
	// whole is the last watermark. While following is set, its time advances with the clock whenever no event is waiting to be copied.
	whole     watermark
	following *eventlog.Log
}

// NewCopier returns a copier that has yet to be run.
func NewCopier(o Options) *Copier { return &Copier{Options: o, changed: make(chan struct{}, 1)} }

// Find reads the copy's headers and watermark, at the start of a term.
func (c *Copier) Find(ctx context.Context, objects Objects) Found {
	var found Found
	if c.MaxBytes < 0 {
		return found
	}
	err := retryRead(ctx, func(ctx context.Context) (err error) {
		found.LastRan = objects.watermark(ctx).at
		found.headers, err = objects.list(ctx, false, "")
		if apierrors.IsNotFound(err) {
			return nil // Run creates the CRD.
		}
		found.listed = err == nil
		return err
	})
	if err != nil && ctx.Err() == nil {
		c.Logger.Error(err, "Cannot list the copy of history")
	}
	return found
}

// Observe is told of each event once the log has it.
func (c *Copier) Observe(e store.Event) {
	c.reschedule(func(s schedule) schedule { return s.after(e) })
}

func (c *Copier) reschedule(change func(schedule) schedule) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.schedule.due
	c.schedule = change(c.schedule)
	if !c.schedule.due.Equal(was) {
		c.wake()
	}
}

func (c *Copier) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// LeaseLabels says until when the copy is whole, if this operator knows.
func (c *Copier) LeaseLabels() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := c.schedule.due.IsZero() && c.following != nil && c.following.Health().Problem == ""
	if now := c.Clock.Now().Add(-commitLag); idle && now.After(c.whole.at) {
		c.whole.at = now
	}
	if c.whole.last.LogID == "" {
		return nil
	}
	return map[string]string{wholeLabel: c.whole.String()}
}

// Run copies events as they fall due, until ctx ends.
func (c *Copier) Run(ctx context.Context, log *eventlog.Log, objects Objects, found Found) {
	if c.MaxBytes < 0 {
		return
	}
	// At the start of a later term, this term's watermark would overwrite a newer one on the Lease.
	defer c.setWatermark(watermark{}, nil)
	c.writer = &writer{log: log, maxBytes: c.MaxBytes, segments: found.headers, listed: found.listed}
	if !found.listed {
		_ = c.writer.list(ctx, objects) // This creates a missing CRD. The first write tries again.
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	known := slices.Clone(c.writer.segments)
	watching.Go(func() { objects.watchDeletions(ctx, known, c.onDeleted) })
	began := c.Clock.Now()
	if c.writer.isCurrent(ctx) {
		c.setWatermark(watermark{began, c.writer.last()}, log)
	} else {
		c.reschedule(func(s schedule) schedule { return s.by(began.Add(promptDelay)) })
	}
	for backoff := writeBackoff; c.awaitDue(ctx); {
		err := c.write(ctx, log, objects)
		if err == nil || ctx.Err() != nil {
			backoff = writeBackoff
			continue
		}
		if backoff == writeBackoff { // Only the first failure in a row is logged.
			c.Logger.Error(err, "Cannot copy history to the API server; trying again until this works")
		}
		c.Failing(1)
		select {
		case <-ctx.Done():
		case <-c.Clock.After(backoff.Step()):
		}
	}
}

// onDeleted waits as an event would, so that one repair follows the deletion of many segments.
func (c *Copier) onDeleted(name string) {
	if _, own := c.writer.trimmed.LoadAndDelete(name); !own {
		c.deleted.Store(true)
		c.reschedule(func(s schedule) schedule { return s.by(c.Clock.Now().Add(promptDelay)) })
	}
}

// Flush writes at once what is waiting for a write. Call it after Run has returned.
func (c *Copier) Flush(ctx context.Context, log *eventlog.Log, objects Objects) {
	_ = log.Sync(ctx) // A degraded log is copied from memory.
	if c.MaxBytes < 0 || c.due().IsZero() {
		return
	}
	if err := c.write(ctx, log, objects); err != nil {
		c.Logger.Error(err, "The latest events are not in the copy of history")
	}
	c.stopFollowing()
}

func (c *Copier) due() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.schedule.due
}

func (c *Copier) awaitDue(ctx context.Context) bool {
	for ctx.Err() == nil {
		due := c.due()
		stop := func() bool { return false }
		if !due.IsZero() {
			stop = c.Clock.AfterFunc(due.Sub(c.Clock.Now()), c.wake).Stop
		}
		// The timer is set first, since a test's clock may be stepped at any moment.
		if !due.IsZero() && !c.Clock.Now().Before(due) {
			stop()
			return true
		}
		select {
		case <-ctx.Done():
		case <-c.changed:
		}
		stop()
	}
	return false
}

func (c *Copier) write(ctx context.Context, log *eventlog.Log, objects Objects) error {
	began := c.Clock.Now()
	c.stopFollowing()
	c.reschedule(func(s schedule) schedule { return schedule{prompted: s.prompted} })
	if c.deleted.Swap(false) {
		c.writer.listed = false
	}
	if err := c.writer.catchUp(ctx, objects); err != nil {
		c.reschedule(func(s schedule) schedule { return s.by(began) })
		return err
	}
	c.Failing(0)
	if c.writer.lostSegments {
		c.writer.lostSegments = false
		c.Logger.Info("Part of the copy of history was deleted; what the log still has is copied again")
		c.Repaired()
	}
	c.setWatermark(watermark{began, c.writer.last()}, log)
	return nil
}

// setWatermark replaces the watermark. If log is not nil, the watermark's time advances for as long as that log is healthy and idle.
func (c *Copier) setWatermark(mark watermark, log *eventlog.Log) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.whole = mark
	c.following = log
}

// stopFollowing keeps the watermark at the time that it has reached.
func (c *Copier) stopFollowing() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.following = nil
}

// triggerTypes lists the types of event that call for a write.
func triggerTypes() []store.Type {
	return slices.DeleteFunc(store.Types(), func(t store.Type) bool { return schedule{}.after(store.Event{Type: t}).due.IsZero() })
}
