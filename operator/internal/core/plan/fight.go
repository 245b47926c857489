package plan

import (
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/fight"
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

// fights yields Ballast's own fights over the object, with their paths. Package observe follows those between others.
func (p *planner) fights(yield func(store.Fight, field.Path) bool) {
	for _, fight := range p.state.Fights {
		if fight.Object != p.key || fight.BetweenOthers() {
			continue
		}
		if path, err := field.Parse(fight.Path); err == nil && !yield(fight, path) {
			return
		}
	}
}

// noteFights ends the fights that are over.
func (p *planner) noteFights() {
	for logged, path := range p.fights {
		switch {
		case !logged.Contested:
		case fight.Covered(path, p.rendered(), p.rules()):
			p.note(fight.Ended(logged, "spec.ignore now lists it."))
		case fight.Covered(path, p.rendered(), p.yielded()):
			p.note(fight.Ended(logged, "It is now left to the other writer."))
		case !field.Has(p.manifest.Body(p.desired.Addon), path):
			p.note(fight.Ended(logged, "The chart no longer sets it."))
		case p.holds(path) && !p.waitsUntil(throttle.Over(logged)):
			p.note(fight.Ended(logged, fight.Quiet))
		}
	}
}

// noteLostFights contests the fields that have been undone once too often, and reports whether there are any.
func (p *planner) noteLostFights(changes []store.Change) (lost bool) {
	for _, change := range changes {
		logged := p.fight(change.Path)
		if throttle.Lost(logged, p.now) {
			logged.Managers = []string{change.Manager}
			cause := fmt.Sprintf("%s undid %d repairs. Ballast leaves the field alone, and tries again later.", change.Manager, logged.Rounds)
			p.note(fight.Began(logged, cause))
			lost = true
		}
	}
	return lost
}

// contested lists the fields to leave to a rival for now.
func (p *planner) contested() (paths []field.Path) {
	for fight, path := range p.fights {
		if fight.Contested && !p.holds(path) && p.waitsUntil(throttle.NextTry(fight, p.state.Progress.Unhealthy)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// holds reports whether Ballast's last write to a field still stands.
func (p *planner) holds(path field.Path) bool {
	owned, ours := field.Get(ownedPart(p.seen.Object), path)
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
