package notify

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// longestRetryAfter keeps a receiver's mistake from silencing a notifier for days.
const longestRetryAfter = time.Hour

// refusal is an answer other than 2xx.
type refusal struct {
	status int
	// retryAt is when the receiver allows the next post. It is zero without a Retry-After header.
	retryAt time.Time
}

func refusalOf(response *http.Response, now time.Time) refusal {
	var delay time.Duration
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		delay = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		delay = date.Sub(now)
	} else {
		return refusal{status: response.StatusCode}
	}
	return refusal{status: response.StatusCode, retryAt: now.Add(min(delay, longestRetryAfter))}
}

func (r refusal) Error() string {
	return fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status))
}

// isFinal reports whether the receiver objects to this notification, so that sending it again would only hold up later ones.
func (r refusal) isFinal() bool {
	switch r.status {
	case http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	case http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired, http.StatusGone:
		// These are about the address. No later notification would pass either, and all of them will once that is put right.
		return false
	}
	return r.status/100 == 4 && r.retryAt.IsZero()
}
