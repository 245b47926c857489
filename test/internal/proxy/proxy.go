// Package proxy stands between a client and the API server, so that a test can change the answers.
package proxy

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// Interceptor answers a request itself, or passes it on to the API server.
type Interceptor func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)

// Rewriting passes each answer for a path through a function, which returns the body to send.
func Rewriting(path string, rewrite func(r *http.Request, body []byte) []byte) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path != path {
			apiServer.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		apiServer.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(rewrite(r, answer.Body.Bytes())) // Only a client that has gone makes this fail.
	}
}

// Proxy makes every request as one user. It does not carry port-forward.
type Proxy struct {
	// Config reaches the API server through the proxy.
	Config *rest.Config

	server      *httptest.Server
	apiServer   http.Handler
	interceptor atomic.Pointer[Interceptor]
	version     atomic.Pointer[version.Info]
}

// Start returns a proxy that changes nothing yet.
func Start(upstream *rest.Config) (*Proxy, error) {
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{apiServer: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	ca, err := cert.EncodeCertificates(p.server.Certificate())
	// Without any credential, kubectl asks for a user name.
	p.Config = &rest.Config{Host: p.server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}, BearerToken: "unused", QPS: -1}
	return p, err
}

// Intercept has every later request go to the interceptor. Nil removes it.
func (p *Proxy) Intercept(interceptor Interceptor) { p.interceptor.Store(&interceptor) }

// ReportVersion makes the server seem to have been replaced by a release such as v1.35.0: the version
// changes and watches end. kube-apiserver's own --version flag can change only the suffix.
func (p *Proxy) ReportVersion(gitVersion string) {
	parsed := utilversion.MustParseSemantic(gitVersion)
	p.version.Store(&version.Info{
		GitVersion: gitVersion, Major: strconv.Itoa(int(parsed.Major())), Minor: strconv.Itoa(int(parsed.Minor())),
	})
	p.Cut()
}

// Cut drops every open connection, and so every watch.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.Listener.Close() // First, or a client could start another watch that Close would wait for.
	p.Cut()
	p.server.Close()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("Authorization")
	if intercept := p.interceptor.Load(); intercept != nil && *intercept != nil {
		(*intercept)(w, r, http.HandlerFunc(p.forward))
		return
	}
	p.forward(w, r)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	if info := p.version.Load(); info != nil && r.URL.Path == "/version" {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(info) // Only a client that has gone makes this fail.
		return
	}
	p.apiServer.ServeHTTP(w, r)
}
