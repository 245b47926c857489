package observe

import (
	"fmt"
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// contestingReversals is three round trips between two other writers.
const contestingReversals = 5

// fightWatcher turns an object's tally into the beginnings and ends of fights between others.
type fightWatcher struct {
	// uid is the object's, and since is when its tally began. Nothing is known of the time before, so no fight ends within an hour of it.
	uid   string
	since time.Time
	// tally and ignored are as they were at the last look.
	tally   fight.Tally
	ignored []field.Path
}

func (w *fightWatcher) look(f Facts) (events []store.Event, wake time.Time) {
	if w.uid != f.Live.UID {
		*w = fightWatcher{uid: f.Live.UID, since: f.Now, ignored: f.Ignored}
	}
	key := store.Object(f.Live.ObjectRef)
	var contested []string
	for _, logged := range f.Log.Fights {
		if logged.Object != key || !logged.Contested {
			continue
		}
		contested = append(contested, logged.Path)
		if !logged.BetweenOthers() {
			continue
		}
		cause, over := w.end(f, logged)
		if cause != "" {
			events = append(events, fight.Ended(logged, cause))
		}
		wake = rollout.Earliest(wake, over)
	}
	for _, moving := range f.Live.Tally {
		// A fight that has been dismissed begins again only with a new reversal.
		if moving.Reversals < contestingReversals || moving.Reversals == w.tally.Of(moving.Path).Reversals {
			continue
		}
		begun := store.Fight{Object: key, Path: shownPath(f, moving), Managers: moving.Managers()}
		if begun.BetweenOthers() && !slices.Contains(contested, begun.Path) {
			contested = append(contested, begun.Path)
			cause := fmt.Sprintf("They have undone each other %d times. Ballast stays out of it.", moving.Reversals)
			events = append(events, fight.Began(begun, cause))
			wake = rollout.Earliest(wake, moving.Reversed.Add(store.FightWindow))
		}
	}
	w.tally = f.Live.Tally
	w.ignored = f.Ignored
	return events, wake
}

// end returns why a fight is over, or else when it will be if there is no further reversal.
func (w *fightWatcher) end(f Facts, logged store.Fight) (cause string, over time.Time) {
	last := w.since
	for _, moving := range f.Live.Tally {
		if moving.Reversed.After(last) && shownPath(f, moving) == logged.Path {
			last = moving.Reversed
		}
	}
	over = last.Add(store.FightWindow)
	switch {
	case logged.Waiting.IsZero():
		return "Someone asked for a retry. It is contested again if the writers go on.", time.Time{}
	case w.isNewlyIgnored(f, logged):
		return "spec.ignore now lists it. It is contested again if the writers go on.", time.Time{}
	case !f.Now.Before(over):
		return fight.Quiet, time.Time{}
	}
	return "", over
}

func (w *fightWatcher) isNewlyIgnored(f Facts, logged store.Fight) bool {
	path, err := field.Parse(logged.Path)
	if err != nil || slices.EqualFunc(f.Ignored, w.ignored, field.Path.Equals) {
		return false
	}
	tree := f.Live.Tree()
	return fight.Covered(path, tree, f.Ignored) && !fight.Covered(path, tree, w.ignored)
}

func shownPath(f Facts, moving fight.Field) string { return field.Format(f.Mask.Path(moving.Path)) }
