package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"ballast.sh/ballast/addons/internal/fault"
)

var secretKeys = []string{"username", "password", ".dockerconfigjson", "ca.crt", "tls.crt", "tls.key"}

// access holds the credentials and the TLS settings for one repository.
type access struct {
	// trusted lists the origins that are sent the credential and the client certificate.
	trusted      []string
	credential   auth.Credential
	certificates []tls.Certificate
	roots        *x509.CertPool
	// fromCloud is set if the credential is a cloud's token. That is never sent to a token service on another host.
	fromCloud bool
	// identity is a digest of the fields above, for use in cache keys.
	identity string
}

func newAccess(repository *url.URL, plainHTTP bool, secret map[string][]byte) (a *access, err error) {
	if len(secret) > 0 && !slices.ContainsFunc(secretKeys, func(key string) bool { return len(secret[key]) > 0 }) {
		given := slices.Sorted(maps.Keys(secret))
		return nil, fmt.Errorf("it has none of the keys %s (keys: %s)", fault.List(secretKeys), fault.List(given))
	}
	a = &access{trusted: []string{origin(webAddress(*repository, plainHTTP))}}
	a.identity = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", a.trusted, repository.User.String(), secret)))
	if a.credential, err = credentialFor(repository, secret); err != nil {
		return nil, err
	}
	if a.roots, err = rootsWith(secret["ca.crt"]); err != nil {
		return nil, err
	}
	if len(secret["tls.crt"])+len(secret["tls.key"]) > 0 {
		pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
		if err != nil {
			return nil, errors.New("tls.crt and tls.key are not a certificate and its key, in PEM")
		}
		a.certificates = []tls.Certificate{pair}
	}
	return a, nil
}

// trusting returns an access that sends the credentials to one more origin.
func (a access) trusting(address *url.URL) *access {
	a.trusted = append(slices.Clip(a.trusted), origin(address))
	a.identity += " " + origin(address)
	return &a
}

func (a *access) trusts(address *url.URL) bool { return slices.Contains(a.trusted, origin(address)) }

func webAddress(repository url.URL, plainHTTP bool) *url.URL {
	if repository.Scheme != "oci" {
		return &repository
	}
	repository.Scheme = "https"
	if plainHTTP {
		repository.Scheme = "http"
	}
	if repository.Host == "docker.io" {
		repository.Host = "registry-1.docker.io"
	}
	return &repository
}

func origin(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + port
}

func credentialFor(repository *url.URL, secret map[string][]byte) (auth.Credential, error) {
	// A file given to kubectl create secret usually ends in a newline.
	line := func(key string) string { return strings.TrimRight(string(secret[key]), "\r\n") }
	if line("username") != "" || line("password") != "" {
		return auth.Credential{Username: line("username"), Password: line("password")}, nil
	}
	if config := secret[".dockerconfigjson"]; len(config) > 0 {
		return fromDockerConfig(config, repository.Host)
	}
	password, _ := repository.User.Password()
	return auth.Credential{Username: repository.User.Username(), Password: password}, nil
}

func fromDockerConfig(config []byte, host string) (auth.Credential, error) {
	store, err := credentials.NewMemoryStoreFromDockerConfig(config)
	if err != nil {
		return auth.EmptyCredential, errors.New(".dockerconfigjson is not a valid docker config") // the cause quotes it
	}
	hosts := []string{host}
	if dockerHub := []string{"docker.io", "index.docker.io", "registry-1.docker.io"}; slices.Contains(dockerHub, host) {
		hosts = dockerHub
	}
	for _, host := range hosts {
		if found, err := store.Get(context.Background(), host); err == nil && found != auth.EmptyCredential {
			return found, nil
		}
	}
	return auth.EmptyCredential, nil
}

// rootsWith adds to the system's roots, as a private repository may redirect to a public store.
func rootsWith(ca []byte) (*x509.CertPool, error) {
	if len(ca) == 0 {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(ca) {
		return nil, errors.New("ca.crt holds no certificate in PEM")
	}
	return roots, nil
}
