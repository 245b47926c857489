package cache

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

var (
	deployment   = object.Named("apps/v1", "Deployment", "apps", "web")
	hpa          = object.Named("autoscaling/v1", "HorizontalPodAutoscaler", "apps", "scaler")
	scaledObject = object.Named("keda.sh/v1alpha1", "ScaledObject", "apps", "scaler")
)

func aimedAt(name string) field.Tree {
	return field.Tree{"spec": field.Tree{"scaleTargetRef": field.Tree{"kind": "Deployment", "name": name}}}
}

func (h *harness) wantAutoscalers(want int) {
	h.t.Helper()
	if got := h.cache.Autoscalers(deployment.ObjectRef); len(got) != want {
		h.t.Errorf("the autoscalers are %v, want %d", got, want)
	}
}

func TestAnAutoscalerWakesTheAddonOfItsTargetAsItComesAndGoes(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(deployment, "red")

		h.put(hpa, aimedAt("web"))
		h.wantAutoscalers(1)
		h.wantWoken("web")
		h.put(hpa, aimedAt("web")) // An HPA writes its status all day.
		h.wantWoken()

		h.put(hpa, aimedAt("other"))
		h.wantAutoscalers(0)
		h.wantWoken("web")
	})
}

func TestAutoscalersGoWithTheirKind(t *testing.T) {
	run(t, func(h *harness) {
		h.define("scaledobjects", scaledObject)
		h.put(scaledObject, aimedAt("web"))
		h.wantAutoscalers(1)

		h.remove("scaledobjects", scaledObject)
		h.wantAutoscalers(0)
		h.wantWatches("ScaledObject", 0)
	})
}

func TestAutoscalersAreUnknownWhileTheirWatchIsRefused(t *testing.T) {
	run(t, func(h *harness) {
		h.setFault(hpa.Kind, fault{refusal: forbidden})
		h.endWatches(hpa.Kind, nil)
		h.wait(reconnected)
		if !h.cache.AutoscalersUnknown(h.t.Context(), "web") {
			h.t.Error("they are taken for known")
		}

		h.setFault(hpa.Kind, fault{})
		h.wait(reconnected)
		h.wantWoken("web")
		if h.cache.AutoscalersUnknown(h.t.Context(), "web") {
			h.t.Error("they are still unknown")
		}
	})
}
