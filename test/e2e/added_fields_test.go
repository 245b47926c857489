package e2e

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestAFieldAddedByHandIsShownAfterAResume(t *testing.T) {
	h := shared(t)
	a, settings := h.install(namedChart()), h.object("ConfigMap", h.name)
	h.addonctl("suspend", a.name).wantCode(0)
	settings.patch("kubectl-edit", "data: {debug: 'true'}")
	settings.patch("some-controller", "data: {token: abc}")
	h.addonctl("resume", a.name).wantCode(0).wantOutput(".data.debug", "stays")

	added := a.waitFor("the added field", func(addon *v1.Addon) bool { return addonIsReady(addon) && addon.Status.Added != nil }).Status.Added
	wantSame(h, "the added fields", len(added), 1)
	h.addonctl("status", a.name).wantCode(0).wantOutput("Added: .data.debug", "kubectl-edit")
	h.diff(h.addonYAML(a.name, a.get().Spec.Chart)).wantCode(0).wantOutput(".data.debug", "kubectl-edit has added it")

	settings.patch("kubectl-edit", "data: {debug: null}")
	a.waitFor("no added field", func(addon *v1.Addon) bool { return addon.Status.Added == nil })
}
