package source

import (
	"net/http"
	"net/url"
	"testing"
)

func TestChartsInTheClusterAreNotFetchedThroughTheProxy(t *testing.T) {
	t.Setenv("https_proxy", "http://proxy.invalid")
	t.Setenv("no_proxy", "none.invalid")
	transport := authTransport{access: &access{}}.transport(nil)
	for host, want := range map[string]bool{"charts.invalid": true, "museum.charts.svc": false, "registry.charts.svc.cluster.local:5000": false} {
		proxy, err := transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host}})
		if err != nil || (proxy != nil) != want {
			t.Errorf("the proxy for %s is %v (error: %v)", host, proxy, err)
		}
	}
}
