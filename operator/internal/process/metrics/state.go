package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	addonstatus "ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

var (
	leader      = describe("ballast_leader", "1 while this operator leads. Only the leader reports on addons and the log.")
	logBytes    = describe("ballast_log_size_bytes", "Size of the event log's file.")
	logDegraded = describe("ballast_log_degraded", "1 while events cannot be written to disk.")
	suppressed  = describe("ballast_suppressed_applies_total", "Passes over an addon that found nothing to send.")

	applies          = describe("ballast_applies_total", "Objects written, for a revision or a repair.", "addon")
	repairs          = describe("ballast_repairs_total", "Objects put back after someone else changed them.", "addon")
	revision         = describe("ballast_addon_revision", "The addon's newest revision.", "addon")
	yielded          = describe("ballast_yielded_fields", "Fields that are left to someone else.", "addon")
	contested        = describe("ballast_contested_fields", "Fields that are being fought over.", "addon")
	available        = describe("ballast_addon_available", "1 while the addon is Available, and 0 once it has ceased to be.", "addon")
	down             = describe("ballast_addon_down", "1 while an addon that has been healthy has a workload with no ready pod.", "addon")
	deferred         = describe("ballast_addon_deferred", "1 while an addon is not Ready only because its change may not start yet.", "addon")
	suspendedObjects = describe("ballast_suspended_objects", "Objects that are suspended on their own.", "addon")
	checks           = describe("ballast_checks", "Checks and trials with that verdict, but for the optional ones.", "addon", "verdict")

	info = describe("ballast_addon_info", "Always 1; the labels hold the chart and the versions that run.",
		"addon", "chart", "chart_version", "app_version")

	conditions = map[string]*prometheus.Desc{
		v1.ConditionReady:       describe("ballast_addon_ready", "1 while the addon is Ready.", "addon"),
		v1.ConditionStalled:     describe("ballast_addon_stalled", "1 while the addon is Stalled.", "addon"),
		v1.ConditionDrifted:     describe("ballast_addon_drifted", "1 while drift is reported and not repaired.", "addon"),
		v1.ConditionUnverified:  describe("ballast_addon_unverified", "1 while a check or a trial could not be asked.", "addon"),
		v1.ConditionSuspended:   describe("ballast_addon_suspended", "1 while the addon is suspended.", "addon"),
		v1.ConditionUnsupported: describe("ballast_addon_unsupported", "1 while spec.kubernetes has no entry for the cluster's version.", "addon"),
	}
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// stateCollector reads the log at each scrape, so a deleted addon leaves no series behind.
type stateCollector struct{ metrics *Metrics }

// Describe sends nothing, which tells the registry that the series come and go.
func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	log := c.metrics.log()
	out <- gauge(leader, boolValue(log != nil))
	if log == nil {
		return
	}
	health := log.Health()
	out <- gauge(logBytes, float64(health.Bytes))
	out <- gauge(logDegraded, boolValue(health.Problem != ""))
	out <- counter(suppressed, float64(health.Suppressed))
	for _, addon := range log.Addons() {
		count := c.metrics.writesOf(addon)
		out <- counter(applies, count.applies, addon)
		out <- counter(repairs, count.repairs, addon)
		collectStatus(out, addon, log.State(addon))
	}
}

// collectStatus says nothing of an addon whose status is unknown: a 0 would set off alerts.
func collectStatus(out chan<- prometheus.Metric, addon string, state store.State) {
	status := state.Status
	if status == nil {
		return
	}
	out <- gauge(revision, float64(status.Revision), addon)
	// What an adoption has found running has no chart.
	if running, _ := addonstatus.Versions(*status); running != nil && running.Chart.Name != "" {
		out <- gauge(info, 1, addon, running.Chart.Name, running.Chart.Version, running.Chart.AppVersion)
	}
	out <- gauge(yielded, float64(len(status.Yielded)), addon)
	out <- gauge(contested, float64(len(status.Contested)), addon)
	collectAvailability(out, addon, status)
	ready := meta.FindStatusCondition(status.Conditions, v1.ConditionReady)
	out <- gauge(deferred, boolValue(ready != nil && ready.Reason == string(rollout.Deferred)), addon)
	out <- gauge(suspendedObjects, float64(len(status.SuspendedObjects)), addon)
	if len(status.Checks) > 0 {
		verdicts := map[v1.Verdict]float64{}
		for _, check := range status.Checks {
			verdicts[check.Verdict] += boolValue(!check.Optional)
		}
		for _, verdict := range []v1.Verdict{v1.VerdictPassed, v1.VerdictFailed, v1.VerdictUnverified} {
			out <- gauge(checks, verdicts[verdict], addon, string(verdict))
		}
	}
	for condition, desc := range conditions {
		out <- gauge(desc, boolValue(meta.IsStatusConditionTrue(status.Conditions, condition)), addon)
	}
}

// collectAvailability leaves out the series that pages someone for an addon that has yet to serve, or is being uninstalled.
func collectAvailability(out chan<- prometheus.Metric, addon string, status *v1.AddonStatus) {
	var reason string
	if condition := meta.FindStatusCondition(status.Conditions, v1.ConditionAvailable); condition != nil {
		reason = condition.Reason
	}
	out <- gauge(down, boolValue(reason == v1.ReasonNoReadyPods), addon)
	switch {
	case reason == v1.ReasonServing:
		out <- gauge(available, 1, addon)
	case progress.Availability{Reason: reason}.Lost():
		out <- gauge(available, 0, addon)
	}
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func counter(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
}

func boolValue(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
