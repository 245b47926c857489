package controller

import (
	"context"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store/progress"
)

// scope is the addon that a command is about, as it is just now, and the means to read and write for it.
type scope struct {
	addon *v1.Addon
	// head is the newest revision, or nil.
	head  *rollout.Revision
	state progress.State
	now   time.Time

	session   *apply.Session
	revisions *revision.Store
	alarm     *alarm
}

// pollIn has the addon reconciled again after a delay, for something that no watch will tell of.
func (s scope) pollIn(delay time.Duration) { s.alarm.set(s.now.Add(delay)) }

// waitAndPoll is the obstacle of a command that waits for such a thing.
func (s scope) waitAndPoll(wait rollout.Wait, delay time.Duration) rollout.Obstacle {
	s.pollIn(delay)
	return rollout.Obstacle{Wait: wait}
}

// revision returns nil for one that is lost.
func (s scope) revision(number int64) *rollout.Revision {
	if number == s.head.Number {
		return s.head
	}
	rev, _ := s.revisions.Get(s.addon.Name, number)
	return rev
}

// isGone is false if that is not known.
func (s scope) isGone(ctx context.Context, id object.ID) bool {
	live, err := s.session.Find(ctx, id, true)
	return live == nil && err == nil
}

// saveCheckpoint must have succeeded before a finished Job goes. Otherwise an Addon that is made again would run the Job again.
func (s scope) saveCheckpoint(ctx context.Context) error {
	return s.revisions.SaveCheckpoint(ctx, s.addon.Name, &s.addon.Status)
}

// alarm is when the addon is next to be reconciled, if no watch asks for that sooner.
type alarm struct{ at time.Time }

// set brings the alarm forward to a time, unless that is zero.
func (a *alarm) set(at time.Time) { a.at = rollout.Earliest(a.at, at) }

// failure is the obstacle of a command that only succeeds or fails.
func failure(err error) rollout.Obstacle {
	if err == nil {
		return rollout.Obstacle{}
	}
	return rollout.Obstacle{Problem: problem.Of(err)}
}
