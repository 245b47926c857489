// Package egress has the one rule by which Ballast's programs choose between a proxy and a direct connection.
//
// They obey HTTP_PROXY, HTTPS_PROXY and NO_PROXY, except that addresses which exist only inside the cluster or on the node are always
// reached directly. A proxy could not reach those, and would see the tokens that are sent to them.
package egress

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// direct is in the syntax of NO_PROXY.
var direct = []string{
	// Services and pods. A name may end with the root's dot.
	".svc", ".svc.", ".cluster.local", ".cluster.local.",
	// Link-local addresses, where the clouds serve identities.
	"169.254.0.0/16", "fe80::/10",
	// The same services of AWS and Google, over IPv6 and by name.
	"fd00:ec2::/32", "fd20:ce::254", "metadata.google.internal", "metadata.google.internal.",
}

// Proxy is for the field of that name in an http.Transport.
func Proxy(request *http.Request) (*url.URL, error) {
	return settings().ProxyFunc()(request.URL)
}

// ParseURL reads an address, and reports whether it is that of an HTTP or HTTPS server.
func ParseURL(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	return address, err == nil && address.Host != "" && slices.Contains([]string{"http", "https"}, address.Scheme)
}

// ExtendNoProxy puts the rule into this process's environment, for the libraries that make transports of their own, and for child
// processes. Call it before the first request, because net/http reads the environment only once.
func ExtendNoProxy() error {
	noProxy := settings().NoProxy
	return errors.Join(os.Setenv("NO_PROXY", noProxy), os.Setenv("no_proxy", noProxy))
}

func settings() *httpproxy.Config {
	config := httpproxy.FromEnvironment()
	// Some programs take the asterisk for every host only if it stands alone.
	if config.NoProxy == "*" {
		return config
	}
	// In a pod, KUBERNETES_SERVICE_HOST is the API server.
	hosts := slices.Concat([]string{config.NoProxy, os.Getenv("KUBERNETES_SERVICE_HOST")}, direct)
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
	config.NoProxy = strings.Join(hosts, ",")
	return config
}
