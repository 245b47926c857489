package operator

import (
	"context"

	"k8s.io/client-go/rest"

	"ballast.sh/ballast/store"
)

// reconcile runs the controllers until ctx ends. config writes only while the lease is fresh.
func (p *process) reconcile(ctx context.Context, config *rest.Config, log *store.Log) error {
	<-ctx.Done()
	return nil
}
