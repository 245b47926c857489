package cache

import (
	"errors"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/operator/internal/core/object"
)

var (
	expired   = apierrors.NewResourceExpired("too old resource version")
	forbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rights"))
)

// reconnected is longer than any backoff between two requests of a watch.
const reconnected = 10 * time.Second

func TestAWatchThatEndsGoesOnWhereItWasWithoutAList(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		h.setFault("ConfigMap", fault{late: true})
		h.put(settings, coloured("web", "blue"))

		h.endWatches("ConfigMap", nil)
		h.setFault("ConfigMap", fault{})
		h.wait(reconnected)
		h.want(settings, object.Present, "blue")
		if lists := h.listCount("ConfigMap"); lists != 1 {
			h.t.Errorf("listed %d times, want once", lists)
		}
	})
}

func TestAListAfterAWatchHasExpiredTellsOfWhatWasMissedAndOfNothingElse(t *testing.T) {
	for name, lists := range map[string]fault{"streamed": {}, "plain": {noStreaming: true}} {
		t.Run(name, func(t *testing.T) {
			run(t, func(h *harness) {
				edited, deleted := object.Core("ConfigMap", "apps", "edited"), object.Core("ConfigMap", "apps", "deleted")
				h.setFault("ConfigMap", lists)
				h.put(edited, coloured("dns", "red"))
				h.put(deleted, coloured("net", "red"))
				h.watched(settings, "red")
				h.setFault("ConfigMap", fault{late: true})
				h.put(edited, coloured("dns", "blue"))
				h.put(deleted, nil)

				h.endWatches("ConfigMap", expired)
				h.setFault("ConfigMap", lists)
				h.wait(reconnected)
				h.wantWoken("dns", "net")
				h.want(settings, object.Present, "red")
				h.want(edited, object.Present, "blue")
				h.want(deleted, object.Unknown, "red")
			})
		})
	}
}

func TestAListFromARestoredEtcdOverrulesTheResponseToAWrite(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		saved := slices.Clone(h.history)
		h.setFault("ConfigMap", fault{late: true})
		h.hearResponse(settings, h.put(settings, coloured("web", "blue")))

		h.endWatches("", expired)
		h.locked(func() {
			h.history = saved
			h.objects[settings] = saved[len(saved)-1].next
		})
		h.setFault("ConfigMap", fault{})
		h.wait(reconnected)
		h.want(settings, object.Present, "red")
		h.put(settings, coloured("web", "green"))
		h.want(settings, object.Present, "green")
	})
}

func TestObjectsAreUnknownWhileTheirWatchIsBroken(t *testing.T) {
	for name, broken := range map[string]fault{"it is refused": {refusal: forbidden}, "its lists break off": {brokenLists: true}} {
		t.Run(name, func(t *testing.T) {
			run(t, func(h *harness) {
				h.watched(settings, "red")

				h.setFault("ConfigMap", broken)
				h.endWatches("ConfigMap", expired)
				h.put(settings, coloured("web", "blue"))
				h.wait(syncTimeout + 2*reconnected)
				h.wantWoken(everyone) // No event will tell them of an edit.
				h.want(settings, object.Unknown, "red")
				h.want(object.Core("ConfigMap", "apps", "other"), object.Unknown, "")
				h.wantFound(settings, false, "blue", 1)
				h.takeWoken()
				h.wait(time.Hour)
				h.wantWoken()

				h.setFault("ConfigMap", fault{})
				h.wait(reconnected)
				h.wantWoken("web")
				h.wantFound(settings, false, "blue", 0)
			})
		})
	}
}

func TestANewWatchIsWaitedForOnlySoLong(t *testing.T) {
	for name, test := range map[string]struct {
		fault    fault
		presence object.Presence
		took     time.Duration
	}{
		"the server is old":         {fault{noStreaming: true}, object.Present, 0},
		"a proxy drops bookmarks":   {fault{noBookmarks: true}, object.Present, streamTimeout},
		"the watch is refused":      {fault{refusal: forbidden}, object.Unknown, 0},
		"the server does not reply": {fault{silent: true}, object.Unknown, syncTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(h *harness) {
				h.put(settings, coloured("web", "red"))
				h.setFault("ConfigMap", test.fault)
				start := time.Now()
				for range 2 {
					if seen := h.view().Look(h.t.Context(), settings); seen.Presence != test.presence {
						h.t.Errorf("it is %s, want %s", presences[seen.Presence], presences[test.presence])
					}
				}
				if took := time.Since(start); took != test.took {
					h.t.Errorf("two looks took %s, want %s", took, test.took)
				}
			})
		})
	}
}

func TestAnOutageOfTheServerIsNotedAndWakesNobody(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		setAll := func(f fault) {
			for _, kind := range h.kinds {
				h.setFault(kind.Kind, f)
			}
		}

		setAll(fault{refusal: apierrors.NewServiceUnavailable("it is starting")})
		h.endWatches("", nil)
		h.wait(2 * time.Minute)
		h.wantWoken()
		if ago := time.Since(h.cache.LastUnreachable()); ago > reconnected {
			h.t.Errorf("the server was last found away %s ago", ago)
		}

		setAll(fault{})
		h.wait(time.Minute + reconnected)
		h.wantWoken()
		h.want(settings, object.Present, "red")
		if ago := time.Since(h.cache.LastUnreachable()); ago < time.Minute {
			h.t.Errorf("the server was last found away %s ago, though it is back", ago)
		}
	})
}
