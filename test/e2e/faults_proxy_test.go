package e2e

import (
	"testing"

	"ballast.sh/ballast/test/internal/faults"
)

func TestSoakOperatorConvergesThroughAFaultyProxy(t *testing.T) {
	h := exclusive(t)
	operator, proxy := h.newProxiedOperator("--leader-elect", "--request-timeout=2s")
	schedule := faults.NewSchedule(h.faultSeed())
	proxy.Intercept(schedule.Intercept)
	operator.start()
	s := h.installSpecimen(h.name)

	// A spell lasts until the work is done in spite of it, or until it has dealt this many faults.
	spell := func(rate float64, most int, begin func()) {
		limit := faultsDealt(schedule) + most
		schedule.SetRate(rate)
		begin()
		h.eventually("the spell of faults to end", func() error {
			if faultsDealt(schedule) >= limit {
				return nil
			}
			return s.converged()
		})
		schedule.SetRate(0)
		s.waitConverged()
	}
	for faultsDealt(schedule) < soakCount(len(faults.All), 500) {
		spell(0.25, soakCount(4, 15), s.nextRound)
		spell(0.75, soakCount(3, 6), s.disturb)
		if soaking && s.round%4 == 0 {
			operator.stop()
			s.disturb()
			spell(0.25, 15, func() { h.check(operator.Launch()) })
			operator.expected = true
		}
	}

	h.check(operator.Probe("/healthz"))
	s.wantUnharmed()
	taken := h.objectWrites(h.began).Resource("deployments").Accepted()
	if len(taken) != s.round {
		h.fail("the Deployment was written %d times in %d rounds:\n%v", len(taken), s.round, taken)
	}
	t.Logf("%d upgrades and %d repairs through %d faults: %v", s.round-1, s.edits, faultsDealt(schedule), schedule.Injected())
}

func faultsDealt(schedule *faults.Schedule) (total int) {
	for _, n := range schedule.Injected() {
		total += n
	}
	return total
}
