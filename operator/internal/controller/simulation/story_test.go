package simulation

import (
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// tells plays a story on an addon that has had two good revisions, and is early in the time between two windows.
// The promises are checked throughout, as they are in a seed.
func tells(t *testing.T, story func(web *addon)) {
	t.Helper()
	tellsOfTwo(t, func(web, _ *addon) {
		for _, image := range []string{good + "-1", good + "-2"} {
			web.setValues(values{Image: image, Colour: "red"})
			web.wait(35 * time.Second)
		}
		story(web)
	})
}

// tellsOfTwo plays a story on two addons that have not been installed yet.
func tellsOfTwo(t *testing.T, story func(web, dns *addon)) {
	t.Helper()
	w := newWorld(0, 2)
	if failure := w.play(func() { story(w.named("web"), w.named("dns")) }); failure != "" {
		t.Fatalf("%s\n%s", failure, strings.Join(w.trace, "\n"))
	}
}

func (a *addon) wantReason(want string) {
	if ready := a.condition(v1.ConditionReady); ready.Reason != want {
		a.failf("its reason is %s (%s), want %s", ready.Reason, ready.Message, want)
	}
}

func (a *addon) wantImage(want string) {
	if got := a.image(); got != want {
		a.failf("the image is %q, want %q", got, want)
	}
}

func (a *addon) wantRepair() {
	a.setColourAs("rival", "rival")
	a.wait(time.Second)
	if colourOf(a.get(a.settings)) != "red" {
		a.failf("the settings were not repaired")
	}
}

// restarts loses all that the operator knows, and wants that to change nothing.
func (w *world) restarts() {
	for _, restart := range []func(){w.startOperator, w.loseLog} {
		writes := w.writes
		restart()
		w.wait(2 * time.Second)
		if w.writes != writes {
			w.failf("a restart makes %d writes", w.writes-writes)
		}
	}
}

// count returns how many events of a type the log has.
func (w *world) count(kind store.Type) (n int) {
	for _, e := range w.log.events {
		if e.Type == kind {
			n++
		}
	}
	return n
}
