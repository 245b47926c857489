package simulation

import "time"

// How long the manual lets the operator take to see what pods do.
const (
	// writeStatus is how long the status may lag behind a rollout.
	writeStatus = time.Second
	// noticeRecovery is the wait before a failing check is asked again, and the right answers that must follow, with some seconds to spare.
	noticeRecovery = 20 * time.Second
	// forgetWrongAnswers is how long the answers of a check that is often wrong count against it.
	forgetWrongAnswers = time.Minute
	// noticeFailure is how often the chart's check repeats, or a rollout's timeout, and then the answers that it takes to fail.
	noticeFailure = timeout + noticeRecovery
)

// sighting says since when the operator has had the same pods before it, under the same revision.
type sighting struct {
	circumstances

	since, erraticAt time.Time
}

type circumstances struct {
	behaviour          string
	revision           int64
	operator           *watches
	unreachable, flaky bool
}

func (a *addon) lookAtPods() {
	now := circumstances{
		behaviour: a.behaviour(a.liveImage()), revision: a.status().Revision, operator: a.watches, unreachable: a.podsUnreachable, flaky: a.flaky,
	}
	if is(a.seen.behaviour, erratic) {
		a.seen.erraticAt = a.clock.Now()
	}
	if now != a.seen.circumstances {
		a.seen.circumstances = now
		a.seen.since = a.clock.Now()
	}
}

// wantWithin fails with a complaint that outlasts the operator's time to notice. A change that comes at the very end of a wait, as
// when a window opens, gets the rest of that time.
func (a *addon) wantWithin(delay time.Duration, complaint func() string) {
	for complaint() != "" {
		a.lookAtPods()
		if a.clock.Since(a.seen.since) >= delay {
			a.failf("%s", complaint())
		}
		a.wait(time.Second)
	}
}
