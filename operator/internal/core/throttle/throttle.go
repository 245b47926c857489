// Package throttle bounds how often Ballast writes to an object that someone keeps changing. It also has the exponential backoff
// that the other packages of core use.
package throttle

import (
	"time"

	"ballast.sh/ballast/store"
)

const (
	// repairs is how often a field is put back before it is left to the rival.
	repairs = 3

	firstTry     = 10 * time.Minute
	longestWait  = 24 * time.Hour
	unhealthyTry = time.Minute

	// At most burst repairs of one object fall in any burstWindow.
	burst       = 20
	burstWindow = time.Minute

	// After promptReports edits in a row, each report of drift waits twice as long as the one before.
	promptReports = 5
	firstReport   = 250 * time.Millisecond
	longestReport = time.Minute

	firstRecreate   = 250 * time.Millisecond
	longestRecreate = time.Minute
	recreateMemory  = 10 * time.Minute
)

// Lost reports whether a field has been repaired so often that Ballast should now leave it to the other manager.
func Lost(fight store.Fight, now time.Time) bool {
	return !fight.Contested && fight.Rounds >= repairs && now.Sub(fight.Last) <= store.FightWindow
}

// NextTry is when a contested field is repaired once more.
func NextTry(fight store.Fight, unhealthy bool) time.Time {
	if unhealthy {
		return fight.Waiting.Add(unhealthyTry)
	}
	return fight.Waiting.Add(Backoff(firstTry, fight.Tries, longestWait))
}

// Over is when a fight ends if there is no further round.
func Over(fight store.Fight) time.Time { return fight.Last.Add(store.FightWindow) }

// NextRepair is the earliest time for another repair of an object.
func NextRepair(record store.Record) time.Time {
	if len(record.Repairs) < burst {
		return time.Time{}
	}
	return record.Repairs[len(record.Repairs)-burst].Add(burstWindow)
}

// NextReport is the earliest time to look at another edit that would only be reported.
func NextReport(record store.Record) time.Time {
	if record.Reports < promptReports {
		return time.Time{}
	}
	return record.ReportedAt.Add(Backoff(firstReport, record.Reports-promptReports, longestReport))
}

// ReportsInARow counts the reports so far, unless there has been a long pause since the last.
func ReportsInARow(record store.Record, now time.Time) int {
	if now.Sub(record.ReportedAt) > 2*longestReport {
		return 0
	}
	return record.Reports
}

// NextRecreate is the earliest time to make a deleted object again.
func NextRecreate(record store.Record) time.Time {
	if len(record.Recreated) == 0 {
		return time.Time{}
	}
	last := record.Recreated[len(record.Recreated)-1]
	recent := 0
	for _, at := range record.Recreated {
		if last.Sub(at) < recreateMemory {
			recent++
		}
	}
	return last.Add(Backoff(firstRecreate, recent-1, longestRecreate))
}

// Backoff returns the first delay, doubled for each step, and at most limit. Unlike wait.Backoff it keeps no state,
// so the count of steps can come from the log.
func Backoff(first time.Duration, steps int, limit time.Duration) time.Duration {
	const maxSteps = 16 // More could overflow.
	return min(first<<min(steps, maxSteps), limit)
}
