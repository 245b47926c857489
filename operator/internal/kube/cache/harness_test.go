package cache

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// everyone stands for a call of WakeAll.
const everyone = "*"

var settings = object.Core("ConfigMap", "apps", "settings")

var presences = map[object.Presence]string{
	object.Unknown: "Unknown", object.NotCached: "NotCached", object.Absent: "Absent", object.Present: "Present",
	object.KindNotServed: "KindNotServed",
}

// harness is a cache with its real watches and discovery, in front of a server in memory. Time in it is synctest's.
type harness struct {
	*server

	t     *testing.T
	cache *Cache

	wakes sync.Mutex
	woken map[string]bool
}

func TestMain(m *testing.M) {
	// client-go spaces out its error messages from a real time, which is years after synctest's. It would sleep until then.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

func run(t *testing.T, story func(h *harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := &harness{server: newServer(), t: t, woken: map[string]bool{}}
		h.store(object.Core("Namespace", "", "apps"), field.Tree{})
		client, err := kube.NewClient(&rest.Config{Host: "http://in-memory", Transport: h.server, QPS: -1})
		if err != nil {
			t.Fatal(err)
		}
		options := Options{Source: Watches{Client: client}, Clock: clock.RealClock{}, Wake: h.wake, WakeAll: func() { h.wake(everyone) }}
		if h.cache, err = Start(t.Context(), client, "", options); err != nil {
			t.Fatal(err)
		}
		go h.cache.RunDiscovery(t.Context())
		// The reflector sleeps through a backoff even when it is stopped, and time ends with the test.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		h.wait(2 * time.Second)
		story(h)
	})
}

// wait lets time pass, and every goroutine come to rest.
func (h *harness) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (h *harness) wake(addon string) {
	h.wakes.Lock()
	defer h.wakes.Unlock()
	if addon != "" { // The controller ignores that, which is about an object with no label.
		h.woken[addon] = true
	}
}

// takeWoken lists the addons that have been woken since it was last called.
func (h *harness) takeWoken() []string {
	synctest.Wait()
	h.wakes.Lock()
	defer h.wakes.Unlock()
	defer clear(h.woken)
	return slices.Sorted(maps.Keys(h.woken))
}

func (h *harness) wantWoken(want ...string) {
	h.t.Helper()
	if got := h.takeWoken(); !slices.Equal(got, want) {
		h.t.Errorf("woken: %q, want %q", got, want)
	}
}

func (h *harness) setFault(kind string, f fault) {
	h.locked(func() { h.faults[kind] = f })
	synctest.Wait()
}

// coloured returns an object that has an addon's label, or with "" none.
func coloured(addon, colour string) field.Tree {
	tree := field.Tree{"data": field.Tree{"colour": colour}}
	if addon != "" {
		field.Set(tree, field.Named("metadata", "labels", v1.AddonLabel), addon)
	}
	return tree
}

func colourOf(live *object.Live) string {
	if live == nil {
		return ""
	}
	return field.At[string](live.Tree(), "data", "colour")
}

// put is someone else's write, of which the cache hears only from its watches. With nil it deletes.
func (h *harness) put(id object.ID, tree field.Tree) (response []byte) {
	defer synctest.Wait()
	return h.store(id, tree)
}

// view is that of a new reconcile of the addon web.
func (h *harness) view() *View {
	addon := &v1.Addon{}
	addon.Name = "web"
	return h.cache.View(addon)
}

// hearResponse tells the cache of the response to one of Ballast's own writes.
func (h *harness) hearResponse(id object.ID, response []byte) {
	live, err := object.Read(id, response)
	if err != nil {
		h.t.Error(err)
		return
	}
	h.view().Saw(id, live)
}

// watched starts a story with an object of the addon web in the cache, and its watch past its first moments.
func (h *harness) watched(id object.ID, colour string) {
	h.t.Helper()
	h.put(id, coloured("web", colour))
	h.want(id, object.Present, colour)
	h.wait(2 * time.Second)
	h.takeWoken()
}

// want looks at an object in a new view. The colour is that of the live object, or of its last known state.
func (h *harness) want(id object.ID, presence object.Presence, colour string) {
	h.t.Helper()
	seen := h.view().Look(h.t.Context(), id)
	if seen.Presence != presence || colourOf(seen.Object) != colour {
		h.t.Errorf("%s is %s and %q, want %s and %q", id, presences[seen.Presence], colourOf(seen.Object), presences[presence], colour)
	}
}

// wantFound wants Find to give a colour, or "" for no object, at the cost of so many requests.
func (h *harness) wantFound(id object.ID, thorough bool, colour string, requests int) {
	h.t.Helper()
	before := h.requestCount()
	live, err := h.view().Find(h.t.Context(), id, thorough)
	if made := h.requestCount() - before; err != nil || colourOf(live) != colour || made != requests {
		h.t.Errorf("found %q in %d requests (error: %v), want %q in %d", colourOf(live), made, err, colour, requests)
	}
}

func (h *harness) wantWatches(kind string, want int) {
	h.t.Helper()
	synctest.Wait()
	if got := h.watching(kind); got != want {
		h.t.Errorf("%s has %d watches, want %d", kind, got, want)
	}
}

func (s *server) requestCount() (count int) {
	s.locked(func() { count = s.requests })
	return count
}

func (s *server) listCount(kind string) (count int) {
	s.locked(func() { count = s.lists[kind] })
	return count
}
