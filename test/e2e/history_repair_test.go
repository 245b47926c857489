package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/store"
)

func (h *harness) deleteSegments(positions ...int) {
	h.t.Helper()
	segments := h.segments()
	for _, i := range positions {
		h.check(h.copyClient().Delete(h.ctx, segments[i].GetName(), metav1.DeleteOptions{}))
	}
}

// waitInCopy waits until the copy begins with these events.
func (h *harness) waitInCopy(want []store.Event) {
	h.t.Helper()
	h.eventually("the copy to be whole", func() error {
		result := h.run(h.historyUnaided("history", "--copy", "--verbose", "--limit=0", "-o", "json"))
		if result.Code != 0 {
			return fmt.Errorf("it cannot be read: %s", result.Stderr)
		}
		got := result.events()
		same := func(a, b store.Event) bool { return a.Cursor() == b.Cursor() && a.Message == b.Message }
		if !slices.EqualFunc(got[:min(len(got), len(want))], want, same) {
			return fmt.Errorf("it has %d events, and does not begin with the log's %d", len(got), len(want))
		}
		return nil
	})
}

func TestDeletedSegmentsOfTheCopyAreWrittenAgain(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	a := h.install(diffChart)
	// Each run of the operator begins a segment.
	for i := range 3 {
		op.restart()
		a.upgrade(withValues(fmt.Sprintf("image: 'web:%d'", i+2)))
	}
	h.waitCopied()
	want := h.run(h.historyUnaided("history", "--copy", "--verbose", "--limit=0", "-o", "json")).events()

	h.deleteSegments(0, 2)
	h.waitInCopy(want)
	op.waitMetric("ballast_history_copy_repairs_total", 1)

	op.stop()
	h.deleteSegments(1)
	op.start()
	h.waitInCopy(want)
	op.waitMetric("ballast_history_copy_repairs_total", 1)

	h.check(h.removeCopy(h.ctx))
	h.waitInCopy(want)
	op.waitMetric("ballast_history_copy_repairs_total", 2)

	// A copy that is whole again costs nothing. The operator would write 4 seconds after its start.
	mark := h.mark()
	op.restart()
	idle := h.settle()
	h.passTimers()
	h.wantEmpty("requests while idle", h.audited(idle).By(op.User.Name).Work())
	h.wantEmpty("writes after a restart", h.audited(mark).By(op.User.Name).Work().Writes())
}

func TestALogThatIsDamagedWhileTheOperatorRunsGetsItsPastBack(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	a := h.install(diffChart)
	h.waitCopied()

	h.check(os.Truncate(op.eventsFile(), 0))
	a.upgrade(withValues("image: 'web:2'"))
	op.wantGap("set aside")
	h.addonctl("history", "--limit=0").wantCode(0).wantOutput("Revision 1 is healthy.", "Revision 2 is healthy.")
	h.waitCopied()
	h.waitInCopy(withoutPasses(op.events(store.Query{Types: store.Types(), Until: op.logged(store.Gap)[1].Time})))
}
