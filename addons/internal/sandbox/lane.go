package sandbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"ballast.sh/ballast/addons/internal/fault"
)

// giveUp ends a child that uses no CPU and never finishes, such as one that was stopped by a signal.
const giveUp = 5 * time.Minute

// work is a job, and what the parent needs to see it through.
type work struct {
	job   job
	input []byte
	// task answers a render's lookups.
	task Task
	// what and reason go into the errors that are not the job's own.
	what, reason string
}

// lane runs jobs in the order in which they came, each in a child that it keeps for the next.
type lane struct {
	budget Budget
	idle   time.Duration

	mu sync.Mutex
	// turn has room for each job that may run at once.
	turn   chan struct{}
	warm   []*process
	expiry *time.Timer
}

// run also reports whether a larger budget could help.
func (l *lane) run(ctx context.Context, w work) (reply toParent, overspent bool, err error) {
	l.mu.Lock()
	turn := l.turn
	l.mu.Unlock()
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return toParent{}, false, w.interrupted(ctx)
	}
	defer func() { <-turn }()
	ctx, cancel := context.WithTimeout(ctx, giveUp)
	defer cancel()
	w.job.Budget = l.budget
	return l.try(ctx, w)
}

func (l *lane) try(ctx context.Context, w work) (reply toParent, overspent bool, err error) {
	child, wasWarm, err := l.take()
	if err != nil {
		return toParent{}, false, fault.Temporary(w.reason, "starting a process for %s: %w", w.what, err)
	}
	reply, err = child.run(ctx, w)
	if err == nil {
		l.keep(child)
		return reply, false, nil
	}
	child.stop()
	if ctx.Err() != nil {
		return toParent{}, false, w.interrupted(ctx)
	}
	if errors.Is(err, errSlowLookups) {
		return toParent{}, true, fault.Temporary(w.reason, "the chart's lookups took more than %v", l.budget.Lookups)
	}
	death := child.autopsy(w)
	if death.Temporary && wasWarm {
		return l.try(ctx, w) // it may have been killed while it was idle
	}
	return toParent{}, death.Reason == fault.LimitExceeded, death
}

func (w work) interrupted(ctx context.Context) error {
	return fault.Temporary(w.reason, "%s was interrupted: %w", w.what, ctx.Err())
}

func (l *lane) take() (child *process, wasWarm bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.warm) == 0 {
		child, err = start()
		return child, false, err
	}
	l.expiry.Stop()
	child = l.warm[0]
	l.warm = l.warm[1:]
	return child, true, nil
}

func (l *lane) keep(child *process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.warm) > 0 {
		l.expiry.Stop()
	}
	l.warm = append(l.warm, child)
	l.expiry = time.AfterFunc(l.idle, l.retire)
}

func (l *lane) retire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, child := range l.warm {
		l.expiry.Stop()
		child.stop()
	}
	l.warm = nil
}
