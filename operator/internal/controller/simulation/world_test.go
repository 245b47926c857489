package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clocktesting "k8s.io/utils/clock/testing"

	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// timeout is each Addon's. It is longer than the other limits of a rollout, as it is by default.
const timeout = time.Minute

// addonNames are those of a world's addons, in order.
var addonNames = []string{"web", "dns", "net"}

// world is a cluster with a few addons, and the real controller at work on them.
type world struct {
	*server
	operator
	faults

	addons []*addon
	random *rand.Rand
	clock  *clocktesting.FakeClock
	log    *eventLog
	// trace lists what happened, for a failure's message and to show that a seed replays.
	trace []string
	// workloadsRanAt is the server's version when the workloads last ran.
	workloadsRanAt int
	// writes counts those of every operator that has run.
	writes int
	// equip, if set, changes what each operator starts with.
	equip func(*controller.World)
}

// newWorld returns a cluster that has no Addons yet, but has a password for each of so many.
func newWorld(seed uint64, addons int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), clock: clocktesting.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	w.server = &server{objects: map[object.ID]*stored{}, version: 1, now: w.clock.Now, changed: w.changed, admit: w.admit}
	w.log = newLog(w.clock.Now)
	w.watches = &watches{server: w.server}
	w.put(object.Core("Namespace", "", namespace), field.Tree{})
	w.put(kube.CRD("addons.ballast.sh"), field.Tree{})
	for _, name := range addonNames[:addons] {
		w.addons = append(w.addons, newAddon(w, name))
	}
	w.startOperator()
	return w
}

// named returns nil if the world has no such addon.
func (w *world) named(name string) *addon {
	for _, a := range w.addons {
		if a.name == name {
			return a
		}
	}
	return nil
}

func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, w.clock.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

// brokenPromise is what failf panics with.
type brokenPromise string

func (w *world) failf(format string, args ...any) { panic(brokenPromise(fmt.Sprintf(format, args...))) }

// play returns the promise that was broken, if any.
func (w *world) play(scenario func()) (failure string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case brokenPromise:
			failure = string(cause)
		default:
			failure = fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	scenario()
	return ""
}

func (w *world) admit(id object.ID, next field.Tree) error {
	switch {
	case id.Is("Pod"):
		return w.admitPod(id, next)
	case id.Is("ConfigMap") && w.webhookDown:
		return apierrors.NewInternalError(errors.New(`failed calling webhook "check"`))
	case colourOf(next) == forbidden:
		return apierrors.NewBadRequest(`admission webhook "check" denied the request: not that colour`)
	}
	return nil
}

// changed hears of every write, whoever has made it.
func (w *world) changed(id object.ID, old, next *stored) {
	w.watches.changed(id, old, next)
	c := change{id: id, old: old.fields(), next: next.fields()}
	if w.serving != nil {
		w.working.checkWrite(c)
	}
	for _, a := range w.addons {
		a.witness(c)
	}
}

// drain lets the operator catch up, with no time passing.
func (w *world) drain() {
	for range 100 * len(w.addons) {
		w.watches.deliverAll()
		if !w.step() {
			return
		}
	}
	w.failf("the operator keeps itself busy")
}

// wait lets time pass, in which the operator and the workloads do all that they have to.
func (w *world) wait(d time.Duration) {
	for end := w.clock.Now().Add(d); w.clock.Now().Before(end); {
		w.drain()
		next, version := end, w.version
		w.runWorkloads()
		for _, a := range w.addons {
			a.lookAtPods()
		}
		if w.version != version {
			next = w.clock.Now().Add(200 * time.Millisecond)
		}
		for _, wake := range w.wakes {
			if wake.Before(next) {
				next = wake
			}
		}
		w.clock.SetTime(next)
	}
	w.drain()
	must(0, w.log.Sync(context.Background())) // The real log commits by itself within moments.
}
