package source

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

var errCredentials = errors.New("check the credentials in chart.secretRef")

var errNotFound = errors.New("404 Not Found")

func statusError(code int) error {
	if code == http.StatusNotFound {
		return errNotFound
	}
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		return fmt.Errorf("%d %s; %w", code, http.StatusText(code), errCredentials)
	}
	return fmt.Errorf("%d %s", code, http.StatusText(code))
}

// stableError strips from a network error whatever is secret or differs on each try: local ports, the resolver's address, the time,
// signed URLs and response bodies. Otherwise each retry would change the Addon's status.
func stableError(err error) error {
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
		return errors.New("the server's certificate is signed by an unknown authority; " +
			"add ca.crt to the Secret in chart.secretRef")
	}
	if timedOut(err) {
		return errors.New("timed out")
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return stableError(operation.Err)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return statusError(http.StatusUnauthorized)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New("the server does not speak TLS; use http://, or for a registry set chart.plainHTTP")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	if ok && network.Timeout() {
		return true
	}
	return errors.Is(err, context.DeadlineExceeded)
}
