package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ballast.sh/ballast/store"
)

func TestSettledAddonCostsNoRequests(t *testing.T) {
	h := shared(t)
	chart := webChart()
	chart["templates/deployment.yaml"] = strings.Replace(chart["templates/deployment.yaml"], "{cpu: 10m}", "{cpu: 1000m, memory: 0.5Gi}", 1) + `
      tolerations: []
      hostNetwork: false
      securityContext: {}
`
	a := h.install(chart)
	mark := h.settle()
	web := h.object("Deployment", "web")
	for i := range 10 {
		web.patch("observer", fmt.Sprintf("status: {collisionCount: %d}", i+1), "status")
	}
	h.wantNoRequests(mark)
	if suppressed := a.waitEvents(store.Suppressed, 1); suppressed[0].Memo.Passes == 0 {
		t.Errorf("no pass was counted: %+v", suppressed)
	}
}

const generatingChart = `
{{- $ca := genCA "test" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: made, annotations: {at: {{ now | date "2006-01-02T15:04:05.000000000" | quote }} } }
stringData: {password: {{ randAlphaNum 24 }}, ca: {{ $ca.Cert | quote }}, markup: "<a> & <b>"}
`

func TestRestartWritesNothing(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	chart := webChart()
	chart["templates/secret.yaml"] = generatingChart
	a := h.install(chart)
	data := h.object("Secret", "made").field(".data")

	mark := h.settle()
	operator.restart()
	a.waitEvents(store.Suppressed, 1)
	h.wantNoWrites(mark)
	wantSame(h, "the requests about the addon", len(h.requests(mark).Mentioning(h.name)), 0)

	h.object("Secret", "made").delete()
	h.object("Secret", "made").waitField(".data", data)
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	h := shared(t)
	chart := chartFiles{"templates/secret.yaml": `
{{- $made := randAlphaNum 24 }}
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {given: {{ .Values.password }}, made: {{ $made }} } }
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: login}, data: {url: "db://{{ $made }}@host"} }
`}
	a := h.install(chart, withValues("password: first-hunter2"))
	login := h.object("Secret", "login")
	made := func() string {
		plain, err := base64.StdEncoding.DecodeString(login.field(".data.made"))
		h.check(err)
		return string(plain)
	}
	secrets := []string{"first-hunter2", "second-hunter2", "edited-hunter2", made()}
	a.upgrade(withValues("password: second-hunter2"))
	secrets = append(secrets, made())
	h.pipe("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {given: edited-hunter2}}",
		h.command("kubectl", "apply", "-n", h.namespace, "-f-")).wantCode(0)
	a.waitChange(store.Repaired, ".data.given")
	a.waitChange(store.Applied, ".data.url")

	file, err := os.ReadFile(filepath.Join(h.operator.DataDir, "events.db"))
	h.check(err)
	places := map[string]string{
		"the log file": string(file), "the operator's output": h.operator.output(), "the status": fmt.Sprintf("%+v", a.get().Status),
		"history": h.addonctl("history", a.name, "-o", "json").wantCode(0).Stdout,
	}
	if !strings.Contains(places["the log file"], ".data.given") {
		t.Fatal("the log file cannot be searched as text")
	}
	for place, text := range places {
		for _, secret := range secrets {
			if strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret))) {
				t.Errorf("%s holds %q", place, secret)
			}
		}
	}
}
