package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/version"
)

// clientConfig returns the settings that every client of the operator shares.
func clientConfig(o Options) *rest.Config {
	config := rest.CopyConfig(o.Config)
	config.UserAgent = "addon-operator/" + version.String()
	// The server's priority and fairness sets the pace, and Concurrency bounds what is in flight.
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandlerWithContext = warnings{o.Logger}
	// Config.Timeout would cut watches too.
	config.Timeout = 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return genuine{deadline{next, o.RequestTimeout}} })
	return config
}

// warnings keeps the API server's warnings for debugging: it repeats them with every request.
type warnings struct{ logger logr.Logger }

func (w warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.logger.V(1).Info("The API server warns", "warning", text)
}

// genuine turns a 403 or 404 from something in front of the API server into a plain error.
// client-go would take a load balancer's error page to mean that the object is absent.
type genuine struct{ next http.RoundTripper }

func (g genuine) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if err != nil || (response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusForbidden) {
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
func (g genuine) WrappedRoundTripper() http.RoundTripper { return g.next }

// deadline gives up on a request that is not answered in time. A watch has that long to start,
// and that long past the time at which it asked the server to end it.
type deadline struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (d deadline) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	timer := time.AfterFunc(d.timeout, cancel)
	body := &timedBody{
		release: func() { timer.Stop(); cancel() },
		explain: func(err error) error {
			// Left as it is, the error would read as a shutdown, which callers pass over in silence.
			if ctx.Err() != nil && request.Context().Err() == nil {
				return fmt.Errorf("the API server did not answer within %s", d.timeout)
			}
			return err
		},
	}
	response, err := d.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	if query := request.URL.Query(); query.Get("watch") == "true" && response.StatusCode == http.StatusOK {
		timer.Stop()
		if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
			timer.Reset(time.Duration(seconds)*time.Second + d.timeout)
		}
	}
	body.ReadCloser, response.Body = response.Body, body
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connection pool.
func (d deadline) WrappedRoundTripper() http.RoundTripper { return d.next }

// timedBody keeps a request's timer running until its answer has been read.
type timedBody struct {
	io.ReadCloser
	release func()
	explain func(error) error
}

func (b *timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
