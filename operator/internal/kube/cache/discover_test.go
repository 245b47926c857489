package cache

import (
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

var (
	widget    = object.Named("example.com/v1", "Widget", "apps", "first")
	widgetCRD = kube.CRD("widgets.example.com")
)

func establishedCRD() field.Tree {
	return field.Tree{
		"spec":   field.Tree{"versions": []any{field.Tree{"name": "v1", "served": true}}},
		"status": field.Tree{"conditions": []any{field.Tree{"type": "Established", "status": "True"}}},
	}
}

func (h *harness) serve(plural string, id object.ID) {
	h.locked(func() { h.kinds[plural] = kindOf(id) })
}

// define adds a CRD and its kind, and remove takes both away.
func (h *harness) define(plural string, id object.ID) {
	h.serve(plural, id)
	h.put(kube.CRD(plural+"."+id.Group), establishedCRD())
	h.wait(time.Second)
}

func (h *harness) remove(plural string, id object.ID) {
	h.locked(func() {
		delete(h.kinds, plural)
		delete(h.objects, id)
	})
	h.put(kube.CRD(plural+"."+id.Group), nil)
	h.wait(time.Second)
}

func TestAKindComesAndGoesWithItsCRD(t *testing.T) {
	run(t, func(h *harness) {
		h.want(widget, object.KindNotServed, "")

		h.define("widgets", widget)
		h.wantWoken(everyone)
		h.watched(widget, "red")

		h.remove("widgets", widget)
		h.wantWoken(everyone)
		h.want(widget, object.KindNotServed, "")
		h.wantWatches("Widget", 0)

		h.define("widgets", widget)
		h.want(widget, object.NotCached, "")
		h.put(widget, coloured("web", "blue"))
		h.want(widget, object.Present, "blue")
	})
}

func TestAKindIsUnknownWhileDiscoveryLagsBehindItsCRD(t *testing.T) {
	run(t, func(h *harness) {
		h.put(widgetCRD, establishedCRD())
		h.wait(time.Second)
		h.want(widget, object.Unknown, "")
		if !h.cache.Discovering() {
			h.t.Error("the kind is not waited for")
		}
		h.wait(time.Minute)
		if h.cache.Discovering() {
			h.t.Error("the kind is waited for without end")
		}

		h.serve("widgets", widget) // No event tells of that.
		h.wait(laggingPeriod + time.Second)
		h.wantWoken(everyone)
		h.want(widget, object.NotCached, "")
	})
}

func TestAKindStaysWatchedWhileItsDiscoveryFails(t *testing.T) {
	run(t, func(h *harness) {
		h.define("widgets", widget)
		h.watched(widget, "red")

		h.locked(func() { h.failingGroup = widget.Group })
		h.cache.Rediscover()
		h.wait(time.Second)
		h.want(widget, object.Present, "red")
		h.want(object.Named(widget.APIVersion, "Gadget", "apps", "first"), object.Unknown, "")
		h.wantWoken()
	})
}

func TestAnEditOfACRDChangesItsSchemaVersionAndWakesEveryAddon(t *testing.T) {
	run(t, func(h *harness) {
		h.define("widgets", widget)
		h.takeWoken()
		before := h.cache.SchemaVersion(widget)

		h.put(widgetCRD, establishedCRD())
		h.wait(time.Second)
		h.wantWoken(everyone)
		if h.cache.SchemaVersion(widget) == before {
			h.t.Errorf("the version is still %q", before)
		}
	})
}

func TestTheVersionIsReadAgainWhenAWatchIsBackFromAFailure(t *testing.T) {
	run(t, func(h *harness) {
		h.setFault(widgetCRD.Kind, fault{refusal: forbidden})
		h.endWatches(widgetCRD.Kind, nil)
		h.wait(reconnected)

		h.locked(func() { h.kubeVersion = "v1.35.0" })
		h.setFault(widgetCRD.Kind, fault{})
		h.wait(reconnected)
		h.wantVersion("v1.35.0")
	})
}

func (h *harness) wantVersion(want string) {
	h.t.Helper()
	if got := h.cache.client.APIs().Cluster.Version; got != want {
		h.t.Errorf("the version is %s, want %s", got, want)
	}
}

func TestALowerServerVersionCountsOnlyOnceItHasLasted(t *testing.T) {
	run(t, func(h *harness) {
		restartAs := func(version string) {
			h.locked(func() { h.kubeVersion = version })
			h.endWatches("", nil)
			h.wait(reconnected)
		}

		restartAs("v1.35.0")
		h.wantVersion("v1.35.0")
		h.wantWoken(everyone)

		restartAs("v1.34.0")
		h.wait(lowerVersionDelay - time.Minute)
		h.wantVersion("v1.35.0")
		h.wantWoken()
		h.wait(time.Minute)
		h.wantVersion("v1.34.0")
	})
}
