// Package preview works out what the operator would do, with the operator's own code and without
// writing anything: what a spec would change, and what would break on another Kubernetes.
package preview

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/clock"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// startTimeout ends the cache's wait for the API server, which is otherwise for ever.
const startTimeout = time.Minute

// Cluster is one cluster, as an operator that has just started would see it.
type Cluster struct {
	Stored

	// Addons are those in the cluster.
	Addons []v1.Addon

	cache   *cache.Cache
	builder *build.Builder
	stop    context.CancelFunc
}

// A command's clusters share their downloads, and the children that render. Those end with the program.
var (
	fetcher  = addons.NewFetcher()
	renderer = addons.NewRenderer()
)

// Open starts the same watches as the operator has. Close ends them.
func Open(ctx context.Context, conn *cluster.Conn, existing []v1.Addon) (c *Cluster, err error) {
	c = &Cluster{Addons: existing}
	ctx, c.stop = context.WithCancel(ctx)
	if c.Stored, err = OpenStored(ctx, conn); err != nil {
		c.stop()
		return nil, err
	}
	timer := time.AfterFunc(startTimeout, c.stop)
	c.cache, err = cache.Start(ctx, c.Client, "", cache.Options{
		Source: cache.Watches{Client: c.Client}, Clock: clock.RealClock{}, Wake: func(string) {}, WakeAll: func() {},
	})
	if inTime := timer.Stop(); !inTime {
		err = errors.New("the API server has stopped answering")
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	go c.cache.RunDiscovery(ctx)
	addons.RenderInParallel()
	c.builder = &build.Builder{Store: c.Store, Fetcher: fetcher, Renderer: renderer}
	return c, nil
}

// Close ends the watches.
func (c *Cluster) Close() { c.stop() }
