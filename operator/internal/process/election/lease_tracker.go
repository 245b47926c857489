package election

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// leaseTracker watches the elector's use of the lock during one term, to learn what the elector
// does not tell: when the lease was last renewed, and whether someone else has held it since.
type leaseTracker struct {
	resourcelock.Interface
	options Options
	now     func() time.Time
	end     func()
	// acquired is used only by the elector's goroutine.
	acquired time.Time

	mu      sync.Mutex
	term    int64 // 0 until the lease is won
	renewed time.Time
	over    bool
	rival   string
	failing bool
}

func (t *leaseTracker) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := t.Interface.Get(ctx)
	t.report(ctx, err)
	if err == nil && record.HolderIdentity != t.Identity() {
		t.heldBy(record.HolderIdentity)
	}
	return record, raw, err
}

func (t *leaseTracker) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(ctx, record, t.Interface.Create)
}

func (t *leaseTracker) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(ctx, record, t.Interface.Update)
}

func (t *leaseTracker) renew(ctx context.Context, record resourcelock.LeaderElectionRecord,
	write func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	// Other candidates count from when the write is stored, which may be long before the response arrives.
	sent := t.now()
	// addonctl measures a soak from acquireTime. So reset it after any break in the lease, even if nobody else has led meanwhile.
	if !t.fresh() {
		t.acquired = sent
	}
	record.AcquireTime = metav1.NewTime(t.acquired)
	err := write(ctx, record)
	t.report(ctx, err)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.renewed = sent
	t.failing = false
	if t.term == 0 {
		t.term = int64(record.LeaderTransitions) + 1
	}
	return nil
}

// heldBy ends the term even if the holder is "": a process that was frozen can wake after a whole
// term of someone else's, and the elector would take the free lease as if nothing had happened.
func (t *leaseTracker) heldBy(holder string) {
	if t.number() != 0 {
		t.finish()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if holder != "" && holder != t.rival {
		t.rival = holder
		t.failing = false
		t.options.Logger.Info("Standing by", "leader", holder)
		t.options.Standby()
	}
}

// report logs the first of a run of failures. Losing a race for the lease is not one.
func (t *leaseTracker) report(ctx context.Context, err error) {
	raced := apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	if err == nil || raced || ctx.Err() != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.failing {
		t.failing = true
		t.options.Logger.Error(err, "Cannot reach the lease; trying until it answers", "lease", t.Describe())
	}
}

func (t *leaseTracker) finish() {
	t.mu.Lock()
	t.over = true
	t.mu.Unlock()
	t.end()
}

func (t *leaseTracker) number() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.term
}

func (t *leaseTracker) freshFor() time.Duration {
	return t.options.Lease * 2 / 3
}

// fresh reports whether no rival can have taken the lease yet.
func (t *leaseTracker) fresh() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The monotonic clock stops while a machine sleeps, and the wall clock can be set back.
	now := t.now()
	age := max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed))
	return !t.over && age < t.freshFor()
}
