package e2e

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// rivalPace is how often the rival strikes, as in the incident.
const rivalPace = 5 * time.Minute

func TestSoakLongFightLeavesLogAndMemoryBounded(t *testing.T) {
	h := exclusive(t)
	o, clock := h.startOperatorWithClock()
	s := h.installSpecimen(h.name)
	// An edit of a contested field leaves no trace. So an edit of another addon, which is not logged either, follows it through the same watch.
	h.install(chartOf(chartSetting), withName("witness"))
	progress := func() float64 { return o.metric("ballast_suppressed_applies_total") }
	fight := func(span time.Duration) (heap, log float64) {
		for range span / rivalPace {
			clock.Step(rivalPace)
			before := progress()
			s.edits++
			s.settings().patch("rival", fmt.Sprintf("data: {key0: edit-%d}", s.edits))
			h.object("ConfigMap", "settings").patch("someone", fmt.Sprintf("metadata: {annotations: {%s: edit-%d}}", corev1.LastAppliedConfigAnnotation, s.edits))
			h.eventually("the operator to see the edit", func() error {
				if progress() == before {
					return fmt.Errorf("edit %d is unseen", s.edits)
				}
				return nil
			})
		}
		h.settle()
		h.check(o.Clock.CollectGarbage(h.ctx))
		return o.metric("go_memstats_heap_alloc_bytes "), o.metric("ballast_log_size_bytes")
	}

	warmHeap, warmLog := fight(soakCount(time.Hour, 24*time.Hour))
	warmEdits, warmRoutines := s.edits, o.metric("go_goroutines")
	if min(warmHeap, warmLog, warmRoutines) <= 0 {
		h.fail("a metric is missing, so no bound on it could fail: heap %v, log %v, goroutines %v", warmHeap, warmLog, warmRoutines)
	}
	heap, log := fight(soakCount(3*time.Hour, 6*24*time.Hour))

	s.waitCondition(v1.ConditionContested, "")
	repairs := len(s.history(store.Repaired))
	t.Logf("%d edits, %d repairs; heap %.1f MiB after %d edits and %.1f MiB at the end; log %.0f KiB and %.0f KiB",
		s.edits, repairs, warmHeap/(1<<20), warmEdits, heap/(1<<20), warmLog/1024, log/1024)
	// Three repairs, then one after each wait, which doubles from 10 minutes to a day.
	if most := soakCount(3+4, 3+8+6); repairs <= 3 || repairs > most {
		t.Errorf("%d repairs, want 4 to %d", repairs, most)
	}
	if routines := o.metric("go_goroutines"); heap > warmHeap+2<<20 || routines > warmRoutines+20 {
		t.Errorf("the operator grew: from %v to %v goroutines, and from %v to %v bytes", warmRoutines, routines, warmHeap, heap)
	}
	// The file grows in steps that double it.
	if most := 2 * (warmLog + 512*float64(s.edits-warmEdits)); log > most {
		t.Errorf("the log has %v bytes, want at most %v", log, most)
	}
}
