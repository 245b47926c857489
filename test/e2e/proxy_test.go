package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/proxy"
)

// putServiceOnLoopback tells the operator that a Service's cluster IP is loopback, since a real one leads nowhere here.
func (h *harness) putServiceOnLoopback(p *proxy.Proxy, name string) {
	p.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path != "/api/v1/namespaces/"+h.namespace+"/services/"+name {
			apiServer.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "127.0.0.1"}}`)
	})
}

func TestNotificationsToAServiceBypassTheProxy(t *testing.T) {
	h := exclusive(t)
	webProxy, inCluster := h.startReceiver(), h.startReceiver()
	op, apiProxy := h.newProxiedOperator()
	op.Env = []string{"HTTP_PROXY=" + webProxy.URL, "http_proxy=" + webProxy.URL, "NO_PROXY=", "no_proxy="}
	h.putServiceOnLoopback(apiProxy, "hook")
	op.start()

	for name, domain := range map[string]string{"short": ".svc", "full": ".SVC.cluster.local.", "own-domain": ".svc.cluster.invalid"} {
		h.addNotifier(name, strings.Replace(inCluster.URL, "127.0.0.1", "hook."+h.namespace+domain, 1)+"/s3cr3t", "")
	}
	h.addonctl("notify", "test").wantCode(0)
	wantSame(h, "the posts that the proxy saw", len(webProxy.received()), 0)
	wantSame(h, "the posts that the Service got", len(inCluster.received()), 3)

	// This name only looks like a Service's.
	h.addNotifier("outside", "http://chat.team.svc.company.invalid/s3cr3t", "")
	h.addonctl("notify", "test", "outside").wantCode(0)
	webProxy.waitFor("notifier outside")
}
