package waves

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/workqueue"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

// Rollout is one run.
type Rollout struct {
	Plan
	// Sets has each context's files.
	Sets    map[string]*files.Set
	Connect func(context string) (*cluster.Conn, error)
	History *history.Flags
	// KubeVersion is the version to preflight for, if not each cluster's own.
	KubeVersion *version.Version
	// Limit is how long a cluster may take to become Ready. Parallel bounds the clusters that are sent requests at one time.
	Limit                         time.Duration
	Parallel                      int
	Reason                        string
	DryRun, Undo, AllowUnverified bool
	NoReview                      bool
	Progress                      *Progress

	// failedIn is the context that made the run stop.
	failedIn string
	clusters []*target
}

// target is one context's part in the run. Only one goroutine at a time works on it.
type target struct {
	Item

	api   *cluster.Conn
	files *files.Set
	// id identifies the files.
	id    string
	soaks release.Soaks
	// suspended is set if a suspension has stopped the run, which like a deferral says nothing against the change.
	started, suspended bool
}

// Run returns where every cluster stands at the end.
func (r *Rollout) Run(ctx context.Context) Report {
	for i, wave := range r.Waves {
		for _, name := range wave.Contexts {
			item := Item{Context: name, Wave: i + 1, State: output.NotStarted}
			r.clusters = append(r.clusters, &target{Item: item, files: r.Sets[name], soaks: release.Soaks{}})
			r.Progress.add(name, i+1)
		}
	}
	r.Progress.headline("Reviewing the change in every cluster.")
	r.each(func(c *target) { r.review(ctx, c) })
	changed := slices.ContainsFunc(r.clusters, func(c *target) bool { return c.code == exit.No && c.changedEarlier })
	for wave := 1; wave <= len(r.Waves) && !r.DryRun && r.failure() == nil; wave++ {
		changed = true
		r.runWave(ctx, wave)
	}
	switch failed := r.failure(); {
	case r.DryRun || ctx.Err() != nil:
	case failed == nil:
		r.each(func(c *target) { r.unmark(ctx, c) })
	case r.Undo && changed && failed.State != output.Deferred && !failed.suspended:
		r.failedIn = failed.Context
		r.Progress.headline("Rolling back the clusters that this rollout has changed.")
		r.each(func(c *target) { r.undo(ctx, c) })
	}
	const readTimeout = 15 * time.Second
	r.each(func(c *target) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		c.readAddons(ctx)
	})
	return r.report(ctx.Err() != nil)
}

// each calls do for every cluster, a few at a time. It skips none after an interrupt, because each needs a row in the report.
func (r *Rollout) each(do func(*target)) {
	workqueue.ParallelizeUntil(context.Background(), r.Parallel, len(r.clusters), func(i int) { do(r.clusters[i]) })
}

// failure returns the first cluster with the highest exit code, or nil if none has failed.
func (r *Rollout) failure() (worst *target) {
	for _, c := range r.clusters {
		if c.code != exit.Yes && (worst == nil || c.code > worst.code) {
			worst = c
		}
	}
	return worst
}

func (r *Rollout) set(c *target, state output.Verdict, code exit.Code, message string) {
	c.State, c.code, c.Message = state, code, message
	r.Progress.state(c.Context, state, message)
}

func (r *Rollout) fail(c *target, err error) {
	state := output.Failed
	if exit.CodeOf(err) == exit.Unknown {
		state = output.Unknown
	}
	r.set(c, state, exit.CodeOf(err), err.Error())
}

// runWave ends by looking at every cluster so far again, since one may have broken after its own soak ended.
func (r *Rollout) runWave(ctx context.Context, wave int) {
	r.Progress.headline(fmt.Sprintf("Wave %d of %d: %s.", wave, len(r.Waves), strings.Join(r.Waves[wave-1].Contexts, ", ")))
	reached := slices.DeleteFunc(slices.Clone(r.clusters), func(c *target) bool { return c.Wave > wave })
	own := slices.DeleteFunc(slices.Clone(reached), func(c *target) bool { return c.Wave < wave })
	r.runAll(ctx, own, func(ctx context.Context, c *target, semaphore cluster.Semaphore) {
		if err := semaphore.Do(ctx, func() error { return r.apply(ctx, c) }); err == nil {
			r.await(ctx, c, semaphore)
		} else if ctx.Err() == nil {
			r.fail(c, err)
		}
	})
	if r.failure() == nil && len(reached) > 1 {
		r.runAll(ctx, reached, r.await)
	}
}

// runAll works on all the clusters at once, since they mostly wait, and stops the others when one fails.
func (r *Rollout) runAll(parent context.Context, clusters []*target, do func(context.Context, *target, cluster.Semaphore)) {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	semaphore := make(cluster.Semaphore, r.Parallel)
	var group sync.WaitGroup
	for _, c := range clusters {
		group.Go(func() {
			if do(ctx, c, semaphore); parent.Err() != nil && c.code == exit.Yes {
				c.code = exit.Unknown
			}
			if c.code != exit.Yes {
				stop()
				release.AddEvents(parent, r.History, c.api, c.Results)
			}
		})
	}
	group.Wait()
}

func (r *Rollout) apply(ctx context.Context, c *target) error {
	c.started = true
	r.set(c, output.Unfinished, exit.Yes, "")
	applied, err := c.files.Apply(ctx, c.api, r.annotationsFor(c))
	if len(applied) > 0 {
		r.Progress.say(c.Context, "Applied "+strings.Join(applied, ", ")+".")
	}
	return err
}

func (r *Rollout) await(ctx context.Context, c *target, semaphore cluster.Semaphore) {
	options := release.WaitOptions{
		Files: c.files, Timeout: r.Limit, Soak: r.SoakOf(c.Context), Soaks: c.soaks, Semaphore: semaphore,
		Rollout: true, Gate: view.Gate{AllowUnverified: r.AllowUnverified},
	}
	items, err := release.Wait(ctx, c.api, options, release.NewProgress(func(line string) { r.Progress.say(c.Context, line) }))
	if err != nil && ctx.Err() != nil {
		return // Another cluster has failed, or the run was interrupted.
	}
	if err != nil {
		r.fail(c, err)
		return
	}
	c.Results = items
	worst := slices.MaxFunc(items, func(a, b release.WaitItem) int { return a.Blame() - b.Blame() })
	switch why := fmt.Sprintf("%s (%s): %s", worst.Name, worst.Reason, worst.Message); {
	case worst.Ready && c.State != output.Passed:
		r.set(c, output.Passed, exit.Yes, "")
	case worst.Ready:
	case worst.State == output.Deferred:
		r.set(c, output.Deferred, exit.No, why)
	default:
		c.suspended = worst.State == output.Suspended
		r.fail(c, worst.Code().Errorf("%s", why))
	}
}
