package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/candidate"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
)

// scratch is what an addon's passes share that is not worth an event: work in hand, and timers.
// Losing it costs a render or restarts a wait, and changes no decision.
type scratch struct {
	uid  types.UID
	head *revision.Revision

	// wish, or wishErr, is for the spec and sources at version, which was first seen at since.
	version string
	since   time.Time
	wish    *candidate.Wish
	wishErr error

	attempt *attempt
	// retry is the last request to retry that was seen. forced lasts until that has made a revision.
	retry  string
	forced bool

	next, current, write streak
	stall                string
	// unreported is when the status first lagged behind work in progress.
	unreported time.Time
	headway    headway
	sickSince  time.Time
	excuses    map[object.ID]excuse
	unlabelled []object.ID
	alarm      clock.Timer
}

func (r *reconciler) scratchOf(addon *v1.Addon) *scratch {
	if known, ok := r.scratch.Load(addon.Name); ok {
		if s, _ := known.(*scratch); s.uid == addon.UID {
			return s
		}
		r.dropScratch(addon.Name)
	}
	s := &scratch{uid: addon.UID}
	r.scratch.Store(addon.Name, s)
	return s
}

func (r *reconciler) dropScratch(name string) {
	if known, ok := r.scratch.LoadAndDelete(name); ok {
		s, _ := known.(*scratch)
		s.abandon()
		s.setAlarm(r.Clock, time.Time{}, nil)
	}
}

func (s *scratch) setAlarm(c clock.WithDelayedExecution, at time.Time, ring func()) {
	if s.alarm != nil {
		s.alarm.Stop()
		s.alarm = nil
	}
	if at.IsZero() {
		return
	}
	if s.alarm = c.AfterFunc(at.Sub(c.Now()), ring); !c.Now().Before(at) {
		ring()
	}
}

const (
	firstRetry     = 100 * time.Millisecond
	longestPassing = 5 * time.Second
	firstLasting   = 2 * time.Second
	longestRetry   = time.Minute
	// doubts is how often a doubtful problem must come, over about a second, to stall an addon.
	doubts = 4
)

// streak is a run of the same problem.
type streak struct {
	message string
	count   int
	// due is when the next try is.
	due time.Time
}

// add counts a problem, unless it has come back before its next try was due. It returns the wait
// for that try, which is zero if there is none to make.
func (s *streak) add(p *problem.Problem) time.Duration {
	if p == nil || p.Message != s.message {
		*s = streak{}
	}
	if p == nil || p.Grade == problem.Final {
		return 0
	}
	if s.message = p.Message; time.Now().Before(s.due) {
		return time.Until(s.due)
	}
	first, longest := firstRetry, longestRetry
	switch p.Grade {
	case problem.Passing:
		longest = longestPassing
	case problem.Lasting:
		first = firstLasting
	}
	delay := wait.Jitter(min(first<<min(s.count, 16), longest), 0.3)
	s.count, s.due = s.count+1, time.Now().Add(delay)
	return delay
}

// stalls reports whether a problem that has been added is reason to give up for now.
func (s *streak) stalls(p *problem.Problem) bool {
	return p != nil && (p.Grade > problem.Doubtful || p.Grade == problem.Doubtful && s.count > doubts)
}
