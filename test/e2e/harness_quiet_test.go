package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/fetch"
)

// quietPeriod is long enough for a watch to tell the operator of a change, and for it to react.
const quietPeriod = time.Second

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

// requests returns those of the test's operators since the mark, less watches, the lease and the copy of history.
// Of the shared operator's, it returns those that have h.name in their namespace, name or selector.
func (h *harness) requests(since audit.Mark) audit.Requests {
	h.t.Helper()
	users := []string{h.operatorPodUser}
	for _, operator := range h.operators {
		users = append(users, operator.User.Name)
	}
	requests := h.audited(since).By(users...).Managing()
	if h.sharing {
		return requests.Mentioning(h.name)
	}
	return requests
}

// objectWrites returns the operators' writes since the mark, less those to Addons, their CRD, Events and Ballast's own namespace.
func (h *harness) objectWrites(since audit.Mark) audit.Requests {
	h.t.Helper()
	return h.requests(since).Writes().Where(func(r audit.Request) bool {
		return r.Group != "ballast.sh" && r.Name != "addons.ballast.sh" && r.Resource != "events" && r.Namespace != ballast.Namespace &&
			(r.Resource != "namespaces" || r.Name != ballast.Namespace)
	})
}

// ownWrites returns the writes of the test itself, and of the commands that it ran.
func (h *harness) ownWrites(since audit.Mark) audit.Requests {
	h.t.Helper()
	return h.audited(since).By(h.name).Writes()
}

// settle waits until the operator has nothing to do but wait for its timers, and returns a mark there.
func (h *harness) settle() audit.Mark {
	h.t.Helper()
	return h.waitQuiet(quietPeriod)
}

// waitQuiet waits until the operator has made no request for a period, and has no work under way that could lead to one.
func (h *harness) waitQuiet(period time.Duration) audit.Mark {
	h.t.Helper()
	mark := h.mark()
	h.eventually("the operator to go quiet", func() error {
		time.Sleep(period)
		work := h.workUnderWay()
		since := mark
		mark = h.mark()
		if requests := h.requests(since); len(work) > 0 || len(requests) > 0 {
			return fmt.Errorf("it is still at work (%s), or sends:\n%v", work, requests)
		}
		return nil
	})
	return mark
}

// workMetrics count the fetches, renders and checks, the reconciles, and the addons in the queue.
var workMetrics = regexp.MustCompile(
	`(?m)^(ballast_jobs_running|(controller_runtime_active_workers|workqueue_depth)\{controller="addon".*\}) [1-9].*`)

// workUnderWay returns those of workMetrics that are not zero. An operator that does not answer has none.
func (h *harness) workUnderWay() (work [][]byte) {
	ctx, cancel := context.WithTimeout(h.ctx, 5*time.Second)
	defer cancel()
	for _, o := range h.operators {
		metrics, _ := fetch.Get(ctx, "http://"+o.MetricsAddr+"/metrics")
		work = append(work, workMetrics.FindAll(metrics, -1)...)
	}
	return work
}

// wantNoRequests passes every timer, and fails the test if the operator has made a request since the mark.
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
	h.passTimers()
	if len(h.requests(h.began)) == 0 {
		h.fail("the audit log has no request at all from the operator for this test, so its silence shows nothing")
	}
	h.wantEmpty("the operator's "+what, requests())
}

// wantEmpty fails the test if there are any of these requests. It lets no time pass.
func (h *harness) wantEmpty(what string, requests audit.Requests) {
	h.t.Helper()
	if len(requests) > 0 {
		h.fail("%s: there are %d, want none:\n%v", what, len(requests), requests)
	}
}

// created picks the requests that made an object.
func created(r audit.Request) bool { return r.Code == http.StatusCreated }
