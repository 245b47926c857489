package controller

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/controller/probe"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// Options configure Run.
type Options struct {
	Config *rest.Config
	// Namespace holds the revisions.
	Namespace   string
	Prober      cluster.Prober
	Log         Log
	Clock       clock.WithTickerAndDelayedExecution
	Concurrency int
	Logger      logr.Logger
	// CountJobs is told of each fetch, render or check, with 1 as it begins and -1 as it ends.
	CountJobs func(delta float64)
}

// addonQueue is a work queue of Addons' names.
type addonQueue = workqueue.TypedRateLimitingInterface[string]

// reconciler is the Addon controller as controller-runtime runs it.
type reconciler struct {
	Options

	renderer *addons.Renderer
	jobs     sync.WaitGroup
	slots    slots
	// controller is set by startWatches, before any worker starts.
	controller *Controller
}

// Run runs the Addon controller against a real API server until ctx ends.
func Run(ctx context.Context, o Options) error {
	r := &reconciler{Options: o, renderer: addons.NewRenderer(), slots: newSlots(o.Concurrency)}
	defer r.renderer.Close()
	defer r.jobs.Wait()
	ctx, stop := context.WithCancel(logr.NewContext(ctx, o.Logger))
	defer stop()

	c, err := controller.NewTypedUnmanaged("addon", controller.TypedOptions[string]{
		Reconciler:              r,
		NewQueue:                r.newQueue,
		MaxConcurrentReconciles: slowFactor * o.Concurrency,
		// The only error is a panic, which the library recovers from, so that one addon does not take the others' operator down.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[string](rollout.LongRetry, rollout.LongRetry),
		LogConstructor: func(name *string) logr.Logger {
			if name == nil {
				return o.Logger.V(1)
			}
			return o.Logger.V(1).WithValues("addon", *name)
		},
		// The watches start however long the API server takes.
		CacheSyncTimeout: math.MaxInt64,
		// Each term uses the name again.
		SkipNameValidation: new(true),
	})
	if err != nil {
		return fmt.Errorf("making the Addon controller: %w", err)
	}
	if err := c.Watch(source.TypedFunc[string](r.startWatches)); err != nil {
		return fmt.Errorf("making the Addon controller: %w", err)
	}
	return c.Start(ctx)
}

// startWatches is the controller's source. From here on, the watches and the jobs add to the queue.
func (r *reconciler) startWatches(ctx context.Context, queue addonQueue) error {
	client, err := kube.NewClient(r.Config)
	if err != nil {
		return err
	}
	if err := cache.Discover(ctx, client); err != nil {
		return err
	}
	c, err := New(ctx, World{
		Client: client, Source: cache.Watches{Client: client}, Log: r.Log, Fetcher: addons.NewFetcher(), Renderer: r.renderer,
		Network: probe.NewDirect(), Prober: r.Prober, Clock: r.Clock, Logger: r.Logger, Wake: queue.Add,
		Go: func(job func(context.Context)) context.CancelFunc { return r.startJob(ctx, job) },
	}, r.Namespace)
	if err != nil {
		return err
	}
	r.controller = c
	go c.cache.RunDiscovery(ctx)
	return nil
}

func (r *reconciler) startJob(ctx context.Context, job func(context.Context)) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	r.CountJobs(1)
	r.jobs.Go(func() {
		defer r.CountJobs(-1)
		defer cancel()
		job(ctx)
	})
	return cancel
}

// Reconcile takes an addon as far as it goes, and has it queued again at its wake time.
func (r *reconciler) Reconcile(ctx context.Context, name string) (reconcile.Result, error) {
	defer r.slots.hold(r.Clock)()
	if ctx.Err() != nil {
		return reconcile.Result{}, nil // A queue that is shut down still hands out what it holds.
	}
	wake := r.controller.Reconcile(logr.NewContext(ctx, r.Logger), name)
	if wake.IsZero() {
		return reconcile.Result{}, nil
	}
	delay := wake.Sub(r.Clock.Now())
	if delay <= 0 {
		r.controller.Wake(name) // To the library, such a delay means never.
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: delay}, nil
}

// newQueue replaces the library's priority queue, which cannot be given a clock. Only the delays go by that clock: the queue's
// metrics measure real time.
func (r *reconciler) newQueue(name string, limiter workqueue.TypedRateLimiter[string]) addonQueue {
	ready := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{Name: name})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{Name: name, Clock: r.Clock, Queue: ready})
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[string]{DelayingQueue: delaying})
	return slotQueue{addonQueue: queue, slots: r.slots}
}
