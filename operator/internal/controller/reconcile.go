package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// reconciliation is one call of Reconcile: the facts about an addon, and the means to carry out commands.
type reconciliation struct {
	*Controller
	rollout.Facts

	memory  *memory
	log     *addonLog
	session *apply.Session
	// sources is nil if they could not be read.
	sources build.Sources
	// watchedPods are those that a command has asked for. asked is set if a check was asked, or has answered.
	watchedPods []cache.PodSelection
	asked       bool
	// sparesEdits is set during a repair that leaves the edits from a suspension.
	sparesEdits bool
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
	var decision rollout.Decision
	for reported := false; ; {
		r.Now = c.Clock.Now()
		state := r.state()
		decision = rollout.Decide(state, r.Facts)
		r.log.Append(rollout.Record(state, decision.Events)...)
		if decision.Command != nil {
			result := r.execute(ctx, decision.Command)
			r.Results[decision.Command], reported = result, false
			continue
		}
		// Some steps wait for the status, so there is one more decision once that is written.
		if reported && len(decision.Events) == 0 || !r.report(ctx, decision) {
			break
		}
		reported = true
	}
	r.logObservations(ctx, &decision)
	r.finish(decision)
	decision.WakeAt(r.memory.reporter.wake())
	return decision.Wake
}

func (r *reconciliation) state() rollout.State { return rollout.StateOf(r.log.State()) }

// execute carries out a command. Package rollout says what each one means.
func (r *reconciliation) execute(ctx context.Context, command rollout.Command) rollout.Result {
	switch c := command.(type) {
	case rollout.CheckDependencies:
		return r.checkDependencies(ctx)
	case rollout.CreateNamespace:
		return failure(r.session.EnsureNamespace(ctx, r.Addon.TargetNamespace()))
	case rollout.Build:
		return r.build(c)
	case rollout.Start:
		return r.refuseDraft(r.start(ctx, r.memory.draft.Draft, c.Lenient))
	case rollout.RollBack:
		return failure(r.rollBack(ctx, c))
	case rollout.RunHook:
		return r.runHook(ctx, c)
	case rollout.CleanHooks:
		return failure(r.cleanHooks(ctx, c.Event))
	case rollout.FindRunningHook:
		return r.findRunningHook(ctx, c.OnlyEarlier)
	case rollout.StopHook:
		return r.stopHook(ctx, c.Hook)
	case rollout.Prepare:
		return r.prepare(ctx)
	case rollout.Recheck:
		return r.recheck(ctx)
	case rollout.ApplyObjects:
		return r.applyObjects(ctx, c.Lenient)
	case rollout.Repair:
		return r.repair(ctx, r.revision(c.Revision), c.SpareEdits)
	case rollout.EndSuspension:
		return failure(r.endSuspension(ctx))
	case rollout.ReportEdits:
		return r.reportEdits(ctx, r.revision(c.Revision))
	case rollout.CheckHealth:
		return r.checkHealth(ctx, r.Head.Objects)
	case rollout.Explain:
		return rollout.Result{Cause: r.explain(ctx, c.Workload)}
	case rollout.Confirm:
		return r.confirm(ctx, c.Object)
	case rollout.Ask:
		return r.ask(ctx, c)
	case rollout.ListPods:
		return r.listPods(ctx)
	case rollout.RunTrial:
		return r.runTrial(ctx, r.Head.Trials[c.Index])
	case rollout.KeepTrialOutput:
		return failure(r.keepTrialOutput(ctx, r.Head.Trials[c.Index], c.Container))
	case rollout.CleanTrials:
		return failure(r.cleanTrials(ctx, c))
	case rollout.ExpireJobs:
		return failure(r.expireJobs(ctx))
	case rollout.AwaitAdopters:
		return r.awaitAdopters(ctx)
	case rollout.Prune:
		return failure(r.prune(ctx, c.SpareLeftovers))
	case rollout.SetFinalizer:
		return failure(r.setFinalizer(ctx, c.Wanted))
	case rollout.CheckCRD:
		return r.checkCRD(ctx)
	case rollout.DeleteObjects:
		return r.deleteObjects(ctx)
	case rollout.DeleteRevisions:
		return failure(r.revisions.Clear(ctx, r.Addon.Name))
	}
	panic(fmt.Sprintf("the controller cannot carry out %T", command))
}

// failure is the result of a command that only succeeds or fails.
func failure(err error) (result rollout.Result) {
	if err != nil {
		result.Problem = problem.Of(err)
	}
	return result
}

// waitAndPoll is the result of a command that waits for something that no watch will tell of.
func (r *reconciliation) waitAndPoll(wait rollout.Wait, delay time.Duration) rollout.Result {
	return rollout.Result{Obstacle: rollout.Obstacle{Wait: wait}, Wake: r.Now.Add(delay)}
}

// finish keeps the timers, closes the log's account of the writes, and stops what no command asked for.
func (r *reconciliation) finish(decision rollout.Decision) {
	r.memory.timers = decision.Timers
	r.log.confirm(r.session.Unconfirmed)
	// Any other condition means that something differs, or was not looked at.
	differs := slices.ContainsFunc(r.Addon.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type != v1.ConditionReady && c.Type != v1.ConditionUnverified
	})
	if decision.Settled && !r.log.used && !r.asked && !differs {
		r.Log.Suppress(r.Addon.Name, r.Head.Number)
	}
	built, retried := false, ""
	for command, result := range r.Results {
		if c, isBuild := command.(rollout.Build); isBuild {
			built = built || !result.Unneeded || c.Early
		}
		if p := result.Problem; p != nil && p.Grade <= problem.Doubtful {
			retried = max(retried, p.Message)
		}
	}
	if retried != "" && retried != r.memory.retried {
		r.Logger.Info("Trying again soon", "addon", r.Addon.Name, "error", retried)
	}
	r.memory.retried = retried
	if !built {
		r.memory.dropDraft()
	}
	r.memory.dropAskings()
	r.cache.KeepPods(r.Addon.Name, r.watchedPods)
	if r.Head != nil && r.state().Phase == rollout.Complete {
		r.cache.ForgetRemoved(r.Addon.Name, r.Head.Has)
	}
	r.publish()
}
