package e2e

import (
	"strings"
	"testing"
)

// Like Grafana's, this chart's first checksum is of another password than the one it stores.
func TestAdoptionKeepsWhatAChartGeneratedBeforeItCouldLookItUp(t *testing.T) {
	h := shared(t)
	const password = `(dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "web") | b64dec | default (randAlphaNum 20))`
	template := strings.NewReplacer("randAlphaNum 20", password, "sha256sum $password", "sha256sum "+password).Replace(adoptableChart["templates/all.yaml"])
	chart := h.publish(h.name, adoptableChart.With(chartFiles{"templates/all.yaml": template}))
	h.helm("install", h.name, chart.Name, "--repo", chart.Repository)
	secret := h.object("Secret", "web")
	secret.patch("someone", "stringData: {password: rotated}")
	before := h.runningOf("web", "app=web")

	a, result := h.adopt(h.name, "--repository", chart.Repository)
	result.wantOutput("changes nothing")
	a.waitReady()
	h.wantStillRunning(before, "web", "app=web")
	secret.wantField(".data.password", "cm90YXRlZA==")
}
