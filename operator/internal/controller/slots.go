package controller

import (
	"time"

	"k8s.io/utils/clock"
)

const (
	// slowReconcile is how long a reconcile counts towards the concurrency. One that takes longer is waiting, as a rule for a webhook.
	slowReconcile = 250 * time.Millisecond
	// slowFactor bounds all reconciles, as a multiple of the concurrency.
	slowFactor = 16
)

// slots limit how many workers are busy. There are slowFactor times as many workers as slots, so that addons whose requests hang
// hold up no others. A worker takes a slot before it takes an addon, and loses it if the reconcile is slow.
type slots struct {
	// taken has an entry for each slot that is in use.
	taken chan struct{}
	// kept has those of them that quick workers keep for their next addon. If every worker had its turn, each would grow a large stack.
	kept chan struct{}
}

func newSlots(concurrency int) slots {
	return slots{taken: make(chan struct{}, concurrency), kept: make(chan struct{}, concurrency)}
}

func (s slots) take() {
	select {
	case <-s.kept:
	default:
		s.taken <- struct{}{}
	}
}

func (s slots) release() { <-s.taken }

// hold passes the worker's slot to another, unless done is called within slowReconcile.
func (s slots) hold(clock clock.WithDelayedExecution) (done func()) {
	timer := clock.AfterFunc(slowReconcile, s.release)
	return func() {
		if timer.Stop() {
			s.kept <- struct{}{}
		}
	}
}

// slotQueue gives an addon only to a worker that has a slot. Until then the addon stays in the queue, where further changes to it
// cost no further reconcile.
type slotQueue struct {
	addonQueue

	slots slots
}

func (q slotQueue) Get() (name string, shutDown bool) {
	q.slots.take()
	name, shutDown = q.addonQueue.Get()
	if shutDown {
		q.slots.release()
	}
	return name, shutDown
}
