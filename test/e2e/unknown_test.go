package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/proxy"
)

// refusing answers 403 to the requests that match, and counts them.
func refusing(match func(*http.Request) bool, refused chan<- struct{}) proxy.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if !match(r) {
			apiServer.ServeHTTP(w, r)
			return
		}
		select {
		case refused <- struct{}{}:
		default:
		}
		http.Error(w, "no", http.StatusForbidden)
	}
}

func TestDiscoveryThatMissesAddonsDeletesNoRevision(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	operator.start()
	a := h.install(webChart())

	p.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path != "/apis" {
			apiServer.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		apiServer.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(v1.GroupVersion.Group), []byte("other.example.com")))
	})
	mark := h.settle()
	operator.restart()
	h.wantNoWrites(mark)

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

	release, refused := h.holdJobs(), make(chan struct{})
	a.update(withValues("replicas: 2"))
	h.object("Job", "migrate").waitExists()
	p.Intercept(refusing(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") }, refused))
	p.Cut()
	<-refused
	<-refused // the first has been answered
	release()
	a.waitCondition(v1.ConditionReconciling, "", "cannot tell whether an autoscaler")

	a.update(withSpec("timeout: 100ms"))
	h.consistently("the count", func() error { return h.object("Deployment", "web").hasField(".spec.replicas", "1") })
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
	refused := make(chan struct{}, 1000)
	p.Intercept(refusing(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/status") }, refused))
	chart := webChart()
	chart["templates/hook.yaml"] = chartHookJob("seed", "app", "pre-install")
	a := h.createAddon(chart)

	a.waitEvents(store.HookFinished, 1)
	before := len(refused)
	time.Sleep(quietWindow)
	if tries := len(refused) - before; tries > 20 {
		t.Errorf("the status was sent %d times in %s", tries, quietWindow)
	}
	p.Intercept(nil)
	a.waitReady()
}
