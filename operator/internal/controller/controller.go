// Package controller is the Addon controller. It observes an addon, asks package rollout what to do, does it, logs it,
// and asks again. It decides nothing itself. Start at reconcile.go.
package controller

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"

	"ballast.sh/ballast/operator/internal/controller/probe"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/revision/build"
	"ballast.sh/ballast/store"
)

// Log is the event log. eventlog.Log is the real one, and has the contract.
type Log interface {
	State(addon string) store.State
	Addons() []string
	Append(events ...store.Event)
	Sync(ctx context.Context) error
	Suppress(addon string, revision int64)
}

// World is all that the controller sees of the outside. Run gives it the real one, and the simulation another.
type World struct {
	// Client has discovered the server's APIs.
	Client   *kube.Client
	Source   cache.Source
	Log      Log
	Fetcher  build.Fetcher
	Renderer build.Renderer
	Network  probe.Network
	Prober   cluster.Prober
	Clock    clock.WithDelayedExecution
	Logger   logr.Logger
	// Wake asks for an addon to be reconciled, and must not block.
	Wake func(addon string)
	// Go runs a fetch, a render or a check, off the workers, until it ends or is cancelled.
	Go func(job func(context.Context)) context.CancelFunc
}

// Controller reconciles Addons. Different ones may be reconciled side by side.
type Controller struct {
	World

	addons        *addonCache
	cache         *cache.Cache
	revisions     *revision.Store
	builder       *build.Builder
	board         *draftBoard
	turns         *turns
	probeServices *cache.Table[object.Live]

	mu     sync.Mutex
	memory map[string]*memory
}

// New starts the watches, however long the API server takes. They run until ctx ends. The namespace holds the revisions.
func New(ctx context.Context, w World, namespace string) (c *Controller, err error) {
	c = &Controller{World: w, memory: map[string]*memory{}}
	c.revisions = revision.OpenStore(ctx, w.Client, w.Source, namespace, w.Wake)
	c.addons = watchAddons(ctx, w.Client, w.Source, w.Wake)
	c.builder = &build.Builder{Store: c.revisions, Fetcher: w.Fetcher, Renderer: w.Renderer}
	c.cache, err = cache.Start(ctx, w.Client, c.addons.kubeVersion(ctx),
		cache.Options{Source: w.Source, Clock: w.Clock, Wake: w.Wake, WakeAll: c.addons.wakeAll})
	c.board = &draftBoard{addons: c.addons, cache: c.cache, byAddon: map[string]published{}}
	c.turns = newTurns(c.addons, c.revisions)
	c.probeServices = watchProbes(ctx, w)
	// These may have been deleted while no operator ran.
	for _, name := range w.Log.Addons() {
		w.Wake(name)
	}
	return c, err
}
