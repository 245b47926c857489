// Package election lets one operator at a time write to a cluster.
//
// Losing the lease ends a term, not the process: control planes go away for minutes,
// and the operator has to be there when they come back.
package election

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"ballast.sh/ballast/operator/internal/core/names"
)

// MinLease leaves a second between a leader's last write and its successor's first.
// Candidates compare renewals in whole seconds, so they can miss the last one by that much.
const MinLease = 3 * time.Second

// Options configures a Candidate.
type Options struct {
	Config    *rest.Config
	Namespace string
	// Lease is how long others wait for a silent leader, which stops writing after two thirds of it.
	Lease time.Duration
	// Standby is called whenever someone else is seen to hold the lease.
	Standby func()
	// Labels, if set, gives labels for each write of the lease. Those that it leaves out stay as they are.
	Labels func() map[string]string
	Logger logr.Logger
}

// Term is one continuous period as leader.
type Term struct {
	// Number starts at 1 and rises each time that the lease changes hands.
	Number int64
	// Config refuses to write while the lease is stale, and for good once the term is over.
	Config *rest.Config
}

// Candidate takes part in leader election.
type Candidate struct {
	options Options
	lock    resourcelock.Interface
}

// New returns a candidate with an identity that no other process has had.
func New(o Options) (*Candidate, error) {
	// On the host's network, a pod's hostname is its node's.
	host, _ := os.Hostname()
	pod := cmp.Or(os.Getenv("POD_NAME"), host, "addon-operator")
	// One unanswered request must leave time for another before the lease goes stale.
	config := rest.CopyConfig(o.Config)
	config.Timeout = o.Lease / 3
	client, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for the lease: %w", err)
	}
	return &Candidate{options: o, lock: labelledLock{o.Labels, &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: o.Namespace, Name: names.Lease},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: pod + "_" + strings.ToLower(rand.Text()[:8])},
	}}}, nil
}

// labelledLock writes labels on the Lease with each renewal, at no extra request.
type labelledLock struct {
	labels func() map[string]string
	*resourcelock.LeaseLock
}

func (l labelledLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if l.labels != nil {
		l.Labels = l.labels()
	}
	return l.LeaseLock.Update(ctx, record)
}

// Run calls lead once a term until ctx ends. lead must block until its own context ends,
// and the next term does not start before it has returned. If lead fails, so does Run.
func (c *Candidate) Run(ctx context.Context, lead func(context.Context, Term) error) error {
	for ctx.Err() == nil {
		if err := c.runTerm(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}

// runTerm waits for the lease, and leads until it is lost.
func (c *Candidate) runTerm(ctx context.Context, lead func(context.Context, Term) error) error {
	term, end := context.WithCancel(ctx)
	defer end()
	lease := &leaseTracker{Interface: c.lock, options: c.options, now: time.Now, end: end}
	won := make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lease,
		LeaseDuration: c.options.Lease,
		RenewDeadline: lease.freshFor(),
		RetryPeriod:   c.options.Lease * 2 / 15,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(won) },
			OnStoppedLeading: lease.finish,
		},
	})
	if err != nil {
		return fmt.Errorf("standing for election: %w", err)
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// The elector would log every failed try of an outage; leaseTracker logs the first.
		elector.Run(logr.NewContext(term, logr.Discard()))
	}()
	select {
	case <-won:
		err = c.serve(term, lease, lead)
		if err == nil && ctx.Err() == nil {
			c.options.Logger.Info("Lost the lease; writing nothing until it is won again")
		}
	case <-term.Done():
	}
	end()
	<-stopped
	return err
}

func (c *Candidate) serve(ctx context.Context, lease *leaseTracker, lead func(context.Context, Term) error) error {
	term := Term{Number: lease.number(), Config: rest.CopyConfig(c.options.Config)}
	term.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return fence{next, lease.fresh} })
	c.options.Logger.Info("Won the lease", "identity", c.lock.Identity(), "term", term.Number)
	return lead(ctx, term)
}

// Release hands the lease on, so that a successor need not wait for it to run out.
// Call it after Run, once everything that the successor needs has been closed.
func (c *Candidate) Release(ctx context.Context) error {
	record, _, err := c.lock.Get(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil || record.HolderIdentity != c.lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	record.LeaseDurationSeconds = 1
	return c.lock.Update(ctx, *record)
}
