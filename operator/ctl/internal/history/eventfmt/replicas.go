package eventfmt

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

// Series is one workload's count over time.
type Series struct {
	Addon  string       `json:"addon"`
	Object v1.ObjectRef `json:"object"`
	Moves  []Move       `json:"moves"`
}

// Move is one change of a count. A count that was set for the first time has no From.
type Move struct {
	Time    time.Time `json:"time"`
	From    *int64    `json:"from,omitempty"`
	To      int64     `json:"to"`
	Manager string    `json:"manager"`
}

// Counts gathers the moves of counts from events, and the gaps in which some may be missing.
type Counts struct {
	Series []Series
	gaps   []store.Event
}

// CountTypes lists the types of event that Counts reads.
func CountTypes() []store.Type {
	return []store.Type{store.Scaled, store.Applied, store.Adopted, store.Repaired, store.Drifted, store.Edited, store.Gap}
}

// Add takes the next events.
func (c *Counts) Add(events []store.Event) {
	for _, e := range events {
		if e.Type == store.Gap {
			c.gaps = append(c.gaps, e)
		}
		c.Moves(e)
	}
}

// Moves takes the next event, and returns the moves that it tells of.
func (c *Counts) Moves(e store.Event) (moves []Move) {
	for _, change := range e.Changes {
		if !strings.HasSuffix(change.Path, ".replicas") {
			continue
		}
		if to := count(change.To); to != nil {
			series := c.series(e)
			known := len(series.Moves)
			series.add(e, Move{Time: e.Time, From: count(change.From), To: *to, Manager: change.Manager})
			moves = append(moves, series.Moves[known:]...)
		}
	}
	return moves
}

func count(value json.RawMessage) *int64 {
	var n *int64
	if json.Unmarshal(value, &n) != nil {
		return nil
	}
	return n
}

func (c *Counts) series(e store.Event) *Series {
	object := v1.ObjectRef(e.Object)
	i := slices.IndexFunc(c.Series, func(s Series) bool { return s.Object == object })
	if i < 0 {
		i = len(c.Series)
		c.Series = append(c.Series, Series{Addon: e.Addon, Object: object})
	}
	return &c.Series[i]
}

// add records a move. The change in a repair, or in reported drift, leads back from someone else's move.
func (s *Series) add(e store.Event, move Move) {
	drift := e.Type == store.Repaired || e.Type == store.Drifted
	isLatest := func(count int64) bool { return len(s.Moves) > 0 && s.Moves[len(s.Moves)-1].To == count }
	if drift && move.From != nil && !isLatest(*move.From) {
		s.Moves = append(s.Moves, Move{Time: move.Time, From: new(move.To), To: *move.From, Manager: move.Manager})
	}
	if e.Type != store.Scaled && e.Type != store.Edited {
		move.Manager = field.Manager
	}
	if e.Type != store.Drifted || len(s.Moves) == 0 {
		s.Moves = append(s.Moves, move)
	}
}
