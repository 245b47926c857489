package e2e

import (
	"testing"
	"time"
)

func TestChangesThatArriveTogetherMakeOneRevision(t *testing.T) {
	h := shared(t)
	chart := func(version string) chartFiles {
		return chartOf(chartConfigMap("settings", `pair: "`+version+` {{ .Values.setting }}"`))
	}
	setValues := func(setting string) { h.valuesIn("ConfigMap", "values", "values.yaml", "setting: "+setting) }
	setValues("one")
	a := h.install(chart("one"), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	settings := h.object("ConfigMap", "settings")

	// This is how long kubectl apply might spend on other objects between the two.
	const between = 300 * time.Millisecond

	setValues("two")
	time.Sleep(between)
	a.setChart(chart("two"))
	settings.waitField(".data.pair", "two two")
	wantSame(h, "the revision after the values and then the chart", a.waitReady().Status.Revision, 2)

	a.setChart(chart("three"))
	time.Sleep(between)
	setValues("three")
	settings.waitField(".data.pair", "three three")
	wantSame(h, "the revision after the chart and then the values", a.waitReady().Status.Revision, 3)
}
