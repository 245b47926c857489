package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestOperatorWritesOnlyWhatIsMissingOrOlder(t *testing.T) {
	h := exclusive(t)
	crd := h.object("CustomResourceDefinition", "addons.ballast.sh")
	const marker, field = `.metadata.annotations.ballast\.sh/schema-revision`, ".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.extra.type"
	own := crd.field(marker)
	mark := func(revision string) {
		crd.patch("other-build", fmt.Sprintf(`metadata: {annotations: {ballast.sh/schema-revision: %q}}`, revision))
	}
	operator := h.startOperator()
	operator.stop()

	crd.patch("other-build", `[{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/extra, value: {type: string}}]`)
	mark("1000")
	since := h.mark()
	operator.start()
	h.wantNoWrites(since)
	crd.wantField(field, "string")

	mark("0")
	operator.restart()
	crd.wantField(field, "")
	crd.wantField(marker, own)

	old := h.historySecret("token")
	secret := h.in(ballast.Namespace).object("Secret", ballast.HistorySecret)
	secret.delete()
	secret.waitExists()
	operator.logged() // This waits until the new token works.
	if code, _ := h.httpGet(operator.HistoryURL()+"/v1/events", old); code != http.StatusUnauthorized {
		t.Errorf("the deleted token got %d, want 401", code)
	}
	if code, _ := h.httpGet("http://"+operator.MetricsAddr+"/debug/pprof/", ""); code != http.StatusNotFound {
		t.Errorf("profiles answered %d without --pprof, want 404", code)
	}
}

var noticedChart = chartOf(chartConfigMap("settings", `mode: declared, round: "{{ .Values.round }}"`))

func TestOnlyTroubleIsAnnouncedAndMetricsCountIt(t *testing.T) {
	h := shared(t)
	a := h.install(noticedChart, withRound(1))
	a.upgrade(withRound(2))
	settings := h.object("ConfigMap", "settings")
	for range 3 {
		settings.patch("rival", "data: {mode: edited}")
		settings.waitField(".data.mode", "declared")
	}
	for i := range 3 {
		settings.patch("rival", fmt.Sprintf("data: {mode: edit-%d}", i))
		a.waitCondition(v1.ConditionContested, "")
	}

	h.waitNotice("Addon", a.name, "Contested")
	h.settle()
	wantSame(h, "the Events", h.noticeReasons("Addon", a.name), []string{"Contested", "Repaired", "Repaired", "Repaired"})
	h.kubectl("describe", "addons.ballast.sh", a.name).wantOutput("Warning  Contested")
	for name, want := range map[string]float64{
		"applies_total": 5, "repairs_total": 3, "contested_fields": 1, "addon_ready": 1, "addon_revision": 2,
	} {
		h.operator.waitMetric(fmt.Sprintf("ballast_%s{addon=%q}", name, a.name), want)
	}
	a.delete()
	h.operator.waitMetric(fmt.Sprintf("ballast_addon_ready{addon=%q}", a.name), -1)
}

func TestHistoryNeedsTheTokenAndPrintsEscapesAsText(t *testing.T) {
	h := shared(t)
	a := h.install(noticedChart, withRound(1))
	h.object("ConfigMap", "settings").patch("rival", `{"data": {"mode": "\u001b[2J\u009b31m\u0007wiped"}}`)
	a.waitEvents(store.Repaired, 1)

	for _, path := range []string{"/v1/events", "/v1/state", "/v1/backup"} {
		for _, token := range []string{"", "wrong"} {
			if code, body := h.httpGet(h.operator.HistoryURL()+path, token); code != http.StatusUnauthorized || strings.Contains(body, a.name) {
				t.Errorf("%s with token %q answered %d: %s", path, token, code, body)
			}
		}
	}
	if code, _ := h.httpGet(h.operator.HistoryURL()+"/v1/events", h.historySecret("token")); code != http.StatusOK {
		t.Errorf("the right token got %d", code)
	}
	history := h.addonctl("history", a.name).wantCode(0).wantOutput("[2J", "wiped")
	for where, text := range map[string]string{"history": history.Stdout, "the operator's output": h.operator.output()} {
		if strings.ContainsAny(text, "\x1b\u009b\a") {
			t.Errorf("%s holds a control character", where)
		}
	}
}
