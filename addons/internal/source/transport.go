package source

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// guard keeps credentials at home. On a redirect, Go's client would pass them to a subdomain or another port.
type guard struct {
	*access
	patience Patience
	// basic sends the credential unasked, as an HTTP repository expects. A registry asks first.
	basic bool
}

func (d download) registryClient() *http.Client {
	return &http.Client{Transport: guard{access: d.access, patience: d.patience}}
}

func (d download) repositoryClient() *http.Client {
	return &http.Client{Transport: guard{access: d.access, patience: d.patience, basic: true}}
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "ballast")
	request.Header.Del("Referer") // the repository's query may be a token
	if origin(request.URL) == g.home {
		if g.basic && g.credential != auth.EmptyCredential {
			request.SetBasicAuth(g.credential.Username, g.credential.Password)
		}
		return g.transport(g.certificates).RoundTrip(request)
	}
	// A registry may name a token service elsewhere, and that is sent the credential. What a redirect leads
	// to is sent none, and may not name a token service of its own.
	if request.Response == nil {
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

// transport keeps no connection open: downloads are rare, and a settled operator is silent.
func (g guard) transport(certificates []tls.Certificate) *http.Transport {
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	return &http.Transport{
		Proxy:                 func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:           (&net.Dialer{Timeout: g.patience.Connect}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: g.roots, Certificates: certificates, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:   g.patience.Answer,
		ResponseHeaderTimeout: g.patience.Answer,
		DisableKeepAlives:     true,
	}
}

func statusError(code int) error {
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		return fmt.Errorf("%d %s; check the credentials in chart.secretRef", code, http.StatusText(code))
	}
	return fmt.Errorf("%d %s", code, http.StatusText(code))
}

// steady strips from a network error what differs on each try, or is secret: local ports, the resolver's
// address, the time, signed addresses and response bodies.
func steady(err error) error {
	if refused, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError(refused.StatusCode)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot resolve %s", dns.Name)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("the server's certificate has expired, or is not yet valid")
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return errors.New("the server's certificate is signed by an unknown authority; add ca.crt to the Secret in chart.secretRef")
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return errors.New("timed out")
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return steady(operation.Err)
	}
	switch request, ok := errors.AsType[*url.Error](err); {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return statusError(http.StatusUnauthorized)
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the server does not speak TLS; use http://, or for a registry set chart.plainHTTP")
	case ok:
		return request.Err
	}
	return err
}
