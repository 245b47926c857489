package cache

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"ballast.sh/ballast/operator/internal/core/object"
)

func TestEachAddonReadsItsOwnWritesWhileOthersUseTheCache(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		var workers sync.WaitGroup
		for i := range 4 {
			workers.Go(func() {
				name := fmt.Sprint("addon-", i)
				id := object.Core("ConfigMap", "apps", name)
				for round := range 100 {
					colour := strconv.Itoa(round)
					h.hearResponse(id, h.store(id, coloured(name, colour)))
					h.want(id, object.Present, colour)

					h.cache.Follow(name, []object.ID{settings}[:round%2])
					h.want(settings, object.Present, "red")
					h.store(hpa, aimedAt(id.Name))
					h.cache.Autoscalers(id.ObjectRef)
					h.cache.Rediscover()
				}
			})
		}
		workers.Wait()
	})
}

// An object that is NotCached counts as gone where only the addon's own objects matter, as in a prune.
func TestAnObjectIsNeverMissedWhileItsLabelComesAndGoes(t *testing.T) {
	run(t, func(h *harness) {
		h.watched(settings, "red")
		var done atomic.Bool
		var lookers sync.WaitGroup
		for range 4 {
			lookers.Go(func() {
				for !done.Load() {
					seen := h.cache.look(h.t.Context(), "web", settings)
					if seen.Presence != object.Present && seen.Presence != object.Unknown {
						h.t.Errorf("it is %s", presences[seen.Presence])
						return
					}
				}
			})
		}
		for range 1000 {
			h.store(settings, coloured("", "red"))
			h.hearResponse(settings, h.store(settings, coloured("web", "red")))
		}
		done.Store(true)
		lookers.Wait()
	})
}
