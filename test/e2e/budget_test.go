package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/fleet"
)

func TestRequestsPerAddonStayWithinBudget(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	addons := fleet.Fleet{Client: h.Client, Chart: h.publish("app", fleet.Chart()), Namespace: h.namespace, Size: 10}
	// The first addon pays for discovery and for starting the watches, which a real fleet shares among many more.
	h.install(nil, withName("first"), withChart(addons.Chart))
	mark := h.settle()

	wantWithinBudget := func(what string, budget int, roll func(context.Context) (time.Duration, error)) {
		t.Helper()
		ctx, cancel := context.WithTimeout(h.ctx, patience)
		defer cancel()
		if _, err := roll(ctx); err != nil {
			h.fail("%s: %v", what, err)
		}
		end := h.settle()
		requests := h.requests(mark)
		if mark = end; len(requests) > budget*addons.Size {
			t.Errorf("to %s %d addons took %d requests, want at most %d each; one addon's were:\n%v",
				what, addons.Size, len(requests), budget, requests.Mentioning(addons.Name(0)))
		}
	}
	wantWithinBudget("install", fleet.InstallRequests, addons.Install)
	wantWithinBudget("upgrade", fleet.UpgradeRequests, addons.Upgrade)
	h.wantNoRequests(mark)

	// One repair shows that the restarted operator is at work, and so that its silence about the rest counts.
	operator.restart()
	edited := h.object("ConfigMap", "first")
	edited.patch("kubectl-edit", "data: {message: edited}")
	edited.waitField(".data.message", "installed")
	h.wantNone("writes, or requests for single addons, after a restart", func() audit.Requests {
		writes := h.requests(mark).Writes().Where(func(r audit.Request) bool { return !strings.Contains(r.Name, "first") })
		return append(writes, h.requests(mark).Mentioning(h.namespace+"-")...)
	})
}
