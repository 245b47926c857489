package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"
)

func TestOnlyASlowReconcilePassesItsSlotOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(1)
		s.take()
		otherBegan := make(chan time.Time, 1)
		go func() {
			s.take()
			otherBegan <- time.Now()
		}()
		synctest.Wait()

		for range 3 {
			done := s.hold(clock.RealClock{})
			time.Sleep(slowReconcile / 2)
			done()
			s.take()
		}
		slowFrom := time.Now()
		done := s.hold(clock.RealClock{})
		time.Sleep(time.Minute)
		done()

		if waited := (<-otherBegan).Sub(slowFrom); waited != slowReconcile {
			t.Errorf("the other worker began %s after the slow reconcile, want %s", waited, slowReconcile)
		}
		if len(s.kept) != 0 {
			t.Error("the slow worker has kept a slot too")
		}
	})
}
