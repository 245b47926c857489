package operator

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

const shortTimeout = 200 * time.Millisecond

// fetch sends a GET with the operator's client settings, and reads the whole answer.
func fetch(t *testing.T, timeout time.Duration, query string, handler http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	client, err := rest.HTTPClientFor(clientConfig(Options{Config: &rest.Config{Host: server.URL}, RequestTimeout: timeout}))
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+query, nil)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestRequestThatIsNeverAnsweredFails(t *testing.T) {
	silent := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	stuck := func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	for name, c := range map[string]struct {
		query   string
		handler http.HandlerFunc
	}{
		"no answer":                     {"", silent},
		"half an answer":                {"", stuck},
		"a watch that never starts":     {"?watch=true", silent},
		"a watch that outlives its end": {"?watch=true&timeoutSeconds=1", stuck},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := fetch(t, shortTimeout, c.query, c.handler); err == nil || !strings.Contains(err.Error(), "did not answer within") {
				t.Errorf("error = %v, want one that says that there was no answer", err)
			}
		})
	}
}

func TestQuietWatchOutlivesTheRequestTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	body, err := fetch(t, timeout, "?watch=true&timeoutSeconds=300", func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(timeout + shortTimeout)
		_, _ = io.WriteString(w, "event")
	})
	if body != "event" || err != nil {
		t.Errorf("got %q, %v; want the event", body, err)
	}
}

func TestOnlyTheAPIServerCanSayThatSomethingIsAbsentOrForbidden(t *testing.T) {
	for _, c := range []struct {
		header, value string
		believed      bool
	}{
		{"Content-Type", "text/html", false},
		{"Content-Type", "application/json", true},
		{"Content-Type", "application/vnd.kubernetes.protobuf", true},
		{"Audit-Id", "1", true},
	} {
		for _, code := range []int{http.StatusForbidden, http.StatusNotFound} {
			_, err := fetch(t, time.Minute, "", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set(c.header, c.value)
				w.WriteHeader(code)
			})
			if (err == nil) != c.believed {
				t.Errorf("%d with %s: %s: error = %v, want believed = %v", code, c.header, c.value, err, c.believed)
			}
		}
	}
}
