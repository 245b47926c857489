package fight

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

const (
	// These bound the memory that one object's tally takes.
	keptFields  = 64
	keptWriters = 4
	// promptly is how soon a controller that watches a field reacts to its removal.
	promptly = 10 * time.Second
)

var podTemplate = field.Named("spec", "template")

// digest stands for a value, so that a tally holds no secret and nothing large.
type digest [8]byte

func digestOf(value any) digest {
	sum := sha256.Sum256(field.JSON(value))
	return digest(sum[:8])
}

// Tally has the fields of one object that have moved lately. It is a value: After does not change it.
type Tally []Field

// Field is how one field has been moving.
type Field struct {
	Path field.Path
	// Reversals counts the moves that undid another manager's.
	Reversals int
	// Reversed is the time of the latest.
	Reversed time.Time
	// Swings counts the moves by which a manager undid its own, other than by scaling. Two programs with one name look like that.
	Swings int

	// writers ends with the one that made the latest move, and before is the value that this move replaced.
	writers []writer
	before  digest
}

// writer is one manager's part in the moves of a field.
type writer struct {
	manager string
	value   digest
	// fights is set once it has undone another manager's move, or has had its own undone.
	fights bool
	moves  int
	first  time.Time
	last   time.Time
}

// After returns the tally with the moves of one more version counted.
func (t Tally) After(moves []Move, now time.Time) Tally {
	if len(moves) == 0 {
		return t
	}
	next := slices.DeleteFunc(slices.Clone(t), func(f Field) bool { return now.Sub(f.latest().last) > store.FightWindow })
	for _, move := range moves {
		known := next.Of(move.Path)
		next = slices.DeleteFunc(next, func(f Field) bool { return f.Path.Equals(move.Path) })
		next = slices.Insert(next, 0, known.after(move, now))
	}
	// A busy writer of other fields must not push a fight out.
	slices.SortStableFunc(next, func(a, b Field) int { return cmp.Compare(b.Reversals, a.Reversals) })
	return slices.Clone(next[:min(len(next), keptFields)])
}

// Of returns what is known of a field, which is nothing if it has not moved.
func (t Tally) Of(path field.Path) Field {
	if i := slices.IndexFunc(t, func(f Field) bool { return f.Path.Equals(path) }); i >= 0 {
		return t[i]
	}
	return Field{Path: path}
}

// Managers lists, in order of name, those that have taken part in a reversal.
func (f Field) Managers() (managers []string) {
	for _, w := range f.writers {
		if w.fights {
			managers = append(managers, w.manager)
		}
	}
	slices.Sort(managers)
	return managers
}

// Period is the mean time of a round trip, or zero before there has been one. It goes by the writer with the fewest moves, since an
// autoscaler also makes moves of its own.
func (f Field) Period() time.Duration {
	repeaters := slices.DeleteFunc(slices.Clone(f.writers), func(w writer) bool { return w.moves < 2 })
	if len(repeaters) == 0 {
		return 0
	}
	w := slices.MinFunc(repeaters, func(a, b writer) int { return cmp.Compare(a.moves, b.moves) })
	period := w.last.Sub(w.first) / time.Duration(w.moves-1)
	if len(f.writers) == 1 {
		return 2 * period // It makes both moves of each round trip.
	}
	return period
}

// LastManager made the latest move.
func (f Field) LastManager() string { return f.latest().manager }

func (f Field) latest() writer {
	if len(f.writers) == 0 {
		return writer{}
	}
	return f.writers[len(f.writers)-1]
}

func (f Field) after(move Move, now time.Time) Field {
	if f.startsAfresh(move, now) {
		f = Field{Path: f.Path}
	}
	mover := writer{manager: move.Manager, first: now}
	isMover := func(w writer) bool { return w.manager == move.Manager }
	if i := slices.IndexFunc(f.writers, isMover); i >= 0 {
		mover = f.writers[i]
	}
	others := slices.DeleteFunc(slices.Clone(f.writers), isMover)
	value := digestOf(move.To)
	again := f.latest().manager == move.Manager
	switch {
	case len(f.writers) == 0: // A first move undoes nothing.
	case again && value == f.before && !move.Scale:
		f.Swings++
	case again, f.mayBeOwnRemoval(move, now): // Nobody else is undone.
	case value == f.before, value == mover.value:
		f.Reversals++
		f.Reversed = now
		mover.fights = true
		others[len(others)-1].fights = true
	}
	mover.value = value
	mover.moves++
	mover.last = now
	f.writers = append(others[max(0, len(others)-keptWriters+1):], mover)
	f.before = digestOf(move.From)
	return f
}

// startsAfresh reports whether the earlier moves of a field say nothing about this one.
func (f Field) startsAfresh(move Move, now time.Time) bool {
	if !f.Reversed.IsZero() && now.Sub(f.Reversed) > store.FightWindow {
		return true
	}
	// KEDA and Flagger take a count to zero and back, and leave the rest to an HPA. That is one cycle of work, done by two managers.
	return move.From == int64(0) && f.latest().manager == move.Manager
}

// mayBeOwnRemoval reports whether this move or the last is a removal that left no name, and that could be the setter's own, as when a
// controller clears its marker. It is taken for another's if the setter puts the field back at once, or if each move restarts pods.
func (f Field) mayBeOwnRemoval(move Move, now time.Time) bool {
	latest := f.latest()
	restartsPods := field.Within(f.Path, podTemplate)
	switch {
	case move.Manager == field.Unknown && move.To == nil:
		return field.IsKubectl(latest.manager) || !restartsPods
	case latest.manager != field.Unknown || move.From != nil:
		return false
	case field.IsKubectl(move.Manager):
		return true
	}
	return !restartsPods && now.Sub(latest.last) > promptly
}
