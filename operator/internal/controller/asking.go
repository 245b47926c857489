package controller

import (
	"context"
	"maps"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// askings are the rows of tries at an addon's probes.
type askings struct {
	rows map[askingKey]*asking
	// active is set if this reconcile has begun a try, or taken an answer.
	active bool
}

type askingKey struct {
	name, digest string
	target       v1.CheckTarget
	round        rollout.Round
}

// asking is a row of tries at one probe. Whatever can hang is done off the workers, so that it delays no repair.
type asking struct {
	answer check.Answer
	// coming and cancel are set while a try is under way.
	coming chan check.Answer
	cancel context.CancelFunc
	// wanted is set if this reconcile has asked for the answer. Otherwise the row ends with it.
	wanted bool
}

func newAskings() askings {
	return askings{rows: map[askingKey]*asking{}}
}

// row returns the row that a command is about, with the answer of a try that has ended.
func (all *askings) row(c rollout.Ask, now time.Time) *asking {
	key := askingKey{name: c.Probe.Name, digest: c.Probe.Digest, target: c.Probe.Target, round: c.Round}
	if all.rows[key] == nil {
		all.rows[key] = &asking{answer: check.Answer{Since: now}}
	}
	row := all.rows[key]
	row.wanted = true
	select {
	case answer := <-row.coming:
		row.coming = nil
		all.take(row, answer, now)
	default:
	}
	return row
}

func (all *askings) take(row *asking, answer check.Answer, now time.Time) {
	all.active = true
	row.answer = answer.After(row.answer, now)
}

// endReconcile ends the rows that the reconcile did not ask for, and reports whether it began a try or took an answer.
func (all *askings) endReconcile() (active bool) {
	maps.DeleteFunc(all.rows, func(_ askingKey, row *asking) bool {
		if !row.wanted && row.coming != nil {
			row.cancel()
		}
		return !row.wanted
	})
	for _, row := range all.rows {
		row.wanted = false
	}
	active = all.active
	all.active = false
	return active
}

// nextTry returns when the next try is due, if there is to be one and none is under way.
func (a *asking) nextTry(c rollout.Ask) (due time.Time, again bool) {
	interval := c.IfNot
	switch {
	case a.answer.Outcome == check.Pending, a.answer.InDoubt():
		interval = time.Second
	case a.answer.Outcome == check.Right:
		interval = c.IfRight
	}
	return a.answer.At.Add(interval), interval > 0 && a.coming == nil
}

// hasEnded reports whether a row that is asked only until its first verdict has that.
func (a *asking) hasEnded(c rollout.Ask) bool {
	switch {
	case c.Until == 0, a.answer.Outcome == check.Pending:
		return false
	case a.answer.Outcome == check.Right, a.answer.Outcome == check.CannotAsk:
		return true
	}
	return a.answer.At.Sub(a.answer.Since) >= c.Until
}
