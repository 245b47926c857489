package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// metric sums the series whose name and labels begin with the prefix. With none it returns -1.
func (o *testOperator) metric(prefix string) float64 {
	o.h.t.Helper()
	_, text := o.h.httpGet("http://"+o.MetricsAddr+"/metrics", "")
	sum, found := 0.0, false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			o.h.check(err)
			sum, found = sum+value, true
		}
	}
	if !found {
		return -1
	}
	return sum
}

func (o *testOperator) waitMetric(prefix string, want float64) {
	o.h.t.Helper()
	o.h.eventually(fmt.Sprintf("%s to be %v", prefix, want), func() error {
		if got := o.metric(prefix); got != want {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
}

// httpGet sends the token, if there is one, as a bearer token.
func (h *harness) httpGet(url, token string) (code int, body string) {
	h.t.Helper()
	request, err := http.NewRequestWithContext(h.ctx, http.MethodGet, url, nil)
	h.check(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	h.check(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	h.check(err)
	return response.StatusCode, string(data)
}

// noticeReasons returns, sorted, the reasons of the Kubernetes Events about an object, once for each time it was sent.
func (h *harness) noticeReasons(kind, name string) []string {
	h.t.Helper()
	about := "involvedObject.kind=" + kind + ",involvedObject.name=" + name
	events, err := h.Clientset.CoreV1().Events("").List(h.ctx, metav1.ListOptions{FieldSelector: about})
	h.check(err)
	var reasons []string
	for _, event := range events.Items {
		reasons = append(reasons, slices.Repeat([]string{event.Reason}, int(event.Count))...)
	}
	slices.Sort(reasons)
	return reasons
}

func (h *harness) waitNotice(kind, name, reason string) {
	h.t.Helper()
	h.eventually("an Event with reason "+reason, func() error {
		if reasons := h.noticeReasons(kind, name); !slices.Contains(reasons, reason) {
			return fmt.Errorf("the reasons are %v", reasons)
		}
		return nil
	})
}
