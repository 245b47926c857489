// Package metrics describes the operator to Prometheus. All that it says of addons comes from
// the event log, and no label holds a path, a manager or an object, so series stay bounded.
package metrics

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"ballast.sh/ballast/operator/internal/version"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// Metrics counts events and requests, and reads the rest from the log when it is scraped.
type Metrics struct {
	// Jobs counts the fetches, renders and checks that are under way.
	Jobs prometheus.Gauge
	// CopyFailing is 1 while the copy of history cannot be written, and NotifierFailing while a notifier cannot deliver.
	CopyFailing     prometheus.Gauge
	NotifierFailing *prometheus.GaugeVec
	// NotificationsDropped counts those that a receiver has refused for good.
	NotificationsDropped *prometheus.CounterVec
	// CopyRepairs counts the times that deleted segments of the copy were written again.
	CopyRepairs prometheus.Counter

	log      func() *eventlog.Log
	registry *prometheus.Registry
	events   *prometheus.CounterVec
	requests *prometheus.CounterVec

	mu     sync.Mutex
	writes map[string]writes
}

// writes counts what was sent to one addon's objects.
type writes struct{ applies, repairs float64 }

// New returns the metrics of an operator. log returns nil while it does not lead.
func New(log func() *eventlog.Log) *Metrics {
	m := &Metrics{log: log, registry: prometheus.NewRegistry(), writes: map[string]writes{}}
	auto := promauto.With(m.registry)
	m.events = auto.NewCounterVec(prometheus.CounterOpts{
		Name: "ballast_events_total", Help: "Events appended to the log, by type.",
	}, []string{"type"})
	m.requests = auto.NewCounterVec(prometheus.CounterOpts{
		Name: "ballast_api_requests_total", Help: "Requests that the API server answered, by method and status code.",
	}, []string{"method", "code"})
	m.Jobs = auto.NewGauge(prometheus.GaugeOpts{Name: "ballast_jobs_running", Help: "Fetches, renders and checks that are under way."})
	m.CopyFailing = auto.NewGauge(prometheus.GaugeOpts{
		Name: "ballast_history_copy_failing", Help: "1 while history cannot be copied to the API server.",
	})
	m.CopyRepairs = auto.NewCounter(prometheus.CounterOpts{
		Name: "ballast_history_copy_repairs_total", Help: "Times that deleted parts of the copy of history were written again.",
	})
	m.NotifierFailing = auto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "ballast_notifier_failing", Help: "1 while a notifier is invalid, or cannot deliver.",
	}, []string{"notifier"})
	m.NotificationsDropped = auto.NewCounterVec(prometheus.CounterOpts{
		Name: "ballast_notifications_dropped_total", Help: "Notifications that the receiver refused, and that are not sent again.",
	}, []string{"notifier"})
	auto.NewGauge(prometheus.GaugeOpts{
		Name: "ballast_build_info", Help: "Always 1; the label holds the operator's version.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	m.registry.MustRegister(stateCollector{m})
	return m
}

// Observe counts one event.
func (m *Metrics) Observe(e store.Event) {
	m.events.WithLabelValues(string(e.Type)).Inc()
	m.mu.Lock()
	defer m.mu.Unlock()
	count := m.writes[e.Addon]
	switch e.Type {
	case store.Applied:
		m.writes[e.Addon] = writes{count.applies + 1, count.repairs}
	case store.Repaired:
		m.writes[e.Addon] = writes{count.applies + 1, count.repairs + 1}
	case store.Deleted:
		delete(m.writes, e.Addon)
	}
}

func (m *Metrics) writesOf(addon string) writes {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.writes[addon]
}

// CountRequests wraps the transport to the API server.
func (m *Metrics) CountRequests(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(m.requests, next)
}

// Handler serves the metrics, with controller-runtime's: those of reconciles, work queues, Go and the process.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, ctrlmetrics.Registry}, promhttp.HandlerOpts{})
}
