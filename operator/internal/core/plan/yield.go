package plan

import (
	"fmt"
	"slices"
	"time"

	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// Changes to a yielded field are batched into one event for this long, and for longer while two writers fight over it.
const (
	batchDelay          = 2 * time.Second
	contestedBatchDelay = 30 * time.Second
)

var yieldCauses = map[string]string{
	ownership.HPA:                    "That HPA targets it.",
	ownership.ScaledObject:           "That KEDA ScaledObject targets it.",
	ownership.ProportionalAutoscaler: "That proportional autoscaler targets it.",
	ownership.VerticalAutoscaler:     "That vertical autoscaler targets the container.",
	ownership.ScaleSubresource:       "That manager scaled it.",
	ownership.Ignored:                "spec.ignore lists it.",
	ownership.Placeholder:            "The chart leaves it empty, and that manager has filled it.",
	ownership.Grown:                  "It has all that the chart asks for, and more.",
	ownership.Lapsed:                 "That autoscaler has gone. The value stays until the next revision.",
}

func (p *planner) yielded() []field.Path {
	paths := make([]field.Path, len(p.yields))
	for i, yield := range p.yields {
		paths[i] = yield.Path
	}
	return paths
}

func (p *planner) remembered(yield ownership.Yield) (store.Yield, bool) {
	path := field.Format(yield.Path)
	for _, known := range p.state.Yields {
		if known.Object == p.key && known.Path == path {
			return known, true
		}
	}
	return store.Yield{Object: p.key, Path: path}, false
}

func (p *planner) evidence() ownership.Evidence {
	var before []store.Yield
	for _, yield := range p.state.Yields {
		if yield.Object == p.key {
			before = append(before, yield)
		}
	}
	return ownership.Evidence{
		Manifest: p.manifest, Previous: p.previous, Live: p.seen.Object, Rules: p.desired.Ignore, Before: before,
		Autoscalers: p.cluster.Autoscalers, Incomplete: p.cluster.AutoscalersUnknown,
		NewRevision: p.desired.Mode != Repair, Rollback: p.desired.Rollback, Migration: p.desired.Migration,
	}
}

// noteYields settles which fields are left to others, and notes how that has changed.
func (p *planner) noteYields() {
	evidence := p.evidence()
	before := evidence.Before
	p.yields = evidence.Yields()
	for _, yield := range p.yields {
		known, _ := p.remembered(yield)
		before = slices.DeleteFunc(before, func(y store.Yield) bool { return y.Path == known.Path })
		kind := store.Yielded
		if known.To == yield.To && known.Reason == yield.Reason {
			if !known.Unmeasured {
				continue
			}
			kind = store.Verified
		}
		if known.Last.To == nil {
			known.Last = p.change(field.Difference{Path: yield.Path, To: p.value(yield.Path)})
		}
		known.To = yield.To
		known.Reason = yield.Reason
		known.Unmeasured = false
		p.note(store.Event{
			Type: kind, Message: fmt.Sprintf("Left %s of %s to %s.", known.Path, p.manifest, yield.To),
			Cause: yieldCauses[yield.Reason], Memo: store.Memo{Yields: []store.Yield{known}},
		})
	}
	for _, ended := range before {
		p.note(store.Event{
			Type: store.Reclaimed, Message: fmt.Sprintf("Took back %s of %s.", ended.Path, p.manifest),
			Cause: "Nothing else claims it now.", Memo: store.Memo{Yields: []store.Yield{ended}},
		})
	}
}

// value is a field as it is, or as it will be created.
func (p *planner) value(path field.Path) (value any) {
	switch live := p.seen.Object; {
	case live == nil:
		value, _ = field.Get(p.rendered(), path)
	case live.Scale != nil && live.Scale.Path.Equals(path):
		value = live.Scale.Count
	default:
		value, _ = field.Get(p.live(), path)
	}
	return value
}

// noteMoves logs what others have done with the yielded fields.
func (p *planner) noteMoves() {
	for _, yield := range p.yields {
		known, _ := p.remembered(yield)
		delay := batchDelay
		if p.fight(known.Path).Contested {
			delay = contestedBatchDelay
		}
		moves := p.moves(yield.Path, known)
		if len(moves) == 0 || p.waitsUntil(known.Moved.Add(delay)) {
			continue
		}
		last := moves[len(moves)-1]
		message := fmt.Sprintf("%s changed %s of %s.", last.Manager, known.Path, p.manifest)
		if yield.Path.Equals(object.Replicas) {
			message = fmt.Sprintf("%s scaled %s to %s.", last.Manager, p.manifest, last.To)
		}
		p.note(store.Event{
			Type: store.Scaled, Message: message, Changes: moves, Author: author.OfChanges(moves),
			Memo: store.Memo{Generation: p.seen.Object.Generation},
		})
	}
}

func (p *planner) moves(path field.Path, known store.Yield) (moves []store.Change) {
	live := p.seen.Object
	if live.Scale != nil && live.Scale.Path.Equals(path) {
		for _, move := range live.Scale.Trail {
			if move.Generation > known.Generation {
				change := p.change(field.Difference{Path: path, From: move.From, To: move.To})
				change.Manager = move.Manager
				moves = append(moves, change)
			}
		}
	}
	change := p.change(field.Difference{Path: path, To: p.value(path)})
	if moves != nil || p.desired.Mask.Same(change.To, known.Last.To) {
		return moves
	}
	manager, named := field.Writers(live.Tree())(path)
	if !named && known.Last.Manager == "" {
		return nil // the server's defaults and canonical forms are nobody's move
	}
	change.From = known.Last.To
	change.Manager = manager
	return []store.Change{change}
}

func (p *planner) rules() []field.Path {
	return ownership.IgnoredPaths(p.desired.Ignore, p.manifest.ObjectRef)
}

// refuseRules refuses a path inside a field that can only be owned whole.
func (p *planner) refuseRules(live *object.Live) *problem.Problem {
	rules := p.rules()
	if len(rules) == 0 {
		return nil
	}
	owned := field.OwnersOf(live.Tree()).All()
	for _, path := range rules {
		if atom, inside := field.Atom(owned, p.rendered(), path); inside {
			return problem.New(problem.Terminal, problem.InvalidSpec,
				"spec.ignore: %s lies inside %s of %s, which is owned only as a whole: ignore that instead",
				field.Format(path), field.Format(atom), p.manifest)
		}
	}
	return nil
}
