package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/proxy"
)

// refuse has the proxy answer 403 to the requests whose path ends so, and counts them.
func refuse(p *proxy.Proxy, suffix string) *atomic.Int32 {
	var refused atomic.Int32
	p.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			apiServer.ServeHTTP(w, r)
			return
		}
		refused.Add(1)
		http.Error(w, "no", http.StatusForbidden)
	})
	return &refused
}

func (h *harness) waitCount(what string, count *atomic.Int32, least int32) {
	h.t.Helper()
	h.eventually(what, func() error {
		if got := count.Load(); got < least {
			return fmt.Errorf("the count is %d, want %d", got, least)
		}
		return nil
	})
}

func TestDiscoveryThatMissesAddonsDeletesNoRevision(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	operator.start()
	a := h.install(webChart())

	var hidden atomic.Int32
	p.Intercept(proxy.Rewriting("/apis", func(_ *http.Request, body []byte) []byte {
		hidden.Add(1)
		return bytes.ReplaceAll(body, []byte(v1.GroupVersion.Group), []byte("other.example.com"))
	}))
	mark := h.settle()
	operator.restart()
	h.waitCount("the operator to read discovery", &hidden, 1)
	// It reads discovery again and again, so passTimers would wait in vain for it to go quiet.
	for range 2 {
		h.check(operator.Clock.Step(h.ctx, longestTimer))
		h.waitCount("the operator to read discovery again", &hidden, hidden.Load()+3)
	}
	h.wantEmpty("the operator's writes", h.requests(mark).Writes())

	p.Intercept(nil)
	h.object("ConfigMap", "web").patch("someone", "data: {colour: pink}")
	h.object("ConfigMap", "web").waitField(".data.colour", "red")
	wantSame(h, "the stored revisions", a.storedRevisions(), 1)
}

func TestUnreadableAutoscalersHoldACountAndCauseNoRollback(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	operator.start()
	chart := webChart()
	chart["templates/hook.yaml"] = chartHookJob("migrate", "app", "pre-upgrade")
	a := h.install(chart)

	release := h.holdJobs()
	a.update(withValues("replicas: 2"))
	h.object("Job", "migrate").waitExists()
	refused := refuse(p, "/horizontalpodautoscalers")
	p.Cut()
	h.waitCount("a second refusal, by when the first has been answered", refused, refused.Load()+2)
	release()
	a.waitCondition(v1.ConditionReconciling, "", "cannot tell whether an autoscaler")

	a.update(withSpec("timeout: 100ms"))
	h.passTimers()
	h.object("Deployment", "web").wantField(".spec.replicas", "1")
	wantSame(h, "the failures", len(a.history(store.Failed)), 0)
	a.update(withSpec("timeout: 5m"))
	a.waitCondition(v1.ConditionReconciling, "")
	p.Intercept(nil)
	a.waitRevision(2)
}

func TestUnwritableStatusIsRetriedWithBackoff(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	operator.start()
	refused := refuse(p, "/status")
	chart := webChart()
	chart["templates/hook.yaml"] = chartHookJob("seed", "app", "pre-install")
	a := h.createAddon(chart)

	a.waitEvents(store.HookFinished, 1)
	h.waitCount("the status to be refused", refused, 1)
	before := refused.Load()
	h.before(defaultTimeout).passTimers()
	if tries := refused.Load() - before; tries == 0 || tries > 20 {
		t.Errorf("the status was sent %d more times, want 1 to 20", tries)
	}
	p.Intercept(nil)
	a.waitReady()
}
