package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// memory is what is kept between an addon's reconciles. It holds only caches, timers and recent answers: losing it costs a render,
// a read or a longer wait.
type memory struct {
	uid types.UID
	// head is the newest revision as it was last read.
	head *rollout.Revision
	// unlabelled are those of the addon's objects that the watch by label would miss.
	unlabelled []object.ID
	spec       resolvedSpec
	drafts     draftSlot
	health     healthCache
	observers  observers
	askings    askings
	timers     rollout.Timers
	reporter   reporter
	// pendingGeneration is the last generation that was compared with the log while its revision was awaited.
	pendingGeneration int64
	// specKey makes the digests of the spec's fields until there is a revision.
	specKey []byte
	// retried is the last error that was printed, so that a retry does not print it again.
	retried string
	// missingSince is when revisions were first found with no Addon.
	missingSince time.Time
	// sawDeletion is set if this controller has reconciled an earlier Addon of this name.
	sawDeletion bool
}

// memoryOf returns what is kept for the Addon with this UID, and drops what was kept for another of its name.
func (c *Controller) memoryOf(name string, uid types.UID) *memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.memory[name]
	if last != nil && last.uid == uid {
		return last
	}
	if last != nil {
		last.drafts.drop()
		last.askings.endReconcile()
		c.board.withdraw(name)
	}
	c.memory[name] = &memory{uid: uid, health: newHealthCache(), observers: observers{}, askings: newAskings(), sawDeletion: last != nil}
	return c.memory[name]
}
