package cache

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

const (
	// lowerVersionDelay is how long a lower version is ignored: servers take turns during an upgrade.
	lowerVersionDelay = 30 * time.Minute
	// discoveryDelay lets one discovery serve a chart's worth of CRDs.
	discoveryDelay = 100 * time.Millisecond
	// An API that should be listed, and may never be, is waited for during laggingReads.
	// After that it is looked for every laggingPeriod, since no event may tell of its coming.
	laggingReads  = 8
	laggingPeriod = time.Minute
)

// discoverer reads the server's version and APIs again whenever they may have changed.
type discoverer struct {
	cache *Cache
	// crds holds their names.
	crds       *Table[string]
	services   *Table[apiService]
	version    string
	lowerSince time.Time
	// edited is set when a CRD changes, which may add fields and no API.
	edited atomic.Bool
}

// SchemaVersion changes with the CRD of an object's kind, or for another kind with the server's version.
func (c *Cache) SchemaVersion(id object.ID) string {
	apis := c.client.APIs()
	if apis.Custom(id) {
		return c.discoverer.crds.Version(Key{Name: apis.CRDName(id)})
	}
	return apis.Cluster.Version
}

// Rediscover asks for the APIs to be read again.
func (c *Cache) Rediscover() {
	c.discovering.Store(true)
	select {
	case c.rediscover <- struct{}{}:
	default:
	}
}

// Discovering reports whether the APIs are about to be read again, and may be out of date.
func (c *Cache) Discovering() bool { return c.discovering.Load() }

// missed hears of a failed watch. A 404 may mean that its kind has gone.
func (c *Cache) missed(err error) {
	if apierrors.IsNotFound(err) {
		c.Rediscover()
	}
}

// interrupted hears of one watch, which stands for all: its server has gone, and the next may be of another version.
func (c *Cache) interrupted(err error) {
	if err != nil {
		c.mu.Lock()
		c.away = c.Clock.Now()
		c.mu.Unlock()
	}
	c.Rediscover()
}

func (d *discoverer) begin(ctx context.Context) error {
	c := d.cache
	if c.client.APIs().Digest == "" {
		if err := Discover(ctx, c.client); err != nil {
			return err
		}
	}
	d.crds = NewTable(ctx, c.Source, Spec[string]{
		Selection: kube.Selection{Kind: kube.CRD(""), MetadataOnly: true}, Reduce: name, Interrupted: c.interrupted,
		Changed: func(old, _ *string) {
			d.edited.CompareAndSwap(false, old != nil)
			c.Rediscover()
		},
	})
	d.services = c.watchAPIServices(ctx)
	d.crds.Current(ctx)
	d.services.Current(ctx)
	select {
	case <-c.rediscover: // the next read covers what the first lists set off
	default:
	}
	if err := d.retry(ctx); err != nil {
		return err
	}
	c.discovering.Store(false)
	if d.lagging() {
		c.Rediscover()
	}
	return nil
}

func (d *discoverer) run(ctx context.Context) {
	var again <-chan time.Time
	for backoff, reads := reconnect, 0; ; reads++ {
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-d.cache.rediscover:
			backoff = reconnect
			reads = 0
		}
		if !sleep(ctx, discoveryDelay) {
			return
		}
		patient := reads < laggingReads
		lagging, err := d.refresh(ctx, patient)
		switch {
		case err != nil:
			return
		case lagging && patient:
			again = time.After(backoff.Step())
		case lagging:
			again = time.After(laggingPeriod)
		default:
			again = nil
		}
	}
}

// refresh reads the APIs, and wakes every addon if they have changed. It reports whether an API that should be listed is not.
// If it is patient, discovery then counts as unfinished. It fails only when ctx ends.
func (d *discoverer) refresh(ctx context.Context, patient bool) (lagging bool, err error) {
	c := d.cache
	before := c.client.APIs().Digest
	if err := d.retry(ctx); err != nil {
		return false, err
	}
	lagging = d.lagging()
	awaited := lagging && patient
	c.discovering.Store(awaited || len(c.rediscover) > 0)
	if d.edited.Swap(false) || c.client.APIs().Digest != before {
		c.WakeAll()
	}
	return lagging, nil
}

func (d *discoverer) lagging() bool {
	return unexplained(d.cache.client.APIs().Failing, d.services.Values())
}

func (d *discoverer) retry(ctx context.Context) error {
	return retry(ctx, func() error { return d.read(ctx) })
}

// retry reads until it succeeds, or ctx ends.
func retry(ctx context.Context, read func() error) error {
	log := logr.FromContextOrDiscard(ctx)
	failed := false
	return reconnect.DelayFunc().Until(ctx, true, true, func(context.Context) (done bool, _ error) {
		err := read()
		switch {
		case err == nil && failed:
			log.Info("The API server answers again")
		case err != nil && !failed && ctx.Err() == nil:
			log.Info("The API server does not answer; waiting for it", "error", err.Error())
		}
		failed = err != nil
		return !failed, nil
	})
}

func (d *discoverer) read(ctx context.Context) error {
	c := d.cache
	reported, err := c.client.Version(ctx)
	if err != nil {
		return err
	}
	d.acceptVersion(reported)
	var crds []string
	for _, name := range d.crds.Values() {
		crds = append(crds, *name)
	}
	if err := c.client.Discover(ctx, d.version, crds); err != nil {
		return err
	}
	c.dropUnserved()
	c.watchScalers(ctx)
	return nil
}

func (d *discoverer) acceptVersion(reported string) {
	now := d.cache.Clock.Now()
	next, errNext := version.ParseGeneric(reported)
	known, errKnown := version.ParseGeneric(d.version)
	switch lower := errNext == nil && errKnown == nil && next.LessThan(known); {
	case lower && d.lowerSince.IsZero():
		d.lowerSince = now
		d.cache.Clock.AfterFunc(lowerVersionDelay, d.cache.Rediscover)
	case !lower || now.Sub(d.lowerSince) >= lowerVersionDelay:
		d.version = reported
		d.lowerSince = time.Time{}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
