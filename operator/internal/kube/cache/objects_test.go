package cache

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

func TestAnEditWakesItsAddonAndLookingCostsNoRequests(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		before := h.requestCount()

		h.put(settings, coloured("web", "blue"))
		h.wantWoken("web")
		h.want(settings, object.Present, "blue")
		h.put(object.Core("ConfigMap", "apps", "other"), coloured("", "green"))
		h.wait(time.Hour)
		h.wantWoken()
		if made := h.requestCount() - before; made != 0 {
			h.t.Errorf("made %d requests", made)
		}
	})
}

func TestALateEventDoesNotUndoTheResponseToAWrite(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		h.put(settings, coloured("web", "rival"))
		h.setFault("ConfigMap", fault{late: true})
		h.put(settings, nil)
		h.hearResponse(settings, h.put(settings, coloured("web", "blue")))
		h.want(settings, object.Present, "blue")
		h.takeWoken()

		h.setFault("ConfigMap", fault{})
		h.want(settings, object.Present, "blue")
		h.wantWoken() // Neither the deletion nor the write itself is news.
	})
}

func TestALateResponseDoesNotUndoAnEvent(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		response := h.put(settings, coloured("web", "blue"))

		h.put(settings, coloured("web", "rival"))
		h.hearResponse(settings, response)
		h.want(settings, object.Present, "rival")

		h.put(settings, nil)
		h.hearResponse(settings, response)
		h.want(settings, object.Unknown, "rival")
	})
}

func TestAViewKeepsWhatItHasSeenUntilItReadsAgain(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		view := h.view()
		first := view.Look(h.t.Context(), settings)

		h.put(settings, coloured("web", "blue"))
		if view.Look(h.t.Context(), settings) != first {
			h.t.Error("the object changed within one reconcile")
		}
		if live, err := view.Read(h.t.Context(), settings); colourOf(live) != "blue" {
			h.t.Errorf("read %q (error: %v), want blue", colourOf(live), err)
		}
	})
}

func TestAnObjectThatLeavesTheWatchIsAbsentOnlyOnceAReadSaysSo(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")

		h.put(settings, nil)
		h.wantWoken("web")
		h.want(settings, object.Unknown, "red")
		h.wantFound(settings, false, "", 1)
		h.want(settings, object.Absent, "red")
		h.wantFound(settings, false, "", 0)

		h.put(settings, coloured("web", "blue"))
		h.want(settings, object.Present, "blue")
	})
}

func TestAnObjectThatLosesItsLabelIsFoundAndCanBeFollowed(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")

		h.put(settings, coloured("", "stripped"))
		h.wantWoken("web")
		h.want(settings, object.Unknown, "red")
		h.wantFound(settings, false, "stripped", 1)

		h.cache.Follow("web", []object.ID{settings})
		h.want(settings, object.Present, "stripped")
		h.takeWoken()
		h.put(settings, coloured("", "edited"))
		h.wantWoken("web")
		h.wantFound(settings, false, "edited", 0)

		h.put(settings, nil)
		h.want(settings, object.Absent, "edited") // A watch by name cannot lose an object in another way.
	})
}

func TestAnObjectThatMovesWakesBothAddons(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		h.put(settings, coloured("dns", "red"))
		h.wantWoken("dns", "web")
	})
}

func TestAnObjectThatNeverHadTheLabelIsNotTakenForAbsent(t *testing.T) {
	run(t, func(h *harness) {
		h.put(settings, coloured("", "theirs"))
		h.want(settings, object.NotCached, "")
		h.wantFound(settings, false, "", 0)
		h.wantFound(settings, true, "theirs", 1)

		h.want(object.Core("ConfigMap", "no-such-namespace", "settings"), object.Absent, "")
	})
}

func TestOnlyWhatAnAddonHasDroppedIsForgotten(t *testing.T) {
	run(t, func(h *harness) {
		dropped, anothers := object.Core("ConfigMap", "apps", "dropped"), object.Core("ConfigMap", "apps", "anothers")
		h.watched(settings, "red")
		h.put(dropped, coloured("web", "green"))
		h.put(anothers, coloured("dns", "blue"))
		for _, id := range []object.ID{settings, dropped, anothers} {
			h.put(id, nil)
		}

		h.cache.ForgetRemoved("web", func(ref v1.ObjectRef) bool { return ref == settings.ObjectRef })
		h.want(dropped, object.NotCached, "")
		h.want(settings, object.Unknown, "red")
		h.want(anothers, object.Unknown, "blue")
	})
}

func TestAWatchByNameIsSharedAndEndsWithItsLastFollower(t *testing.T) {
	run(t, func(h *harness) {
		h.cache.Follow("web", []object.ID{settings})
		h.cache.Follow("dns", []object.ID{settings})
		h.wantWatches("ConfigMap", 1)
		h.put(settings, coloured("", "red"))
		h.wantWoken("dns", "web")

		h.cache.Follow("web", nil)
		h.put(settings, coloured("", "blue"))
		h.wantWoken("dns")

		h.cache.Follow("dns", nil)
		h.wantWatches("ConfigMap", 0)
	})
}

func TestPodsAreWatchedOnlyWhileAnAddonKeepsThem(t *testing.T) {
	run(t, func(h *harness) {
		selection := kube.Selection{Kind: object.Core("Pod", "apps", ""), Labels: v1.AddonLabel + "=web"}
		h.put(object.Core("Pod", "apps", "web-1"), coloured("web", ""))
		h.put(object.Core("Pod", "apps", "dns-0"), coloured("dns", ""))
		List(h.t.Context(), h.cache, "web", selection, health.PodOf)
		h.takeWoken()

		h.put(object.Core("Pod", "apps", "web-1"), coloured("web", "a change that says nothing of its health"))
		h.wantWoken()
		h.put(object.Core("Pod", "apps", "web-0"), coloured("web", ""))
		h.wantWoken("web")
		if pods, current := List(h.t.Context(), h.cache, "web", selection, health.PodOf); !current || len(pods) != 2 || pods[0].Name != "web-0" {
			h.t.Errorf("got %d pods, current: %t; want web-0 and web-1", len(pods), current)
		}

		h.cache.Release("web", []kube.Selection{selection})
		h.wantWatches("Pod", 1)
		h.cache.Release("web", nil)
		h.wantWatches("Pod", 0)
	})
}
