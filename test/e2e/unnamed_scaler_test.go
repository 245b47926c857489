package e2e

import (
	"strings"
	"testing"

	"ballast.sh/ballast/store"
)

const optionalCount = "{{ with .Values.replicas }}replicas: {{ . }}{{ end }}"

// uncountedChart sets no count until the values have one.
func uncountedChart(kind string) chartFiles { return imageChart(kind, optionalCount) }

func TestACountWithNoManagerOutlastsAChartThatStartsToSetOne(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			h := shared(t)
			a, web := h.install(uncountedChart(kind)), h.object(kind, "web")
			watch := web.watchReplicas()
			web.scale("some-scaler", 3)
			a.upgrade(withValues("replicas: 1"))
			web.wantField(".spec.replicas", "3")
			wantSame(h, "who has the count", a.waitYieldedFor(".spec.replicas", "ScaleSubresource"), "unknown")

			a.upgrade(withValues("{replicas: 2, image: 'web:2'}"))
			h.addonctl("rollback", a.name).wantCode(0)
			a.waitRolledBack()
			watch.wantNoDips()

			// The scaler's 1 looks like the default, and is remembered.
			web.scale("some-scaler", 1)
			a.upgrade(withValues("replicas: 2"))
			web.wantField(".spec.replicas", "1")
			h.wantNoRequests(h.settle())
		})
	}
}

func TestAChartTakesACountThatNobodySetOrThatItAgreesWith(t *testing.T) {
	h := shared(t)
	a := h.install(uncountedChart("Deployment").With(chartFiles{"templates/idle.yaml": workload{name: "idle", spec: optionalCount}.yaml()}))
	web := h.object("Deployment", "web")
	web.scale("kubectl", 2)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")

	wantSame(h, "the yielded fields", len(a.upgrade(withValues("replicas: 2")).Status.Yielded), 0)
	h.object("Deployment", "idle").wantField(".spec.replicas", "2")
	web.scale("kubectl", 3)
	a.waitChange(store.Repaired, ".spec.replicas")
	web.wantField(".spec.replicas", "2")
}

func TestACountSetWhileTheOperatorWasDownIsKept(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a, web := h.install(uncountedChart("Deployment")), h.object("Deployment", "web")
	operator.stop()
	web.scale("some-scaler", 3)
	a.update(withValues("replicas: 1"))
	operator.start()
	a.waitReady()
	web.wantField(".spec.replicas", "3")
}

func TestACustomResourcesCountWithNoManagerIsKept(t *testing.T) {
	h := shared(t)
	crd := strings.Replace(h.strictGadgetCRD("colour: {type: string}, replicas: {type: integer, default: 2}"), "served: true",
		"served: true, subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}", 1)
	a, gadget := h.install(chartOf(crd, h.gadgetWith("db", "colour: red, "+optionalCount))), h.gadget("db")
	gadget.scale("some-scaler", 4)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")
	a.upgrade(withValues("replicas: 1"))
	gadget.wantField(".spec.replicas", "4")
}
