package metrics

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

const contestedStatus = `{"revision":3,"yielded":[{},{}],"contested":[{}],"conditions":[{"type":"Ready","status":"True"},{"type":"Available","reason":"Serving"}]}`

// leading returns the metrics of a leader, and a way to add events to its log.
func leading(t *testing.T) (*Metrics, func(...store.Event)) {
	log := eventlog.Open(eventlog.Options{Dir: t.TempDir()})
	t.Cleanup(func() { _ = log.Close() })
	m := New(func() *eventlog.Log { return log })
	return m, func(events ...store.Event) {
		log.Append(events...)
		for _, e := range events {
			m.Observe(e)
		}
	}
}

func reported(addon string) store.Event {
	return store.Event{Addon: addon, Type: store.Reported, Memo: store.Memo{Status: []byte(contestedStatus)}}
}

func scrape(t *testing.T, m *Metrics) string {
	recorder := httptest.NewRecorder()
	m.Handler().ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if recorder.Code != http.StatusOK {
		t.Fatalf("status %d: %s", recorder.Code, recorder.Body)
	}
	return recorder.Body.String()
}

func TestMetricsFollowTheLogAndForgetADeletedAddon(t *testing.T) {
	m, add := leading(t)
	add(store.Event{Addon: "dns", Type: store.Applied}, store.Event{Addon: "dns", Type: store.Repaired}, reported("dns"))
	text := scrape(t, m)
	for _, line := range []string{
		`ballast_leader 1`, `ballast_log_degraded 0`, `ballast_events_total{type="Repaired"} 1`,
		`ballast_applies_total{addon="dns"} 2`, `ballast_repairs_total{addon="dns"} 1`,
		`ballast_yielded_fields{addon="dns"} 2`, `ballast_contested_fields{addon="dns"} 1`,
		`ballast_addon_revision{addon="dns"} 3`, `ballast_addon_ready{addon="dns"} 1`, `ballast_addon_stalled{addon="dns"} 0`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("missing %s", line)
		}
	}
	if problems, err := testutil.GatherAndLint(m.registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}

	add(store.Event{Addon: "dns", Type: store.Deleted})
	if strings.Contains(scrape(t, m), "addon=") || len(m.writes) > 0 {
		t.Error("a deleted addon is still counted")
	}
}

func TestStandbySaysNothingOfTheLog(t *testing.T) {
	text := scrape(t, New(func() *eventlog.Log { return nil }))
	if !strings.Contains(text, "\nballast_leader 0\n") || strings.Contains(text, "ballast_log_") {
		t.Error(text)
	}
}

func TestAlertsNameOnlyMetricsThatExist(t *testing.T) {
	rules, err := fs.ReadFile(charts.Ballast(), "alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, add := leading(t)
	add(reported("dns"), store.Event{Addon: "checked", Type: store.Reported, Memo: store.Memo{Status: []byte(`{"checks": [{"name": "a"}]}`)}})
	m.NotifierFailing.WithLabelValues("chat")
	m.NotificationsDropped.WithLabelValues("chat")
	text := scrape(t, m)
	names := regexp.MustCompile(`ballast_\w+`).FindAllString(string(rules), -1)
	if len(names) == 0 {
		t.Fatal("the alerts name no metric")
	}
	for _, name := range names {
		if !strings.Contains(text, "# TYPE "+name+" ") {
			t.Errorf("the alerts name %s, which is not exported", name)
		}
	}
}

func TestOnlyAnAddonThatHasCeasedToServeIsReportedAsUnavailable(t *testing.T) {
	m, add := leading(t)
	for reason, want := range map[string]string{
		"Serving": "available 1, down 0", "NoReadyPods": "available 0, down 1", "CheckFailing": "available 0, down 0",
		"NotServingYet": "down 0", "NotWatched": "down 0",
	} {
		status := `{"conditions":[{"type":"Available","reason":"` + reason + `"}]}`
		add(store.Event{Addon: "dns", Type: store.Reported, Memo: store.Memo{Status: []byte(status)}})
		var got []string
		for _, match := range regexp.MustCompile(`ballast_addon_(available|down)\{addon="dns"\} (\d)`).FindAllStringSubmatch(scrape(t, m), -1) {
			got = append(got, match[1]+" "+match[2])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("with the reason %s, the series are %q, want %s", reason, got, want)
		}
	}
}

func TestTheInfoMetricHasWhatRunsAndNotWhatIsTried(t *testing.T) {
	m, add := leading(t)
	const newest = `"revision":2,"chart":{"name":"dns","version":"2.0.0","appVersion":"v8"}`
	for status, want := range map[string]string{
		newest: `{addon="dns",app_version="v8",chart="dns",chart_version="2.0.0"} 1`,
		newest + `,"running":{"revision":1,"chart":{"name":"a\"b","version":"1.0.0"}}`: `{addon="dns",app_version="",chart="a\"b",chart_version="1.0.0"} 1`,
		newest + `,"running":{"revision":0}`:                                           "",
		newest + `,"conditions":[{"type":"Available","reason":"NotServingYet"}]`:       "",
	} {
		add(store.Event{Addon: "dns", Type: store.Reported, Memo: store.Memo{Status: []byte("{" + status + "}")}})
		var got string
		for _, match := range regexp.MustCompile(`(?m)^ballast_addon_info(.*)`).FindAllStringSubmatch(scrape(t, m), -1) {
			got += match[1]
		}
		if got != want {
			t.Errorf("with %s, the series are %s, want %s", status, got, want)
		}
	}
}
