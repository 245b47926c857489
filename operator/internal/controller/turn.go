package controller

import (
	"context"
	"maps"
	"slices"
	"sync"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store/progress"
)

// turns is where addons, which are reconciled side by side, see whose critical upgrade is under way.
type turns struct {
	addons    *addonCache
	revisions *revision.Store

	mu sync.Mutex
	// holds says of each addon that this controller has reconciled whether it has the turn.
	holds   map[string]bool
	waiting map[string]bool
}

func newTurns(addons *addonCache, revisions *revision.Store) *turns {
	return &turns{addons: addons, revisions: revisions, holds: map[string]bool{}, waiting: map[string]bool{}}
}

// take gives an addon the turn, unless another has it or may have had it before a restart.
func (t *turns) take(ctx context.Context, s scope, c rollout.TakeTurn) rollout.Obstacle {
	if !t.addons.table.Current(ctx) {
		return s.unlessCurrent(false, "the other Addons")
	}
	all := t.addons.table.Values()
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.Again && t.holds[s.addon.Name] {
		return rollout.Obstacle{}
	}
	var holders []string
	for _, other := range all {
		holds, known := t.holds[other.Name]
		if !known && !c.Again {
			holds = t.mayHaveTurn(other)
		}
		if holds && other.Name != s.addon.Name {
			holders = append(holders, other.Name)
		}
	}
	if holders != nil {
		t.waiting[s.addon.Name] = true
		return rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForTurn, Detail: slices.Min(holders)}}
	}
	t.holds[s.addon.Name] = true
	for _, other := range all {
		if len(other.Status.Checks) > 0 && other.Name != s.addon.Name {
			t.addons.wake(other.Name) // It repeats its checks for as long as this upgrade lasts.
		}
	}
	return rollout.Obstacle{}
}

// heldByAnother reports whether an addon other than this one has the turn.
func (t *turns) heldByAnother(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other, holds := range t.holds {
		if holds && other != name {
			return true
		}
	}
	return false
}

// mayHaveTurn is for an addon that this controller has yet to reconcile. A revision is stored before the status shows it.
func (t *turns) mayHaveTurn(addon *v1.Addon) bool {
	isUnreported := addon.Status.ObservedGeneration != addon.Generation || t.revisions.Newest(addon.Name) > addon.Status.Revision
	return isUnreported || progress.Phase(addon.Status.Phase) != progress.Complete
}

// set notes what an addon's last decision says, and wakes those that wait if the turn may now be free.
func (t *turns) set(name string, holds bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held, known := t.holds[name]
	t.holds[name] = holds
	mayHaveHeld := held || !known
	if mayHaveHeld && !holds {
		t.wakeWaiting()
	}
}

func (t *turns) forget(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.holds, name)
	t.wakeWaiting()
}

func (t *turns) wakeWaiting() {
	for _, name := range slices.Sorted(maps.Keys(t.waiting)) {
		t.addons.wake(name)
	}
	clear(t.waiting)
}
