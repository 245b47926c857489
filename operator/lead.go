package operator

import (
	"context"

	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/store"
)

// reconcile runs the Addon controller until ctx ends. config writes only while the lease is fresh.
func (p *process) reconcile(ctx context.Context, config *rest.Config, log *store.Log) error {
	return controller.Run(ctx, controller.Options{
		Config: config, Namespace: p.Namespace, Log: log, Clock: p.Clock, Concurrency: p.Concurrency, Logger: p.Logger,
	})
}
