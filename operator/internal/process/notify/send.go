package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/addons/egress"
	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
)

const (
	sendTimeout = 10 * time.Second
	// listedChanges and longestText keep a body small enough for any receiver: one that is refused is lost.
	listedChanges, longestText = 20, 3000
)

// serviceHost matches NAME.NAMESPACE.svc, with or without a cluster domain.
var serviceHost = regexp.MustCompile(`^([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.[a-z0-9.-]*)?$`)

// findService returns the Service that a host's name stands for, or nil if it stands for none.
func findService(ctx context.Context, services client.Reader, host string) (*corev1.Service, error) {
	name := serviceHost.FindStringSubmatch(strings.ToLower(host))
	if name == nil {
		return nil, nil
	}
	var service corev1.Service
	if err := services.Get(ctx, client.ObjectKey{Namespace: name[2], Name: name[1]}, &service); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &service, nil
}

// newClient asks the API server for the address of a Service, so that a message about cluster DNS does not need it.
// Other names go to the operator's resolver, which is the node's.
func newClient(services client.Reader) *http.Client {
	var dialer net.Dialer
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		proxy, err := egress.Proxy(request)
		if proxy == nil {
			return nil, err
		}
		// In a cluster with a domain of its own, only the API server can tell a Service's name from a public one.
		service, err := findService(request.Context(), services, request.URL.Hostname())
		if err != nil || service != nil {
			return nil, err
		}
		return proxy, nil
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address) // The transport has joined them.
		service, err := findService(ctx, services, host)
		if err == nil && service != nil && net.ParseIP(service.Spec.ClusterIP) != nil {
			address = net.JoinHostPort(service.Spec.ClusterIP, port)
		}
		return dialer.DialContext(ctx, network, address)
	}
	// A redirect would take the body, and its signature, somewhere else.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: sendTimeout, CheckRedirect: stay}
}

// send posts a notification once. Its errors name no part of the URL.
func (s settings) send(ctx context.Context, receivers *http.Client, n notification) error {
	body := s.body(n)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Ballast-Delivery", fmt.Sprintf("%s/%d", n.LogID, n.Seq))
	if len(s.hmacKey) > 0 {
		mac := hmac.New(sha256.New, s.hmacKey)
		mac.Write(body)
		request.Header.Set("X-Ballast-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	response, err := receivers.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return refusalOf(response, time.Now())
	}
	return nil
}

func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the receiver's name does not resolve")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is not trusted")
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("the receiver did not answer in %s", sendTimeout)
	}
	return errors.New("the receiver cannot be reached")
}

var slackMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (s settings) body(n notification) []byte {
	if !s.slack {
		n.Changes = n.Changes[:min(len(n.Changes), listedChanges)]
		return field.JSON(n)
	}
	lines := []string{
		fmt.Sprintf("[%s] %s: %s (%s, %s)", n.Cluster, cmp.Or(n.Addon, "Ballast"), n.Message, n.Type, n.Time.Format(time.RFC3339)),
	}
	if n.Dropped > 0 {
		lines = append(lines, fmt.Sprintf("Earlier notifications that were refused: %d. addonctl history has the events.", n.Dropped))
	}
	for _, detail := range [][2]string{{"Why", n.Cause}, {"By", n.Actor}, {"Reason", n.Reason}, {"Commit", n.Commit}} {
		if detail[1] != "" {
			lines = append(lines, detail[0]+": "+detail[1])
		}
	}
	text := excerpt.Of(problem.Legible(strings.Join(lines, "\n")), longestText)
	return field.JSON(struct {
		Text string `json:"text"`
		// Markdown is off, so that users' text stays text.
		Markdown bool `json:"mrkdwn"`
	}{Text: slackMarkup.Replace(text)})
}
