package store

import (
	"cmp"
	"slices"
	"time"
)

const (
	// FightWindow is how soon a field must be undone again to count as the same fight.
	FightWindow = time.Hour
	// keptRepairs bounds the times that a Record keeps.
	keptRepairs = 20
)

// Fold returns the state after one more event.
func (s State) Fold(e Event) State {
	if e.Memo.UID != "" && e.Memo.UID != s.UID {
		s = State{UID: e.Memo.UID}
	}
	if event := e.Memo.Rollout.Event; event != nil {
		s.Progress = s.Progress.Apply(event)
	} else {
		s.Progress = foldFormat1(s.Progress, e)
	}
	if e.Memo.Status != nil {
		s.Status = withChanges(nil, e.Memo.Status)
	}
	if e.Memo.StatusChanges != nil {
		s.Status = withChanges(s.Status, e.Memo.StatusChanges)
	}
	if e.Memo.Spec != nil {
		s.Spec = s.Spec.with(*e.Memo.Spec, e.Time)
	}
	if e.Memo.Record != nil {
		s = s.withRecord(*e.Memo.Record, e)
	}
	if seen := e.Memo.Observation; seen != nil {
		s.Observations = append(dropped(s.Observations, func(o Observation) bool { return o.Object == seen.Object }), *seen)
	}
	switch e.Type {
	case Gap:
		s.Stale = s.Stale || !e.Memo.Unconfirmed
		s.Unconfirmed = time.Time{}
	case Intended:
		if e.Memo.Unconfirmed && s.Unconfirmed.IsZero() {
			s.Unconfirmed = e.Time
		}
	case Confirmed:
		s.Unconfirmed = time.Time{}
	case Recovered:
		if s.Stale && s.Progress.Pending.Resume {
			s.Records = nil // They may not show the edits from the suspension, which must not be undone yet.
		}
		s.Stale = false
		s.Yields = e.Memo.Yields
		s.Fights = e.Memo.Fights
	case RevisionStarted, RolledBack, Retried:
		s.Fights = due(s.Fights, e)
	case Pruned, Released:
		s = s.without(e.Object)
	case Yielded, Reclaimed, Verified:
		s.Yields = foldYields(s.Yields, e)
	case Scaled:
		s = s.scaled(e)
	case Repaired, Applied:
		s.Fights = countOverwrites(s.Fights, e)
	case Contested, Uncontested:
		s.Fights = contested(s.Fights, e)
	}
	return s
}

// Record returns what was last seen of an object; one that was never seen has no digests.
func (s State) Record(object Object) Record {
	if i, found := s.findRecord(object); found {
		return s.Records[i]
	}
	return Record{Object: object}
}

// Observation returns what was last logged of an object's pods and of others' fields.
func (s State) Observation(object Object) Observation {
	if i := slices.IndexFunc(s.Observations, func(o Observation) bool { return o.Object == object }); i >= 0 {
		return s.Observations[i]
	}
	return Observation{Object: object}
}

func (s State) findRecord(o Object) (int, bool) {
	return slices.BinarySearchFunc(s.Records, o, func(r Record, o Object) int {
		return cmp.Or(cmp.Compare(r.Object.Kind, o.Kind), cmp.Compare(r.Object.Name, o.Name),
			cmp.Compare(r.Object.Namespace, o.Namespace), cmp.Compare(r.Object.Group, o.Group))
	})
}

// withRecord takes an event's digests. The times of repairs come from the events themselves.
func (s State) withRecord(record Record, e Event) State {
	old := s.Record(record.Object)
	record.Repairs = old.Repairs
	record.Recreated = old.Recreated
	if e.Type == Repaired {
		record.Repairs = appendTime(record.Repairs, e.Time)
		if old.UID != "" && record.UID != old.UID {
			record.Recreated = appendTime(record.Recreated, e.Time)
		}
	}
	s.Records = slices.Clone(s.Records)
	if i, found := s.findRecord(record.Object); found {
		s.Records[i] = record
	} else {
		s.Records = slices.Insert(s.Records, i, record)
	}
	return s
}

