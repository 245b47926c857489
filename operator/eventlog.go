package operator

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/internal/process/historycopy"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// openLog opens the log, with whatever other leaders have added to the copy. It stays open between terms unless they have
// added something. A degraded log stays open even then, because it holds events that are nowhere else.
func (p *process) openLog(ctx context.Context, found historycopy.Found) *eventlog.Log {
	if log := p.log.Load(); log != nil {
		if !found.IsAheadOf(log.Has) || log.Health().Problem != "" {
			return log
		}
	}
	p.closeLog()
	p.log.Store(eventlog.Open(eventlog.Options{
		Dir: p.DataDir, Now: p.Clock.Now, Observe: p.observe,
		Restore: func(has func(store.Cursor) bool) *eventlog.Copy {
			// The log also asks when it finds its file damaged, which may be in a later term.
			return p.copier.ReadIfAhead(context.WithoutCancel(ctx), p.unfencedCopy(), has)
		},
	}))
	return p.log.Load()
}

func (p *process) closeLog() {
	if log := p.log.Load(); log != nil {
		if err := log.Close(); err != nil {
			p.Logger.Error(err, "The latest events may be missing from history")
		}
	}
}

// leadersLog is nil on a standby, whose log is out of date.
func (p *process) leadersLog() *eventlog.Log {
	if !p.leading.Load() {
		return nil
	}
	return p.log.Load()
}

func (p *process) observe(e store.Event) {
	logEvent(p.Logger, e)
	p.metrics.Observe(e)
	p.copier.Observe(e)
	p.notices.Load().Observe(e, func(addon string) string { return p.log.Load().State(addon).UID })
}

// watchLogHealth says when the log becomes degraded, and when it is well again.
func (p *process) watchLogHealth(ctx context.Context) error {
	degraded := false
	wait.UntilWithContext(ctx, func(context.Context) {
		log := p.leadersLog()
		if log == nil {
			return
		}
		problem := log.Health().Problem
		if degraded == (problem != "") {
			return
		}
		degraded = !degraded
		if degraded {
			p.Logger.Error(errors.New(problem), "The event log is degraded; addons are still managed")
		} else {
			p.Logger.Info("The event log is well again")
		}
		p.notices.Load().LogHealth(problem)
	}, time.Second)
	return nil
}
