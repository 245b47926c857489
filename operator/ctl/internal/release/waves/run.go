package waves

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/operator/internal/core/author"
)

// Rollout is one run.
type Rollout struct {
	Plan
	// Sets has each context's files, and Selection says which addons they were narrowed to.
	Sets      map[string]*files.Set
	Selection cluster.Selection
	Connect   func(context string) (*cluster.Conn, error)
	// KubeVersion is the version to preflight for, if not each cluster's own.
	KubeVersion *version.Version
	// Limit is how long a cluster may take to become Ready. Parallel bounds the clusters that are worked on at one time.
	Limit                      time.Duration
	Parallel                   int
	Reason                     string
	DryRun, Undo, Retry, Prune bool
	AllowUnverified, NoReview  bool
	Progress                   *Progress

	clusters    []*target
	semaphore   cluster.Semaphore
	unreachable atomic.Int64
}

// target is one context's part in the run. Only one goroutine at a time works on it.
type target struct {
	Item

	api   *cluster.Conn
	files *files.Set
	soaks release.Soaks
	// addons names those that the files touch. omitted are those that --prune has yet to delete.
	addons  []string
	omitted []v1.Addon
	// started is set once this run may have written to it, and silent once it cannot be reached.
	started, silent bool
	// held is set if a suspension or a deferral has stopped the run, which says nothing against the change.
	held bool
	// changedEarlier is set if it has the change of a rollout that has not passed, and failedEarlier if that has failed or been undone here.
	changedEarlier, failedEarlier bool
}

// failed is false for a cluster that was skipped, though that has an exit code.
func (c *target) failed() bool { return c.code != exit.Yes && !c.Skipped }

// holdError is a suspension or a deferral.
type holdError struct {
	state output.Verdict
	why   string
}

func (e holdError) Error() string { return e.why }

func (holdError) Unwrap() error { return exit.No.Silently() }

// Run returns where every cluster stands at the end.
func (r *Rollout) Run(ctx context.Context) Report {
	r.semaphore = make(cluster.Semaphore, r.Parallel)
	for i, wave := range r.Waves {
		for _, name := range wave.Contexts {
			item := Item{Context: name, Wave: i + 1, State: output.NotStarted}
			r.clusters = append(r.clusters, &target{Item: item, files: r.Sets[name], soaks: release.Soaks{}})
			r.Progress.add(name, i+1)
		}
	}
	r.Progress.headline("Reviewing the change in every cluster.")
	parallel.Each(parallel.All, r.clusters, func(c *target) { r.settle(c, r.review(ctx, c)) })
	r.requireKnownNames()
	if r.mayGoOn() && !r.DryRun {
		r.eachWave(ctx, len(r.Waves), "Wave", r.upgrade)
	}
	switch {
	case r.DryRun:
	case r.failure() == nil:
		parallel.Each(parallel.All, r.answering(), func(c *target) { r.unmark(context.WithoutCancel(ctx), c) })
		r.eachWave(ctx, r.lastWaveToPrune(), "Deleting in wave", r.prune)
	case r.Undo && ctx.Err() == nil && r.changeHasFailed():
		r.Progress.headline("Rolling back the clusters that this rollout has changed.")
		reason := "The rollout failed in " + r.failure().Context + "."
		parallel.Each(parallel.All, r.clusters, func(c *target) { r.undo(ctx, c, reason) })
	}
	parallel.Each(parallel.All, r.answering(), func(c *target) {
		_ = r.visit(context.WithoutCancel(ctx), c, c.readAddons) // Its row then says that this is not known.
	})
	return r.report(ctx.Err() != nil)
}

func (r *Rollout) where(keep func(*target) bool) []*target {
	return slices.DeleteFunc(slices.Clone(r.clusters), func(c *target) bool { return !keep(c) })
}

func (r *Rollout) answering() []*target {
	return r.where(func(c *target) bool { return c.api != nil && !c.silent })
}

func (r *Rollout) mayHaveWritten() bool {
	return slices.ContainsFunc(r.clusters, func(c *target) bool { return c.started })
}

// failure returns the first cluster with the highest exit code, or nil if none has failed.
func (r *Rollout) failure() (worst *target) {
	for _, c := range r.where((*target).failed) {
		if worst == nil || c.code > worst.code {
			worst = c
		}
	}
	return worst
}

func (r *Rollout) mayGoOn() bool {
	r.requireEveryWave()
	return r.failure() == nil
}

func (r *Rollout) set(c *target, state output.Verdict, code exit.Code, message string) {
	c.State = state
	c.code = code
	c.Message = message
	r.Progress.state(c.Context, state, message)
}

// settle notes the error, if any, with which some work on a cluster has ended.
func (r *Rollout) settle(c *target, err error) {
	hold, held := errors.AsType[holdError](err)
	switch code := exit.CodeOf(err); {
	case err == nil:
	case held:
		c.held = true
		r.set(c, hold.state, exit.No, hold.why)
	case errors.Is(err, errUnreachable):
		r.lose(c, err)
	case code == exit.Unknown:
		r.set(c, output.Unknown, code, err.Error())
	case code == exit.No && c.State == output.NotStarted:
		r.set(c, output.Blocked, code, err.Error())
	default:
		r.set(c, output.Failed, code, err.Error())
	}
}

