package plan

import (
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/throttle"
	"ballast.sh/ballast/store"
)

func (p *planner) fight(path string) store.Fight {
	for _, fight := range p.state.Fights {
		if fight.Object == p.key && fight.Path == path {
			return fight
		}
	}
	return store.Fight{Object: p.key, Path: path}
}

// fights yields the object's fights, with their paths.
func (p *planner) fights(yield func(store.Fight, field.Path) bool) {
	for _, fight := range p.state.Fights {
		if fight.Object != p.key {
			continue
		}
		if path, err := field.Parse(fight.Path); err == nil && !yield(fight, path) {
			return
		}
	}
}

// noteFights names the fights between others over a yielded field, and ends those that are over.
func (p *planner) noteFights() {
	for fight, path := range p.fights {
		yielded := slices.ContainsFunc(p.yielded(), path.Equals)
		switch {
		case yielded && throttle.Flapping(fight, p.now):
			p.noteContested(fight, fmt.Sprintf("%s keep reversing each other. Ballast stays out of it.", strings.Join(fight.Managers, " and ")))
			p.before(throttle.Over(fight))
		case !fight.Contested:
		case !yielded && !field.Has(p.manifest.Body(p.desired.Addon), path):
			p.noteUncontested(fight, "The chart no longer sets it.")
		case (yielded || p.holds(path)) && !p.before(throttle.Over(fight)):
			p.noteUncontested(fight, "Nobody has undone it for an hour.")
		}
	}
}

// noteLostFights contests the fields that have been undone once too often, and reports whether there are any.
func (p *planner) noteLostFights(changes []store.Change) (lost bool) {
	for _, change := range changes {
		if fight := p.fight(change.Path); throttle.Lost(fight, p.now) {
			fight.Managers, lost = []string{change.Manager}, true
			p.noteContested(fight, fmt.Sprintf("%s undid %d repairs. Ballast leaves the field alone, and tries again later.",
				change.Manager, fight.Rounds))
		}
	}
	return lost
}

func (p *planner) noteContested(fight store.Fight, cause string) {
	p.note(store.Event{
		Type: store.Contested, Cause: cause, Memo: store.Memo{Fights: []store.Fight{fight}},
		Message: fmt.Sprintf("%s of %s is contested by %s.", fight.Path, p.manifest, strings.Join(fight.Managers, " and ")),
	})
}

func (p *planner) noteUncontested(fight store.Fight, cause string) {
	p.note(store.Event{
		Type: store.Uncontested, Cause: cause, Memo: store.Memo{Fights: []store.Fight{fight}},
		Message: fmt.Sprintf("%s of %s is no longer contested.", fight.Path, p.manifest),
	})
}

// contested lists the fields to leave to a rival for now.
func (p *planner) contested() (paths []field.Path) {
	for fight, path := range p.fights {
		if fight.Contested && !within(path, p.yielded()) && !p.holds(path) && p.before(throttle.NextTry(fight, p.state.Progress.Unhealthy)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// holds reports whether Ballast's last write to a field still stands.
func (p *planner) holds(path field.Path) bool {
	tree := p.seen.Object.Tree()
	owners := field.OwnersOf(tree)
	owned, ours := field.Get(field.Extract(tree, owners.Fields(field.Owner.Ours)), path)
	wanted, _ := field.Get(p.manifest.Tree(), path)
	return ours && sameShape(owned, wanted)
}

// sameShape compares keys and the order of named items. Values may have been canonicalised.
func sameShape(owned, wanted any) bool {
	for key, inner := range field.At[field.Tree](wanted) {
		if inner != nil && field.At[any](owned, key) == nil {
			return false
		}
	}
	return slices.EqualFunc(field.At[[]any](owned), field.At[[]any](wanted), func(a, b any) bool {
		return field.At[string](a, "name") == field.At[string](b, "name")
	})
}
