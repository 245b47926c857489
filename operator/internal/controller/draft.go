package controller

import (
	"context"
	"time"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// draft is one try at a new revision. It is built off the workers, so that a dead repository or
// a looping template holds up no repair, not even this addon's.
type draft struct {
	// Draft and err are set once built is closed. Both are nil if no new revision is needed after all.
	*build.Draft
	err error

	key draftKey
	// apis is the digest of the APIs that it began with.
	apis   string
	cancel context.CancelFunc
	built  chan struct{}
	// critical is set once its dry run has shown that it has to wait for its turn.
	critical bool
	// refusal is why it led to no revision.
	refusal *problem.Problem
	// unchangeable are the live objects whose change was refused. firstDeleted is when one of them was found to be gone.
	unchangeable []object.ID
	firstDeleted time.Time
}

// draftKey has what a draft is made from. It is thrown away when that changes.
type draftKey struct {
	source            rollout.Source
	spec, retry, apis string
	revision          int64
	applied, early    bool
}

func (d *draft) isBuilt() bool {
	select {
	case <-d.built:
		return true
	default:
		return false
	}
}

// draftSlot holds an addon's one draft, for as long as each reconcile asks for it.
type draftSlot struct {
	current *draft
	wanted  bool
}

// hasBegun reports whether there is a draft that may become a revision.
func (s *draftSlot) hasBegun() bool { return s.current != nil && !s.current.key.early }

func (s *draftSlot) endReconcile() {
	if !s.wanted {
		s.drop()
	}
	s.wanted = false
}

func (s *draftSlot) drop() {
	if s.current != nil {
		s.current.cancel()
		s.current = nil
	}
}
