package e2e

import "testing"

func TestDiffSaysHowAnUpgradeWouldBeVerified(t *testing.T) {
	h := shared(t)
	chart := h.publish("web", h.startBackends().checkedChart(""))
	a := h.install(nil, withChart(chart))
	change := withValues("colour: blue")

	h.diff(h.addonYAML(a.name, chart, change)).wantCode(1).wantOutput("only by its pods' readiness")
	h.diff(h.addonYAML(a.name, chart, change), "-o", "json").wantCode(1).wantOutput(`"verifiedBy": "Readiness"`)
	h.diff(h.addonYAML(a.name, chart, change, withChecks(pageCheck))).wantCode(1).wantOutput("by these checks", "run check page")
	h.diff(h.addonYAML(a.name, h.publish("bare", chartOf(chartSetting)))).wantCode(1).wantOutput("only by its objects' status")
}
