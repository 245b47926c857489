package notify

import (
	"net/http"
	"testing"
	"time"
)

func TestARefusalIsFinalOrSaysWhenToTryAgain(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		status     int
		retryAfter string
		final      bool
		wait       time.Duration
	}{
		{status: 400, final: true},
		{status: 403, final: true},
		{status: 413, final: true},
		{status: 422, retryAfter: "soon", final: true},
		{status: 307},
		{status: 401},
		{status: 404},
		{status: 429},
		{status: 500, retryAfter: "-5"},
		{status: 403, retryAfter: "60", wait: time.Minute},
		{status: 429, retryAfter: "999999999", wait: time.Hour},
		{status: 503, retryAfter: "Sun, 01 Mar 2026 12:02:00 GMT", wait: 2 * time.Minute},
	} {
		got := refusalOf(&http.Response{StatusCode: test.status, Header: http.Header{"Retry-After": {test.retryAfter}}}, now)
		if wait := max(0, got.retryAt.Sub(now)); got.isFinal() != test.final || wait != test.wait {
			t.Errorf("%+v: final is %t, and the wait %s", test, got.isFinal(), wait)
		}
	}
}
