package operator

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/operator/internal/core/cluster"
	bridge "ballast.sh/ballast/operator/internal/legacy/bridge/controller"
	bootstrap "ballast.sh/ballast/operator/internal/process/bootstrap/controller"
	"ballast.sh/ballast/operator/internal/process/election"
	"ballast.sh/ballast/operator/internal/process/historycopy"
	"ballast.sh/ballast/operator/internal/process/kubeevents"
	"ballast.sh/ballast/operator/internal/process/notify"
	"ballast.sh/ballast/store/eventlog"
)

// lead serves one term, and returns when ctx ends. A controller can be started only once, so each term makes its own, on a config that
// writes only while the lease is fresh. They wait out an API server that is away, and fail only if they cannot be made.
func (p *process) lead(ctx context.Context, term election.Term) error {
	if ctx.Err() != nil {
		return nil
	}
	client, err := core.NewForConfig(term.Config)
	if err != nil {
		return fmt.Errorf("making a client for the API server: %w", err)
	}
	// An Event is a write like any other: one that is still queued when the lease goes stale must not be sent.
	p.notices.Store(kubeevents.Start(ctx, client, p.Namespace))
	objects := historycopy.Objects{Config: term.Config, REST: client.RESTClient(), Namespace: p.Namespace}
	found := p.copier.Find(ctx, objects)
	log := p.openLog(ctx, found)
	log.BeginAfter(term.Number, found.LastRan)
	defer p.flushCopy(ctx, log)
	p.leading.Store(true)
	defer p.leading.Store(false)

	running, work := errgroup.WithContext(ctx)
	running.Go(func() error {
		p.copier.Run(work, log, objects, found)
		return nil
	})
	running.Go(func() error {
		return notify.Run(work, notify.Options{
			Config: term.Config, Namespace: p.Namespace, Log: log, Logger: p.Logger, Cluster: p.ClusterName,
			Failing: p.metrics.NotifierFailing, Dropped: p.metrics.NotificationsDropped,
		})
	})
	p.token.Announce(ctx, p.historyAddr)
	defer p.token.Withdraw()
	running.Go(func() error { return p.manageAddons(work, term.Config, log) })
	err = running.Wait()
	if ctx.Err() != nil {
		return nil // A controller also fails if the term ends while it starts.
	}
	return err
}

// manageAddons runs the Addon controller and the legacy bridge, from when their CRD is served until ctx ends.
func (p *process) manageAddons(ctx context.Context, config *rest.Config, log *eventlog.Log) error {
	err := bootstrap.ServeCRD(ctx, config, p.Logger)
	if err != nil || ctx.Err() != nil {
		return err
	}
	p.ready.Store(true)
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error {
		return controller.Run(ctx, controller.Options{
			Config: config, Namespace: p.Namespace, Log: log, Clock: p.Clock, Concurrency: p.Concurrency, Logger: p.Logger,
			Prober:    cluster.Prober{Namespace: p.Namespace, Image: p.ProbeImage, PullSecrets: p.ProbePullSecrets},
			CountJobs: p.metrics.Jobs.Add,
		})
	})
	running.Go(func() error {
		return bridge.Run(ctx, bridge.Options{Config: config, Namespace: p.Namespace, Log: log, Logger: p.Logger})
	})
	return running.Wait()
}

// flushCopy copies the last events of a process that is told to stop, since its disk may go with it. The term's client no longer
// writes. That is safe here: the lease has not been released, and each write names the version that it replaces.
func (p *process) flushCopy(ctx context.Context, log *eventlog.Log) {
	select {
	case <-p.stopping:
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		p.copier.Flush(ctx, log, p.unfencedCopy())
	default:
	}
}

// unfencedCopy reaches the copy of history whether or not this operator leads.
func (p *process) unfencedCopy() historycopy.Objects {
	return historycopy.Objects{Config: p.Config, REST: p.client.RESTClient(), Namespace: p.Namespace}
}
