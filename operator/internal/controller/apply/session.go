// Package apply carries plans out. It answers a plan's questions, makes its writes, and
// records each outcome.
package apply

import (
	"context"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/store"
)

// Log is an addon's view of the log.
type Log interface {
	// State is the fold of all that has been appended.
	State() store.State
	Append(events ...store.Event)
	// Sync returns once the events are on disk, or it is known that they will not be.
	Sync(ctx context.Context)
}

// Session plans and writes for one reconcile of one addon. What it has read or dry-run, it does not ask for twice.
type Session struct {
	*cache.View

	Ignore    []ownership.Rule
	Now       func() time.Time
	Others    plan.Others
	Revisions *revision.Store
	// Log and Suspended are needed only to write. Suspended is asked before each write.
	Log       Log
	Suspended func() bool
	// LeftAlone, if set, picks the objects that are planned for as suspended.
	LeftAlone func(v1.ObjectRef) bool
	// Unconfirmed is set once a write has had no clear answer, and so may have happened without an event.
	Unconfirmed bool

	answers map[*object.Observation]*plan.Observed
	decoded map[int64]*rollout.Revision
	// comingCRDs are those that a plan has found it has to write.
	comingCRDs []object.Manifest
}

// observed returns an object as it was last seen, with the answers to the plan's questions about that.
func (s *Session) observed(ctx context.Context, id object.ID) *plan.Observed {
	seen := s.Look(ctx, id)
	if s.answers == nil {
		s.answers = map[*object.Observation]*plan.Observed{}
	}
	if s.answers[seen] == nil {
		s.answers[seen] = &plan.Observed{Observation: *seen, Schema: s.Cache.SchemaVersion(id), DryRuns: map[string]plan.DryRunResult{}}
	}
	return s.answers[seen]
}
