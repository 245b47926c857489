package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var errUnauthorized = errors.New("the history server refused the token")

// Client reads a running operator's log.
type Client struct {
	// URL is the history server's, such as http://127.0.0.1:19471.
	URL   string
	Token string
	// HTTP is nil for http.DefaultClient.
	HTTP *http.Client
}

// Query returns the first page of an answer.
func (c Client) Query(ctx context.Context, query Query) (Page, error) {
	return ask[Page](ctx, c, EventsPath, encodeQuery(query))
}

// At returns the state as it was at a time.
func (c Client) At(ctx context.Context, t time.Time) (Moment, error) {
	return ask[Moment](ctx, c, StatePath, url.Values{"at": {formatTime(t)}})
}

// Download writes a consistent copy of the log's file. To save one that an operator can start from, use eventlog.Backup.
func (c Client) Download(ctx context.Context, w io.Writer) error {
	body, err := c.get(ctx, BackupPath, nil)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if _, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("copying the log: %w", err)
	}
	return nil
}

func ask[T Page | Moment](ctx context.Context, c Client, path string, values url.Values) (T, error) {
	var answer T
	body, err := c.get(ctx, path, values)
	if err != nil {
		return answer, err
	}
	defer func() { _ = body.Close() }()
	if err := json.NewDecoder(body).Decode(&answer); err != nil {
		return answer, fmt.Errorf("reading the history server's answer: %w", err)
	}
	return answer, nil
}

func (c Client) get(ctx context.Context, path string, values url.Values) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(c.URL, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = values.Encode()
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		// The client's own wrapper only adds the address, which is a port-forward's.
		return nil, fmt.Errorf("reaching the history server: %w", errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, errUnauthorized
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	return nil, fmt.Errorf("the history server answered %s: %s", response.Status, strings.TrimSpace(string(said)))
}
