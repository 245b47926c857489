package e2e

import (
	"fmt"
	"testing"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/audit"
)

func TestSettledAddonCostsNoRequests(t *testing.T) {
	h := shared(t)
	awkward := webWorkload("Deployment")
	awkward.container, awkward.pod = "resources: {requests: {cpu: 1000m, memory: 0.5Gi}}", "tolerations: [], hostNetwork: false, securityContext: {}"
	a := h.install(webChart().With(chartFiles{"templates/deployment.yaml": awkward.yaml()}))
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
	h.wantEmpty("requests about the addon", h.requests(mark).Mentioning(h.name))

	h.object("Secret", "made").delete()
	h.object("Secret", "made").waitField(".data", data)
	// The repair shows that the operator is at work, and so that its silence about the rest counts.
	h.wantNone("other writes", func() audit.Requests {
		return h.objectWrites(mark).Where(func(r audit.Request) bool { return r.Name != "made" })
	})
}
