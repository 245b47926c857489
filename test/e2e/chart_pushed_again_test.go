package e2e

import (
	"strings"
	"testing"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/chartrepo"
)

func TestAFreshRenderFetchesAChartThatWasPushedAgain(t *testing.T) {
	h := shared(t)
	a, settings := h.install(chartOf(chartConfigMap("web", "push: first"), chartSetting)), h.object("ConfigMap", "web")
	again, err := chartrepo.Pack(h.name, chartOf(chartConfigMap("web", "push: second"), chartSetting).With(chartFiles{
		"Chart.yaml": "{apiVersion: v2, version: 1.0.0, name: " + h.name + "}",
	}))
	h.check(err)
	h.repo.Put(h.name+"-1.0.0.tgz", again)

	a.upgrade(withValues("setting: new"))
	settings.wantField(".data.push", "first")
	h.addonctl("retry", a.name, "--render").wantCode(0)
	a.waitRevision(3)
	settings.wantField(".data.push", "second")

	// A render needs no repository, but history says that it had none.
	h.repo.Close()
	h.addonctl("retry", a.name, "--render").wantCode(0)
	a.waitRevision(4)
	settings.wantField(".data.push", "second")
	cause := a.waitEvents(store.RevisionStarted, 4)[3].Cause
	if !strings.Contains(cause, "could not be fetched again") {
		h.fail("the cause of the last revision is %q", cause)
	}
}
