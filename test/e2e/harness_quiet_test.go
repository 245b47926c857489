package e2e

import (
	"fmt"
	"time"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/replicas"
)

// quietWindow is how long nothing must happen to show that nothing will.
const quietWindow = 2 * time.Second

// mark returns the present end of the audit log, to count requests from.
func (h *harness) mark() audit.Mark {
	h.t.Helper()
	mark, err := h.cluster.Audit.Mark()
	h.check(err)
	return mark
}

// audited returns every user's requests since the mark.
func (h *harness) audited(since audit.Mark) audit.Requests {
	h.t.Helper()
	requests, err := h.cluster.Audit.Since(since)
	h.check(err)
	return requests
}

// requests returns those of the test's operators since the mark, less watches and the lease.
// Of the shared operator's, it returns those that have h.name in their namespace, name or selector.
func (h *harness) requests(since audit.Mark) audit.Requests {
	h.t.Helper()
	var users []string
	for _, operator := range h.operators {
		users = append(users, operator.User.Name)
	}
	requests := h.audited(since).By(users...).Work()
	if h.sharing {
		return requests.Mentioning(h.name)
	}
	return requests
}

// objectWrites returns the operators' writes since the mark, less those to Addons, Events and Ballast's own namespace.
func (h *harness) objectWrites(since audit.Mark) audit.Requests {
	h.t.Helper()
	return h.requests(since).Writes().Where(func(r audit.Request) bool {
		return r.Group != "ballast.sh" && r.Resource != "events" && r.Namespace != "ballast-system" &&
			(r.Resource != "namespaces" || r.Name != "ballast-system")
	})
}

// settle waits until the operator has made no request for half a quiet window, and returns a mark there.
func (h *harness) settle() audit.Mark {
	h.t.Helper()
	mark := h.mark()
	h.eventually("the operator to go quiet", func() error {
		time.Sleep(quietWindow / 2)
		next, requests := h.mark(), h.requests(mark)
		if mark = next; len(requests) > 0 {
			return fmt.Errorf("it still sends:\n%v", requests)
		}
		return nil
	})
	return mark
}

// wantNoRequests lets a quiet window pass, and fails the test if the operator has made a request since the mark.
func (h *harness) wantNoRequests(since audit.Mark) {
	h.t.Helper()
	h.wantNone("requests", func() audit.Requests { return h.requests(since) })
}

// wantNoWrites is wantNoRequests for writes of any kind, an Addon's status too.
func (h *harness) wantNoWrites(since audit.Mark) {
	h.t.Helper()
	h.wantNone("writes", func() audit.Requests { return h.requests(since).Writes() })
}

// wantNoObjectWrites is wantNoRequests for what objectWrites returns.
func (h *harness) wantNoObjectWrites(since audit.Mark) {
	h.t.Helper()
	h.wantNone("writes to managed objects", func() audit.Requests { return h.objectWrites(since) })
}

func (h *harness) wantNone(what string, requests func() audit.Requests) {
	h.t.Helper()
	time.Sleep(quietWindow)
	if len(h.requests(h.began)) == 0 {
		h.fail("the audit log has no request at all from the operator for this test, so its silence shows nothing")
	}
	if got := requests(); len(got) > 0 {
		h.fail("the operator made %d %s, want none:\n%v", len(got), what, got)
	}
}

// replicaWatch records each change of a workload's spec.replicas.
type replicaWatch struct {
	object *testObject
	watch  *replicas.Watch
}

// watchReplicas starts recording. The workload need not exist yet.
func (o *testObject) watchReplicas() *replicaWatch {
	o.h.t.Helper()
	watch, err := replicas.Start(o.h.ctx, o.client(), o.name)
	o.h.check(err)
	return &replicaWatch{object: o, watch: watch}
}

// moves returns every change so far. It fails the test if the watch never saw the workload.
func (w *replicaWatch) moves() replicas.Moves {
	h := w.object.h
	h.t.Helper()
	moves, err := w.watch.Moves(h.ctx)
	h.check(err)
	return moves
}

// wantNoDips fails the test if the count has fallen, other than by one of these field managers.
func (w *replicaWatch) wantNoDips(autoscalers ...string) {
	h := w.object.h
	h.t.Helper()
	moves := w.moves()
	if dips := moves.Dips(autoscalers...); len(dips) > 0 {
		h.fail("%v dipped %d times: %+v\nall its moves: %+v", w.object, len(dips), dips, moves)
	}
}
