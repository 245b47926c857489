package e2e

import (
	"errors"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/ballast"
)

func TestAnOperatorWithNoElectionDoesNotStartBesideALeader(t *testing.T) {
	h := exclusive(t)
	leader := h.startOperator(electionFlags...)
	second := h.newOperator(ballast.Options{})
	mark := h.mark()
	h.check(second.Launch())
	h.eventually("the second operator to exit", func() error {
		if second.Running() {
			return errors.New("it runs")
		}
		return nil
	})
	if second.ExitCode() != 1 || !strings.Contains(second.output(), "give --leader-elect") {
		h.fail("it exited with %d:\n%s", second.ExitCode(), second.output())
	}
	h.wantEmpty("its writes", h.audited(mark).By(second.User.Name).Writes())

	// A leader that has died leaves its name on the Lease.
	leader.kill()
	second.start()
	h.install(diffChart)
}
