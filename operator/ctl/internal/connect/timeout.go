package connect

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const answerTimeout = 30 * time.Second

// impatient gives up on a read whose answer does not begin in time, so that one silent server
// cannot hang a pipeline. rest.Config.Timeout would cut watches and port-forwards too.
type impatient struct {
	next  http.RoundTripper
	limit time.Duration
}

func (t impatient) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || request.Header.Get("Upgrade") != "" {
		return t.next.RoundTrip(request)
	}
	ctx, cancel := context.WithCancel(request.Context())
	timer := time.AfterFunc(t.limit, cancel)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if inTime := timer.Stop(); err != nil {
		cancel()
		if !inTime {
			err = fmt.Errorf("no answer in %s", t.limit)
		}
		return nil, err
	}
	if response.Body == nil {
		response.Body = http.NoBody
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}
