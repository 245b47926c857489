package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/store"
)

func TestByDefaultEachFailureIsSentOnceWithItsRecovery(t *testing.T) {
	status := func(conditions string) store.Event {
		return store.Event{Type: store.Reported, Memo: store.Memo{StatusChanges: []byte(`{"conditions": [` + conditions + `]}`)}}
	}
	duringRollout := store.Event{Type: store.CheckFailed}
	atRest := store.Event{Type: store.CheckFailed, Memo: store.Memo{Troubled: true}}
	const ready, unrepaired = `{"type": "Ready", "status": "True"}`, `{"type": "Drifted", "status": "True", "reason": "RepairFailed"}`
	const (
		stalled = `{"type": "Ready", "status": "False"}, {"type": "Stalled", "status": "True"}`
		serving = `,{"type": "Available", "status": "True"}`
		lost    = `,{"type": "Available", "status": "False"}`
	)
	for want, events := range map[string][]store.Event{
		"": {{Type: store.Healthy}, status(ready), duringRollout},
		"failure Failed, recovery Healthy": {
			duringRollout, {Type: store.Failed}, {Type: store.Unhealthy}, status(""), {Type: store.Healthy}, status(ready),
		},
		"failure Stalled, failure Unavailable, warning Available, failure Unavailable": {
			{Type: store.Stalled}, status(stalled + serving), {Type: store.Unavailable}, {Type: store.Unhealthy}, status(stalled + lost),
			{Type: store.Healthy}, status(stalled + serving), status(stalled + serving), {Type: store.Unavailable},
		},
		"failure Unhealthy, failure Unavailable": {
			{Type: store.Unhealthy}, status(serving[1:]), {Type: store.Unavailable},
		},
		"failure Unhealthy, recovery Healthy, failure CheckFailed": {
			{Type: store.Unhealthy}, {Type: store.Unavailable}, status(lost[1:]), {Type: store.Healthy}, status(ready + serving),
			{Type: store.CheckFailed, Memo: store.Memo{Troubled: true}}, {Type: store.Unavailable}, status(lost[1:]),
		},
		"failure Unavailable, recovery Healthy": {
			{Type: store.Unavailable}, {Type: store.Unhealthy}, status(lost[1:]), {Type: store.Healthy}, status(ready + serving),
		},
		"failure Failed, warning Available": {
			{Type: store.Failed, Revision: 2}, status(stalled + serving), {Type: store.Healthy, Revision: 3}, status(stalled + serving),
		},
		"failure CheckFailed, failure Stalled":    {atRest, {Type: store.Stalled, Revision: 2}, status(stalled + lost)},
		"failure Unhealthy, recovery Healthy":     {{Type: store.Unhealthy}, status(`{"type": "Ready", "status": "False", "reason": "Deferred"}`)},
		"failure Failed, failure Failed":          {{Type: store.Failed, Revision: 2}, {Type: store.Failed, Revision: 3}},
		"failure Stalled, recovery Healthy":       {{Type: store.Stalled}, {Type: store.Stalled}, status(ready)},
		"failure Unhealthy":                       {{Type: store.Unhealthy}, {Type: store.Healthy, Memo: store.Memo{Troubled: true}}},
		"failure RepairFailed":                    {{Type: store.RepairFailed}, status(ready + "," + unrepaired)},
		"failure CheckFailed, recovery Deleted":   {atRest, atRest, {Type: store.Deleted}},
		"failure Contested, recovery Uncontested": {{Type: store.Contested}, {Type: store.Uncontested}},
	} {
		var sent []string
		var p position
		for _, e := range events {
			var n *notification
			e.Addon = "dns"
			if p, n = (settings{}).next(p, e); n != nil {
				sent = append(sent, fmt.Sprint(n.Kind, " ", n.Type))
			}
		}
		if diff := cmp.Diff(want, strings.Join(sent, ", ")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFailureThatWasDroppedDoesNotSilenceTheNext(t *testing.T) {
	var p position
	delivered, dropped := settings{}.next(p, store.Event{Addon: "dns", Type: store.Stalled, Seq: 7})
	p = p.dropping(*dropped, delivered)
	if _, next := (settings{}).next(p, store.Event{Addon: "dns", Type: store.Unhealthy}); next == nil || p.Dropped != 1 || p.After.Seq != 7 {
		t.Errorf("from %+v, the next failure gives %+v", p, next)
	}
}

func TestBadSettingsNameTheKeyAndNeverTheURL(t *testing.T) {
	for want, data := range map[string]map[string][]byte{
		"key url":    {"url": []byte("hooks.example/s3cr3t\x7f")},
		"key format": {"url": []byte("https://hooks.example/s3cr3t\n"), "format": []byte("teams")},
		`"Faild"`:    {"url": []byte("https://hooks.example/s3cr3t"), "types": []byte("stalled, Faild\r\n")},
	} {
		if _, err := parseSettings(data); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("want an error about %s, got %v", want, err)
		}
	}
}

func TestUsersTextStaysTextInSlackAndNoRedirectIsFollowed(t *testing.T) {
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	s, _ := parseSettings(map[string][]byte{"url": []byte(server.URL + "/s3cr3t"), "format": []byte("slack")})
	err := s.send(t.Context(), newClient(nil), notification{Kind: failure, Cluster: "<eu>", Event: store.Event{Addon: "dns", Type: store.Failed, Message: "<!channel> *a*\u202e"}})
	want := []string{`{"text":"[&lt;eu&gt;] dns: &lt;!channel&gt; *a*\\u202e (Failed, 0001-01-01T00:00:00Z)","mrkdwn":false}`}
	if diff := cmp.Diff(want, bodies); diff != "" || err == nil || err.Error() != "the receiver answered 307 Temporary Redirect" {
		t.Error(diff, err)
	}
}
