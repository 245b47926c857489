package source

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	"oras.land/oras-go/v2/registry/remote/auth"

	"ballast.sh/ballast/addons/egress"
)

// authTransport sends credentials only to trusted origins. On a redirect, Go's client would pass them to a subdomain or another port.
type authTransport struct {
	*access
	timeouts Timeouts
	// basic sends basic auth with the first request, as an HTTP repository expects. A registry sends a challenge first.
	basic bool
}

func (d download) registryClient() *http.Client {
	return &http.Client{Transport: authTransport{access: d.access, timeouts: d.timeouts}}
}

func (d download) repositoryClient() *http.Client {
	return &http.Client{Transport: authTransport{access: d.access, timeouts: d.timeouts, basic: true}}
}

func (g authTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "ballast")
	request.Header.Del("Referer") // the repository's query may be a token
	if g.trusts(request.URL) {
		if g.basic && g.credential != auth.EmptyCredential {
			request.SetBasicAuth(g.credential.Username, g.credential.Password)
		}
		return g.transport(g.certificates).RoundTrip(request)
	}
	// A registry may name a token service on another host, which gets the credential. The target of a redirect gets none, and may not
	// name a token service of its own. Only a redirected request has a Response.
	if request.Response == nil {
		if g.fromCloud {
			return nil, errors.New("refusing to send the cloud's token to a token service on another host")
		}
		return g.transport(nil).RoundTrip(request)
	}
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		return nil, errors.New("refusing to send credentials on to another host")
	}
	request.Header.Del("Authorization")
	response, err := g.transport(nil).RoundTrip(request)
	if err == nil {
		response.Header.Del("Www-Authenticate")
	}
	return response, err
}

// transport keeps no connection open, because downloads are rare and an idle operator should send nothing.
func (g authTransport) transport(certificates []tls.Certificate) *http.Transport {
	return &http.Transport{
		Proxy:                 egress.Proxy,
		DialContext:           (&net.Dialer{Timeout: g.timeouts.Connect}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: g.roots, Certificates: certificates, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:   g.timeouts.Answer,
		ResponseHeaderTimeout: g.timeouts.Answer,
		DisableKeepAlives:     true,
	}
}
