package operator

import (
	"context"
	"errors"
	"fmt"
	"sync"

	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/process/bootstrap"
	"ballast.sh/ballast/operator/internal/process/election"
	"ballast.sh/ballast/operator/internal/process/historycopy"
	"ballast.sh/ballast/operator/internal/process/kubeevents"
	"ballast.sh/ballast/operator/internal/process/notify"
	"ballast.sh/ballast/store"
)

// lead serves one term, and returns when ctx ends. A controller that fails is started afresh.
func (p *process) lead(ctx context.Context, term election.Term) {
	if ctx.Err() != nil {
		return
	}
	// An Event is a write like any other: one that is still queued when the lease goes stale must not be sent.
	// newProcess has made a client from these settings already.
	client := core.NewForConfigOrDie(term.Config)
	p.notices.Store(kubeevents.Start(ctx, client, p.Namespace))
	objects := historycopy.Objects{Config: term.Config, REST: client.RESTClient(), Namespace: p.Namespace}
	found := p.copier.Find(ctx, objects)
	log := p.openLog(ctx, found)
	log.BeginAfter(term.Number, found.LastRan)
	var readers sync.WaitGroup
	defer p.flushCopy(ctx, log)
	defer readers.Wait()
	readers.Go(func() { p.copier.Run(ctx, log, objects, found) })
	readers.Go(func() {
		notify.Run(ctx, notify.Options{Client: client, Namespace: p.Namespace, Log: log, Logger: p.Logger, Failing: p.metrics.NotifierFailing})
	})
	p.leading.Store(true)
	defer p.leading.Store(false)
	p.token.Announce(ctx, p.historyAddr)
	defer p.token.Withdraw()

	_ = bootstrap.Retry(ctx, p.Logger, func(ctx context.Context) error {
		if err := p.ensureCRD(ctx, term.Config); err != nil {
			return err
		}
		p.ready.Store(true)
		if err := p.reconcile(ctx, term.Config, log); err != nil {
			return fmt.Errorf("running the controller: %w", err)
		}
		return errors.New("the controller stopped before its term was over")
	})
}

// flushCopy copies the last events of a process that is told to stop, since its disk may go with it. The term's client no longer
// writes. That is safe here: the lease has not been released, and each write names the version that it replaces.
func (p *process) flushCopy(ctx context.Context, log *store.Log) {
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

func (p *process) ensureCRD(ctx context.Context, config *rest.Config) error {
	outcome, err := bootstrap.EnsureCRD(ctx, config, charts.CRD())
	switch outcome {
	case bootstrap.Created, bootstrap.Upgraded:
		p.Logger.Info("The Addon CRD was " + string(outcome))
	case bootstrap.Newer:
		p.Logger.Info("The Addon CRD is newer than this build; its newer fields are kept, and have no effect")
	}
	return err
}
