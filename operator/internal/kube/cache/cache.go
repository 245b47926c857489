// Package cache keeps what Ballast knows of the cluster current, so that deciding costs no requests.
package cache

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/kube"
)

// Options configure a Cache. Its functions must not block.
type Options struct {
	Source Source
	Clock  clock.WithDelayedExecution
	// Wake asks for one addon to be reconciled, and WakeAll for all.
	Wake    func(addon string)
	WakeAll func()
}

// Cache watches the managed objects, what could scale them, and which APIs there are.
type Cache struct {
	Options

	client *kube.Client
	// lifetime ends the watches. One that a reconcile starts has to outlive that reconcile.
	lifetime    context.Context
	discoverer  *discoverer
	namespaces  *Table[string]
	scalers     scalers
	rediscover  chan struct{}
	discovering atomic.Bool

	// A table is never locked by one who holds mu, since tables call back with their own lock held.
	mu       sync.Mutex
	labelled map[object.ID]*Table[object.Live]
	named    map[object.ID]*followed
	shared   map[sharedKey]*sharedWatch
	follows  map[string][]object.ID
	removed  map[object.ID]removal
	// awaitingRecovery holds the addons that met a broken watch.
	awaitingRecovery map[string]bool
	away             time.Time
}

// Start returns once the cache can answer, however long the API server takes. Its watches run until ctx ends.
// The version is the highest that the server is known to have had, if any.
func Start(ctx context.Context, client *kube.Client, version string, options Options) (*Cache, error) {
	c := &Cache{
		Options: options, client: client, lifetime: ctx, rediscover: make(chan struct{}, 1),
		labelled: map[object.ID]*Table[object.Live]{}, named: map[object.ID]*followed{}, follows: map[string][]object.ID{},
		shared:  map[sharedKey]*sharedWatch{},
		removed: map[object.ID]removal{}, awaitingRecovery: map[string]bool{},
		scalers: scalers{tables: map[object.ID]*Table[scaler]{}, byTarget: map[Key][]ownership.Autoscaler{}, rights: map[rightsKey]rights{}},
	}
	c.discoverer = &discoverer{cache: c, version: version}
	if err := c.discoverer.begin(ctx); err != nil {
		return nil, err
	}
	c.namespaces = NewTable(ctx, c.Source, Spec[string]{
		Selection: kube.Selection{Kind: object.Core("Namespace", "", ""), MetadataOnly: true}, Reduce: name,
	})
	c.namespaces.Current(ctx)
	return c, ctx.Err()
}

// RunDiscovery reads the server's version and APIs again whenever they may have changed, until ctx ends.
func (c *Cache) RunDiscovery(ctx context.Context) { c.discoverer.run(ctx) }

// StepDiscovery stands in for RunDiscovery where there is one goroutine and no real time, as in the simulation.
// It reads the APIs again if that has been asked for, and reports whether it has.
func (c *Cache) StepDiscovery(ctx context.Context) bool {
	select {
	case <-c.rediscover:
		_, err := c.discoverer.refresh(ctx, false)
		return err == nil
	default:
		return false
	}
}

func name(key Key, _ []byte) (*string, error) { return &key.Name, nil }

// HasNamespace reports whether a namespace is thought to exist.
func (c *Cache) HasNamespace(name string) bool {
	return c.namespaces.Get(Key{Name: name}) != nil || !c.namespaces.Synced()
}

// LastUnreachable is when the API server was last found to be away.
func (c *Cache) LastUnreachable() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.away
}

// Discover waits for the server's APIs to be known, which every request and watch needs.
func Discover(ctx context.Context, client *kube.Client) error {
	return retry(ctx, func() error { return client.Discover(ctx, "", nil) })
}

// wakeIfBroken returns a listener for one watch. If that keeps failing while the API server is there, edits go unseen.
// So the addons are woken, once, and those that need it read their objects from then on.
func (c *Cache) wakeIfBroken() func(error) {
	var since time.Time
	woken := false
	return func(err error) {
		c.missed(err)
		if err == nil {
			since = time.Time{}
			woken = false
			return
		}
		now := c.Clock.Now()
		since = cmp.Or(since, now)
		if !woken && now.Sub(since) > syncTimeout && now.Sub(c.LastUnreachable()) > syncTimeout {
			woken = true
			c.WakeAll()
		}
	}
}

func (c *Cache) wakeOnRecovery(addon string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaitingRecovery[addon] = true
}

func (c *Cache) recovered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for addon := range c.awaitingRecovery {
		c.Wake(addon)
	}
	clear(c.awaitingRecovery)
}