// work is what a wave does in one cluster.
type work func(context.Context, *target) error

// eachWave ends each wave by looking at every cluster so far again, since one may have broken after its own soak ended.
func (r *Rollout) eachWave(ctx context.Context, last int, title string, do work) {
	for wave := 1; wave <= last && r.mayGoOn(); wave++ {
		r.Progress.headline(fmt.Sprintf("%s %d of %d: %s.", title, wave, len(r.Waves), strings.Join(r.Waves[wave-1].Contexts, ", ")))
		r.runAll(ctx, r.where(func(c *target) bool { return c.Wave == wave && !c.Skipped }), do)
		reached := r.where(func(c *target) bool { return c.Wave <= wave && !c.Skipped })
		if r.failure() == nil && len(reached) > 1 {
			r.runAll(ctx, reached, r.await)
		}
	}
}

// runAll works on all the clusters at once, since they mostly wait, and stops the others when one fails.
func (r *Rollout) runAll(parent context.Context, clusters []*target, do work) {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	parallel.Each(parallel.All, clusters, func(c *target) {
		giveUp := func(silence time.Duration) bool { return r.outwaits(c, silence) }
		err := c.whileReachable(ctx, giveUp, func(ctx context.Context) error { return do(ctx, c) })
		cutShort := ctx.Err() != nil && exit.CodeOf(err) == exit.Unknown
		switch {
		case parent.Err() != nil:
			c.code = exit.Unknown
		case cutShort: // Another cluster has failed.
		case err != nil:
			r.settle(c, err)
		case c.State != output.Passed:
			r.set(c, output.Passed, exit.Yes, "")
		}
		if c.failed() {
			stop()
			release.AddEvents(parent, &history.Flags{}, c.api, c.Results)
		}
	})
}

func (r *Rollout) upgrade(ctx context.Context, c *target) error {
	if err := r.semaphore.Do(ctx, func() error { return r.apply(ctx, c) }); err != nil {
		return err
	}
	return r.await(ctx, c)
}

// apply looks for holds again, since hours may have passed since the review.
func (r *Rollout) apply(ctx context.Context, c *target) error {
	comparisons, err := c.files.Compare(ctx, c.api)
	if err != nil {
		return err
	}
	if err := c.findHold(comparisons); err != nil {
		return err
	}
	c.started = true
	r.set(c, output.Unfinished, exit.Yes, "")
	if err := r.mark(ctx, c, comparisons); err != nil {
		return err
	}
	notes := map[string]string{}
	if r.Reason != "" {
		notes[author.CauseAnnotation] = r.Reason
	}
	applied, err := c.files.Apply(ctx, c.api, comparisons, notes)
	if len(applied) > 0 {
		r.Progress.say(c.Context, "Applied "+strings.Join(applied, ", ")+".")
	}
	if err != nil {
		return err
	}
	// A retry that came before the fix would start the spec that has failed.
	for _, s := range comparisons {
		if r.retries(s) {
			if err := r.retry(ctx, c, s.Live); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Rollout) retries(s files.Comparison) bool { return r.Retry && hasFailed(s.Live) }

// hasFailed reports whether an addon, which may be nil, has failed or is rolled back.
func hasFailed(addon *v1.Addon) bool {
	if addon == nil {
		return false
	}
	return addon.Status.RolledBackTo != nil || addon.Status.Failure != nil
}

func (r *Rollout) retry(ctx context.Context, c *target, addon *v1.Addon) error {
	request, _ := release.Retry(addon, false, false) // It refuses only a suspended addon, and the files have just ended any suspension.
	request.Reason = r.Reason
	if _, err := request.Send(ctx, c.api, addon, 0, output.New(io.Discard)); err != nil {
		return err
	}
	r.Progress.say(c.Context, "Retrying "+addon.Name+".")
	return nil
}

// await waits for the files' addons.
func (r *Rollout) await(ctx context.Context, c *target) error {
	return r.wait(ctx, c, release.WaitOptions{Files: c.files})
}

func (r *Rollout) wait(ctx context.Context, c *target, options release.WaitOptions) error {
	options.Timeout = r.Limit
	options.Soak = r.SoakOf(c.Context)
	options.Soaks = c.soaks
	options.Semaphore = r.semaphore
	options.Rollout = true
	options.Gate = view.Gate{AllowUnverified: r.AllowUnverified}
	items, err := release.Wait(ctx, c.api, options, release.NewProgress(func(line string) { r.Progress.say(c.Context, line) }))
	if err != nil || len(items) == 0 {
		return err
	}
	c.Results = items
	worst := slices.MaxFunc(items, func(a, b release.WaitItem) int { return a.Blame() - b.Blame() })
	switch why := fmt.Sprintf("%s (%s): %s", worst.Name, worst.Reason, worst.Message); {
	case worst.Ready:
		return nil
	case worst.State == output.Deferred:
		return holdError{output.Deferred, why}
	case worst.State == output.Suspended:
		return holdError{output.Failed, why}
	default:
		return worst.Code().Errorf("%s", why)
	}
}
