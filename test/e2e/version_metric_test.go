package e2e

import (
	"fmt"
	"testing"
)

func TestAMetricHasTheVersionsThatRunAlsoAfterARestart(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	chartAt := func(version, app string) chartFiles {
		return namedChart().With(chartFiles{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: demo, version: %s, appVersion: %s}", version, app)})
	}
	a := h.install(chartAt("1.0.0", "v7"))
	wantOnly := func(version, app string) {
		t.Helper()
		operator.waitMetric(fmt.Sprintf(`ballast_addon_info{addon=%q,app_version=%q,chart="demo",chart_version=%q}`, a.name, app, version), 1)
		wantSame(h, "the number of series", operator.metric("ballast_addon_info{"), 1)
	}
	wantOnly("1.0.0", "v7")

	a.setChart(chartAt("2.0.0", "v8"))
	a.waitRevision(2)
	wantOnly("2.0.0", "v8")
	for _, restart := range []func(){operator.restart, operator.loseLog} {
		restart()
		wantOnly("2.0.0", "v8")
	}
	mark := h.settle()
	wantOnly("2.0.0", "v8")
	h.wantNoRequests(mark)

	a.delete()
	operator.waitMetric("ballast_addon_info{", -1)
}