func appendTime(times []time.Time, now time.Time) []time.Time {
	return append(slices.Clone(times[max(0, len(times)-keptRepairs+1):]), now)
}

func (s State) without(o Object) State {
	s.Records = dropped(s.Records, func(r Record) bool { return r.Object == o })
	s.Yields = dropped(s.Yields, func(y Yield) bool { return y.Object == o })
	s.Fights = dropped(s.Fights, func(f Fight) bool { return f.Object == o })
	s.Observations = dropped(s.Observations, func(seen Observation) bool { return seen.Object == o })
	return s
}

// dropped is slices.DeleteFunc on a copy. Nothing left is nil, as it is after a snapshot.
func dropped[T any](items []T, drop func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func foldYields(yields []Yield, e Event) []Yield {
	for _, next := range e.Memo.Yields {
		same := func(y Yield) bool { return y.Object == next.Object && y.Path == next.Path }
		if slices.ContainsFunc(yields, same) {
			yields = dropped(yields, same)
		}
		if e.Type != Reclaimed {
			yields = append(slices.Clip(yields), next)
		}
	}
	return yields
}

// scaled notes the latest change to each yielded field that an event lists.
func (s State) scaled(e Event) State {
	s.Yields = slices.Clone(s.Yields)
	for _, change := range e.Changes {
		i := slices.IndexFunc(s.Yields, func(y Yield) bool { return y.Object == e.Object && y.Path == change.Path })
		if i < 0 {
			continue
		}
		yield := &s.Yields[i]
		yield.Last = change
		yield.Moved = e.Time
		yield.Generation = e.Memo.Generation
	}
	return s
}

// countOverwrites counts each repair, and each try that a new revision makes at a contested field.
func countOverwrites(fights []Fight, e Event) []Fight {
	for _, change := range e.Changes {
		tried := func(f Fight) bool { return f.Contested && f.Object == e.Object && f.Path == change.Path }
		isTry := change.Manager != "" && slices.ContainsFunc(fights, tried)
		if e.Type == Repaired || isTry {
			fights = round(fights, e, change.Path, change.Manager)
		}
	}
	return fights
}

// round counts one more round of a fight over a field, and drops the uncontested fights that are older than FightWindow.
func round(fights []Fight, e Event, path, manager string) []Fight {
	fights = dropped(fights, func(f Fight) bool { return !f.Contested && e.Time.Sub(f.Last) > FightWindow })
	fights, fight := withFight(fights, e.Object, path)
	fight.Managers = []string{manager}
	fight.Rounds++
	fight.Last = e.Time
	if fight.Contested {
		fight.Tries++
		fight.Waiting = e.Time
	}
	return fights
}

func contested(fights []Fight, e Event) []Fight {
	for _, next := range e.Memo.Fights {
		if e.Type == Uncontested {
			fights = dropped(fights, func(f Fight) bool { return f.Object == next.Object && f.Path == next.Path })
			continue
		}
		var fight *Fight
		fights, fight = withFight(slices.Clone(fights), next.Object, next.Path)
		fight.Managers = next.Managers
		fight.Contested = true
		fight.Waiting = e.Time
		fight.Candidates = next.Candidates
	}
	return fights
}

// withFight finds or adds a field's fight, in a slice that the caller owns.
func withFight(fights []Fight, o Object, path string) ([]Fight, *Fight) {
	i := slices.IndexFunc(fights, func(f Fight) bool { return f.Object == o && f.Path == path })
	if i < 0 {
		i = len(fights)
		fights = append(fights, Fight{Object: o, Path: path})
	}
	return fights, &fights[i]
}

// due makes every contested field's next try due now. A new revision does nothing about a fight between others, so only a retry counts there.
func due(fights []Fight, e Event) []Fight {
	fights = slices.Clone(fights)
	for i := range fights {
		if e.Type == Retried || !fights[i].BetweenOthers() {
			fights[i].Waiting = time.Time{}
		}
	}
	return fights
}
