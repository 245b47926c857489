package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"ballast.sh/ballast/test/internal/node"
)

func TestAStalledAddonThatLosesItsPodsIsNotifiedAndRecoversOnlyOnceItIsReady(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator("--cluster-name=prod-eu")
	r := h.startReceiver()
	h.addNotifier("on-call", r.URL, "")
	available := fmt.Sprintf("ballast_addon_available{addon=%q}", h.name)
	a := h.install(diffChart, withValues("replicas: 1"))
	a.update(withValues("{replicas: 1, port: -1}"))
	r.waitFor(`"cluster":"prod-eu"`)
	h.rulePods(allPods(node.Hold))
	r.waitTold(2)
	op.waitMetric(available, 0)
	h.rulePods(nil)
	r.waitFor("available, but still stalled")
	op.waitMetric(available, 1)
	a.upgrade(withValues("{replicas: 1, port: 81}"))
	r.waitTold(4)
	wantSame(h, "the notifications", r.told(), []string{"failure Stalled 1", "failure Unavailable 1", "warning Available 1", "recovery Healthy 2"})
}

func TestARefusedNotificationIsDroppedAndRetryAfterIsObeyed(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	picky, busy := h.startReceiver(), h.startReceiver()
	picky.answerWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	var refusedAt, retriedAt atomic.Int64
	busy.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		if refusedAt.CompareAndSwap(0, time.Now().UnixNano()) {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		retriedAt.CompareAndSwap(0, time.Now().UnixNano())
		busy.trouble.Store(nil)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	h.addNotifier("picky", picky.URL, "")
	h.addNotifier("busy", busy.URL, "")
	a := h.install(diffChart, withValues("replicas: 1"))
	a.update(withValues("{replicas: 1, port: -1}"))
	op.waitMetric(`ballast_notifications_dropped_total{notifier="picky"}`, 1)
	picky.trouble.Store(nil)
	h.rulePods(allPods(node.Hold))

	picky.waitFor(fmt.Sprintf(`"cluster":%q,"dropped":1`, h.object("Namespace", "kube-system").field(".metadata.uid")))
	picky.waitFor(`"type":"Unhealthy"`) // It has not heard of the stall, so this is the first that it is told of the outage.
	busy.waitTold(2)
	wantSame(h, "what the busy receiver got", busy.told(), []string{"failure Stalled 1", "failure Unavailable 1"})
	if waited := time.Duration(retriedAt.Load() - refusedAt.Load()); waited < 3*time.Second {
		t.Errorf("the operator tried again after %s", waited)
	}
}
