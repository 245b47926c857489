// Package deadline gives up on an API server that does not answer. rest.Config.Timeout would cut watches too.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Transport gives up on a request that is not answered in time. A watch has that long to start,
// and that long past the time at which it asked the server to end it.
type Transport struct {
	Next    http.RoundTripper
	Timeout time.Duration
	// Patient waits only for the answer to a read to begin. Writes, large answers and port-forwards take as long as they take.
	Patient bool
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.Patient && request.Method != http.MethodGet {
		return t.Next.RoundTrip(request)
	}
	ctx, cancel := context.WithCancel(request.Context())
	timer := time.AfterFunc(t.Timeout, cancel)
	body := &timedBody{
		release: func() { timer.Stop(); cancel() },
		explain: func(err error) error {
			// Left as it is, the error would read as a shutdown, which callers pass over in silence.
			if ctx.Err() != nil && request.Context().Err() == nil {
				return fmt.Errorf("the API server did not answer within %s", t.Timeout)
			}
			return err
		},
	}
	response, err := t.Next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	switch query := request.URL.Query(); {
	case response.StatusCode == http.StatusSwitchingProtocols:
		timer.Stop()
		return response, nil // the connection is the caller's now
	case t.Patient:
		timer.Stop()
	case query.Get("watch") == "true" && response.StatusCode == http.StatusOK:
		timer.Stop()
		if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
			timer.Reset(time.Duration(seconds)*time.Second + t.Timeout)
		}
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connection pool.
func (t Transport) WrappedRoundTripper() http.RoundTripper { return t.Next }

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
