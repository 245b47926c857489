package waves

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

const (
	// patience is how long a cluster may be silent before it counts as unreachable.
	patience = 15 * time.Second
	// pingInterval is how often a cluster is asked for a sign of life, while it is worked on.
	pingInterval = 3 * time.Second
)

var errUnreachable = errors.New("it cannot be reached")

// ping takes a refusal for an answer. Missing rights do not pass by themselves, so they must not be skipped run after run.
func (c *target) ping(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := c.api.Lease(limited)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil, answered && status.Status().Code < http.StatusInternalServerError:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case limited.Err() != nil:
		return fmt.Errorf("%w: %s did not answer in %s", errUnreachable, c.api.Config.Host, patience)
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

// whileReachable runs do, and cancels it if the cluster has been silent for long enough to give up. Nothing else ends a write that hangs.
func (c *target) whileReachable(parent context.Context, giveUp func(silence time.Duration) bool, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(parent)
	var pings sync.WaitGroup
	defer pings.Wait()
	defer cancel(nil)
	answered := time.Now()
	pings.Go(func() {
		_ = wait.PollUntilContextCancel(ctx, pingInterval, false, func(ctx context.Context) (bool, error) { // It ends only with ctx.
			if err := c.ping(ctx); err == nil {
				answered = time.Now()
			} else if giveUp(time.Since(answered)) {
				cancel(err)
			}
			return false, nil
		})
	})
	err := do(ctx)
	switch cause := context.Cause(ctx); {
	case err == nil:
		return nil
	case errors.Is(cause, errUnreachable):
		return cause
	case cause == nil && exit.CodeOf(err) == exit.Unknown:
		return cmp.Or(c.ping(ctx), err)
	}
	return err
}

// visit runs do once the cluster has answered, and few enough others are being visited. So clusters that hang cost their time together.
func (r *Rollout) visit(ctx context.Context, c *target, do func(context.Context) error) error {
	if err := c.ping(ctx); err != nil {
		return err
	}
	return r.semaphore.Do(ctx, func() error {
		return c.whileReachable(ctx, func(silence time.Duration) bool { return silence >= patience }, do)
	})
}

// outwaits reports whether a wave is to stop waiting for a silent cluster. If that would end the run, the cluster gets all of its time.
func (r *Rollout) outwaits(c *target, silence time.Duration) bool {
	if !c.started && r.unreachable.Load() < int64(r.MaxUnreachable) {
		return silence >= patience
	}
	return silence >= max(patience, r.Limit+r.SoakOf(c.Context))
}

// lose skips a cluster that cannot be reached, if the plan allows one more and the change cannot be the cause. Otherwise it has failed.
func (r *Rollout) lose(c *target, err error) {
	c.silent = true
	c.Results = nil
	message := err.Error()
	switch {
	case c.started:
		message += ". It may have the change, which may be the cause"
	case r.unreachable.Add(1) <= int64(r.MaxUnreachable):
		c.Skipped = true
	case len(r.clusters) > 1:
		message += fmt.Sprintf(". --max-unreachable allows %d such clusters", r.MaxUnreachable)
	}
	r.set(c, output.Unknown, exit.Unknown, message)
}

// requireEveryWave fails the clusters of a wave that were all skipped. Such a wave has verified nothing, so no later one may go.
func (r *Rollout) requireEveryWave() {
	for wave := 1; wave < len(r.Waves); wave++ {
		own := r.where(func(c *target) bool { return c.Wave == wave })
		if slices.ContainsFunc(own, func(c *target) bool { return !c.Skipped }) {
			continue
		}
		for _, c := range own {
			c.Skipped = false
			r.set(c, output.Unknown, exit.Unknown, fmt.Sprintf("wave %d has no cluster left to verify the change: %s", wave, c.Message))
		}
	}
}
