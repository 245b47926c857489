package controller

import (
	"context"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/revision/build"
	"ballast.sh/ballast/store/progress"
)

// reconciliation is one call of Reconcile. It gathers the facts about an addon, and hands each command to the part that carries it out.
type reconciliation struct {
	*Controller

	facts   rollout.Facts
	memory  *memory
	log     *addonLog
	session *apply.Session
	watches *watcher
	probes  *probeRunner
	alarm   alarm
	// sources is nil if they could not be read.
	sources build.Sources
}

// Reconcile takes an addon as far as it goes without waiting. It returns when to call it again if no watch does, or zero.
// It returns no errors: each is reported in the status, and retried by its grade.
func (c *Controller) Reconcile(ctx context.Context, name string) (wake time.Time) {
	if name == "" {
		return time.Time{} // An object with no label has changed.
	}
	addon, err := c.addons.get(ctx, name)
	if err == nil {
		err = c.revisions.Ready(ctx)
	}
	if err != nil || addon == nil {
		return c.forget(ctx, name, err)
	}
	r := c.observe(ctx, addon)
	r.log.withCandidates = candidateFinder(ctx, c.Client)
	r.logSpecChanges(rollout.Decision{})
	decision, _ := r.act(ctx)
	r.logSpecChanges(decision)
	// Some steps wait for the status, so there are more decisions once that is written.
	for acted := true; acted && r.report(ctx, decision); {
		decision, acted = r.act(ctx)
	}
	r.finish(ctx, decision)
	return r.alarm.at
}

// act does what Decide asks for until nothing is left to do. It returns that last decision, and whether it did anything.
func (r *reconciliation) act(ctx context.Context) (last rollout.Decision, acted bool) {
	for {
		r.refresh(ctx)
		decision := rollout.Decide(r.facts)
		if !decision.Acts() {
			return decision, acted
		}
		acted = true
		r.log.Append(decision.Events...)
		if decision.Command != nil {
			r.execute(ctx, decision.Command)
		}
	}
}

// report writes the status if it differs, and reports whether it did.
func (r *reconciliation) report(ctx context.Context, decision rollout.Decision) (written bool) {
	writer := statusWriter{scope: r.scope(), reporter: &r.memory.reporter, addons: r.addons, logger: r.Logger}
	sources := r.facts.Addon.Status.Sources
	if r.sources != nil {
		sources = r.sources.Status(r.facts.Addon)
	}
	r.facts.Addon, written = writer.report(ctx, decision, sources, r.facts.Server.Version)
	return written
}

// finish keeps the timers, closes the log's account of the writes, and stops what no command asked for.
func (r *reconciliation) finish(ctx context.Context, decision rollout.Decision) {
	before := r.log.State()
	r.memory.observers.logChanges(ctx, r.scope())
	after := r.log.State()
	if !slices.Equal(status.Added(before), status.Added(after)) || !reflect.DeepEqual(before.Fights, after.Fights) {
		r.report(ctx, decision)
	}
	addon, head := r.facts.Addon, r.facts.Head
	r.memory.timers = decision.Timers
	r.alarm.set(decision.Wake)
	r.alarm.set(r.memory.reporter.wake())
	r.log.confirm(r.session.Unconfirmed)
	asked := r.memory.askings.endReconcile()
	if decision.Settled && !r.log.used && !asked && !showsDifference(addon.Status) {
		r.Log.Suppress(addon.Name, head.Number)
	}
	r.printRetry()
	r.memory.drafts.endReconcile()
	r.probes.clean(ctx, r.scope())
	r.turns.set(addon.Name, decision.HasTurn)
	r.cache.Release(addon.Name, r.watches.selections)
	if head != nil && r.facts.State.Phase == progress.Complete {
		r.cache.ForgetRemoved(addon.Name, head.Has)
	}
	r.board.publish(addon, published{version: r.memory.spec.version, resolved: r.facts.Spec.Problem == nil, draft: r.memory.drafts.current})
}

// showsDifference reports whether a condition says that something differs from the revision, or was not looked at.
func showsDifference(status v1.AddonStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool {
		return c.Type != v1.ConditionReady && c.Type != v1.ConditionAvailable && c.Type != v1.ConditionUnverified
	})
}

// printRetry prints a problem that may soon pass, unless the last reconcile has.
func (r *reconciliation) printRetry() {
	var retried string
	for _, p := range r.facts.Results.Problems() {
		if p.Grade <= problem.Doubtful {
			retried = max(retried, p.Message)
		}
	}
	if retried != "" && retried != r.memory.retried {
		r.Logger.Info("Trying again soon", "addon", r.facts.Addon.Name, "error", retried)
	}
	r.memory.retried = retried
}
