// Package fetch gets what an HTTP server must have.
package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Get returns the body at a URL. Any answer but 200 is an error.
func Get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s: %.200s", url, response.Status, body)
	}
	return body, err
}
