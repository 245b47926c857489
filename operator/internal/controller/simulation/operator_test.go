package simulation

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/operator/internal/kube"
)

// operator is the running process, with the work queue and the goroutines that the real one has around the controller.
type operator struct {
	controller *controller.Controller
	watches    *watches
	// woken has the addons that wait for a reconcile, and wakes the time at which each has asked for its next.
	woken map[string]bool
	wakes map[string]time.Time
	// jobs are the renders and checks that wait for their turn.
	jobs []job
	// working is the addon that the operator is at work on, and serving its request that the server is carrying out.
	working *addon
	serving *request
}

type job struct {
	addon *addon
	run   func()
}

// faults are what is wrong with the operator's surroundings.
type faults struct {
	// webhookDown fails every write of a ConfigMap, and flaky one request in eight, before or after it takes effect.
	webhookDown, flaky bool
	podsUnreachable    bool
	shortage           shortage
	// unanswered, if set, picks requests that time out with no effect.
	unanswered func(request) bool
	// loseAnswerAt is the number of a write that takes effect, though the operator is told that it timed out.
	loseAnswerAt int
	// crashAt is the number of the write at which the operator dies, after it takes effect if crashAfter is set.
	crashAt                   int
	crashAfter, crashLosesLog bool
}

// startOperator replaces the operator. The old one's memory and unsynced events are lost.
func (w *world) startOperator() {
	w.logf("the operator starts")
	w.log.reopen()
	w.crashAt = 0
	w.operator = operator{watches: &watches{server: w.server, heard: w.version}, woken: map[string]bool{}, wakes: map[string]time.Time{}}
	client := must(kube.NewClient(&rest.Config{Host: "http://simulated", Transport: w, QPS: -1}))
	outside := controller.World{
		Client: client, Source: w.watches, Log: w.log, Fetcher: chart{}, Renderer: chart{}, Network: w, Clock: w.clock, Logger: logr.Discard(),
		Wake: func(name string) { w.woken[name] = true },
		Go: func(run func(context.Context)) context.CancelFunc {
			ctx, cancel := context.WithCancel(context.Background())
			w.jobs = append(w.jobs, job{addon: w.working, run: func() { run(ctx) }})
			return cancel
		},
	}
	if w.equip != nil {
		w.equip(&outside)
	}
	w.controller = must(controller.New(context.Background(), outside, operatorNamespace))
}

func (w *world) loseLog() {
	w.logf("the log is lost")
	w.log = newLog(w.clock.Now)
	for _, a := range w.addons {
		a.unlogged = nil
		a.forgottenAt = w.clock.Now()
	}
	w.startOperator()
}

// step lets the operator do one thing, if it has anything to do, and reports whether it had.
func (w *world) step() bool {
	switch due := w.due(); {
	case len(due) > 0:
		w.reconcile(pick(w, due...))
	case len(w.jobs) > 0:
		w.runJob()
	default:
		w.working = nil
		return w.controller.StepDiscovery(context.Background())
	}
	if w.log.dead && w.crashLosesLog {
		w.loseLog()
	} else if w.log.dead {
		w.startOperator()
	}
	return true
}

func (w *world) runJob() {
	next := w.jobs[0]
	w.jobs = w.jobs[1:]
	w.working = next.addon
	next.run()
}

func (w *world) due() (due []*addon) {
	for _, a := range w.addons {
		wake, asked := w.wakes[a.name]
		timerFired := asked && !w.clock.Now().Before(wake)
		if timerFired || w.woken[a.name] {
			due = append(due, a)
		}
	}
	return due
}

func (w *world) reconcile(a *addon) {
	w.working = a
	w.log.reconcile++
	delete(w.woken, a.name)
	delete(w.wakes, a.name)
	a.excuseTrial()
	a.notePassing()
	defer w.traceEvents(a, len(w.log.events)) // A broken promise ends the reconcile with a panic.
	if wake := w.controller.Reconcile(context.Background(), a.name); !wake.IsZero() {
		w.wakes[a.name] = wake
	}
}

func (w *world) traceEvents(a *addon, logged int) {
	for _, e := range w.log.events[logged:] {
		w.logf("  %s logs %s: %s %s", a.name, e.Type, e.Message, e.Cause)
	}
}

// RoundTrip serves the operator's requests, through the faults.
func (w *world) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	r, isObject := parse(httpRequest)
	switch {
	case !isObject:
		return respond(w.discovery(httpRequest.URL.Path), nil), nil
	case w.working == nil:
		return respond(w.serve(r)), nil // Discovery reads a CRD that it finds unlisted.
	}
	w.working.requests++
	if r.writes() {
		w.writes++
		w.working.ownWrites++
	}
	takesEffect, answered := w.fate(r)
	var data []byte
	var err error
	if takesEffect {
		w.serving = &r
		data, err = w.serve(r)
		w.serving = nil
	}
	if !answered {
		err = apierrors.NewTimeoutError("no answer", 0)
		if r.method == http.MethodGet && w.working.spec.Adopt && w.get(r.id) == nil {
			w.working.unread[r.id] = true
		}
	}
	var status string
	if r.id == w.working.id {
		status = fmt.Sprintf(" (%s: %s)", w.working.reason(), w.working.condition(v1.ConditionReady).Message)
	}
	w.logf("  %s sends %s %s, dry run %t, took effect %t: %v%s", w.working.name, r.method, r.id, r.dryRun, takesEffect, err, status)
	return respond(data, err), nil
}

// fate says what the faults do to a request. At a planned crash, it marks the operator as dead.
func (w *world) fate(r request) (takesEffect, answered bool) {
	switch {
	case w.log.dead, w.unanswered != nil && w.unanswered(r):
		return false, false
	case r.writes() && w.writes == w.crashAt:
		w.log.dead = true
		return w.crashAfter, false
	case r.writes() && w.writes == w.loseAnswerAt:
		return true, false
	case w.flaky && w.random.IntN(8) == 0:
		return pick(w, true, false), false
	}
	return true, true
}
