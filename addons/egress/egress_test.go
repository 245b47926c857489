package egress

import (
	"net/http"
	"net/url"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

// These tests only ask which proxy would be used. They connect to nothing.
func TestOnlyAddressesOutsideTheClusterAndTheNodeAreProxied(t *testing.T) {
	for name, value := range map[string]string{
		"http_proxy": "http://proxy.invalid", "NO_PROXY": ".corp.invalid", "no_proxy": "", "KUBERNETES_SERVICE_HOST": "10.96.0.1",
	} {
		t.Setenv(name, value)
	}
	check := func(what string, proxyFor func(*url.URL) (*url.URL, error)) {
		for host, want := range map[string]bool{
			"charts.invalid": true, "10.0.0.7": true, "charts.team.svc.company.invalid": true, "mysvc": true,
			"charts.corp.invalid": false, "10.96.0.1:443": false,
			"hook.team.svc": false, "Hook.Team.SVC:8080": false, "hook.team.svc.cluster.local": false, "hook.team.svc.cluster.local.": false,
			"169.254.169.254": false, "169.254.170.23": false, "[fd00:ec2::23]": false, "[fe80::1]": false, "metadata.google.internal": false,
		} {
			if proxy, err := proxyFor(&url.URL{Scheme: "http", Host: host}); err != nil || (proxy != nil) != want {
				t.Errorf("%s: the proxy for %s is %v (error: %v)", what, host, proxy, err)
			}
		}
	}
	check("Ballast's transports", func(u *url.URL) (*url.URL, error) { return Proxy(&http.Request{URL: u}) })
	if err := ExtendNoProxy(); err != nil {
		t.Fatal(err)
	}
	check("a library's transport", httpproxy.FromEnvironment().ProxyFunc())
}
