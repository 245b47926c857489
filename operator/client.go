package operator

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/kube/deadline"
	"ballast.sh/ballast/operator/internal/version"
)

// clientConfig returns the settings that every client of the operator shares.
func clientConfig(o Options) *rest.Config {
	config := rest.CopyConfig(o.Config)
	config.UserAgent = "addon-operator/" + version.String()
	// The server's priority and fairness sets the pace, and Concurrency bounds what is in flight.
	config.QPS = -1
	config.RateLimiter = nil
	config.WarningHandlerWithContext = warnings{o.Logger}
	// Config.Timeout would cut watches too.
	config.Timeout = 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return proxyErrorTransport{deadline.Transport{Next: next, Timeout: o.RequestTimeout}}
	})
	return config
}

// warnings keeps the API server's warnings for debugging: it repeats them with every request.
type warnings struct{ logger logr.Logger }

func (w warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.logger.V(1).Info("The API server warns", "warning", text)
}

// proxyErrorTransport turns a 403 or 404 from something in front of the API server into a plain error.
// client-go would take a load balancer's error page to mean that the object is absent.
type proxyErrorTransport struct{ next http.RoundTripper }

func (t proxyErrorTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || !slices.Contains([]int{http.StatusNotFound, http.StatusForbidden}, response.StatusCode) {
		return response, err
	}
	// The API server marks every answer. Where a proxy strips the mark, the format still tells.
	format := response.Header.Get("Content-Type")
	if response.Header.Get("Audit-Id") != "" || strings.Contains(format, "json") || strings.Contains(format, "kubernetes") {
		return response, nil
	}
	_ = response.Body.Close()
	return nil, fmt.Errorf("something in front of the API server answered %s", response.Status)
}

// WrappedRoundTripper lets client-go reach the connection pool.
func (t proxyErrorTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
