package rollout

import (
	"hash/crc32"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/throttle"
)

const (
	// ShortRetry and LongRetry are the first and the longest wait after a transient problem.
	ShortRetry = 100 * time.Millisecond
	LongRetry  = 5 * time.Second

	firstPersistentRetry = 2 * time.Second
	longestRetry         = time.Minute
	// repeats is how often a problem must have occurred, over about a second, before it counts as lasting.
	repeats = 4
)

// Backoff spaces out the tries of a step that keeps meeting the same problem.
type Backoff struct {
	reason string
	object v1.ObjectRef
	count  int
	// Due is when to try next. It is zero if there is nothing to try, or no use in trying.
	Due time.Time
}

// After returns the backoff after a try, which may have had no problem. A try that was made early does not count.
// The name spreads different addons' tries apart.
func (b Backoff) After(p *problem.Problem, name string, now time.Time) Backoff {
	switch {
	case p == nil || p.Grade == problem.Terminal:
		return Backoff{}
	case !b.about(p):
		b = Backoff{reason: p.Reason, object: p.Object}
	case now.Before(b.Due):
		return b
	}
	var delay time.Duration
	switch p.Grade {
	case problem.Transient:
		delay = throttle.Backoff(ShortRetry, b.count, LongRetry)
	case problem.Persistent:
		delay = throttle.Backoff(firstPersistentRetry, b.count, longestRetry)
	default:
		delay = throttle.Backoff(ShortRetry, b.count, longestRetry)
	}
	jitter := delay * time.Duration(crc32.ChecksumIEEE([]byte(name))%30) / 100
	b.count++
	b.Due = now.Add(delay + jitter)
	return b
}

func (b Backoff) isDue(now time.Time) bool { return !b.Due.IsZero() && !now.Before(b.Due) }

func (b Backoff) about(p *problem.Problem) bool { return b.reason == p.Reason && b.object == p.Object }

// unanswered reports whether the step has met a transient problem again and again.
func (b Backoff) unanswered() bool { return b.reason == problem.Retrying && b.count >= repeats }

// lasts reports whether a problem is persistent by its grade, or has kept recurring.
func (b Backoff) lasts(p *problem.Problem) bool {
	switch {
	case p == nil:
		return false
	case p.Grade > problem.Doubtful:
		return true
	}
	return b.about(p) && b.count >= repeats
}

// stalls reports whether a problem is reason to give up for now.
func (b Backoff) stalls(p *problem.Problem) bool { return b.lasts(p) && p.Grade != problem.Transient }
