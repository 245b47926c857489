package controller

import (
	"context"
	"errors"
	"fmt"

	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store/progress"
)

// execute carries out a command, and keeps its result for the next decision. Package rollout says what each command means.
func (r *reconciliation) execute(ctx context.Context, command rollout.Command) {
	s, results := r.scope(), &r.facts.Results
	objects := applier{scope: s, health: r.healthReader()}
	hooks := hookRunner{s}
	trials := trialRunner{s}
	switch c := command.(type) {
	case rollout.CreateNamespace:
		rollout.SetResult(results, c, failure(r.session.EnsureNamespace(ctx, s.addon.TargetNamespace())))
	case rollout.Build:
		rollout.SetResult(results, c, r.drafter().build(ctx, c))
	case rollout.Start:
		next, err := r.drafter().start(ctx, c)
		r.noteStored(c, next, err)
	case rollout.TakeTurn:
		rollout.SetResult(results, c, r.turns.take(ctx, s, c))
	case rollout.RollBack:
		next, err := r.drafter().rollBack(ctx, c)
		r.noteStored(c, next, err)

	case rollout.RunHook:
		rollout.SetResult(results, c, hooks.run(ctx, c))
	case rollout.CleanHooks:
		rollout.SetResult(results, c, failure(hooks.clean(ctx, c.Event)))
	case rollout.FindRunningHook:
		rollout.SetResult(results, c, hooks.findRunning(ctx, c.OnlyEarlier))
	case rollout.StopHook:
		rollout.SetResult(results, c, hooks.stop(ctx, c.Hook))

	case rollout.Relabel:
		rollout.SetResult(results, c, objects.relabel(ctx, c))
	case rollout.Prepare:
		rollout.SetResult(results, c, objects.prepare(ctx))
	case rollout.Recheck:
		rollout.SetResult(results, c, objects.recheck(ctx))
	case rollout.ApplyObjects:
		rollout.SetResult(results, c, objects.apply(ctx, c))
		r.facts.Health = nil
	case rollout.Repair:
		rollout.SetResult(results, c, objects.repair(ctx, c))
		r.facts.Health = nil
		r.followUnlabelled(s.revision(c.Revision))
	case rollout.ReportEdits:
		rollout.SetResult(results, c, objects.reportEdits(ctx, c.Revision))
		r.followUnlabelled(s.revision(c.Revision))
	case rollout.ExpireJobs:
		rollout.SetResult(results, c, failure(objects.expireJobs(ctx)))
	case rollout.Explain:
		rollout.SetResult(results, c, r.healthReader().explain(ctx, c.Workload))
	case rollout.ReadWorkloads:
		rollout.SetResult(results, c, r.healthReader().readWorkloads(ctx, c.Revision))
		r.followUnrepaired()
	case rollout.Confirm:
		rollout.SetResult(results, c, r.healthReader().confirm(ctx, c.Object))

	case rollout.Ask:
		rollout.SetResult(results, c, r.checker().ask(ctx, c))
	case rollout.ListPods:
		rollout.SetResult(results, c, r.watches.ofWorkloads(ctx, s, c))
	case rollout.RunTrial:
		rollout.SetResult(results, c, trials.run(ctx, s.head.Trials[c.Index]))
	case rollout.KeepTrialOutput:
		rollout.SetResult(results, c, failure(trials.keepOutput(ctx, s.head.Trials[c.Index], c.Container)))
	case rollout.CleanTrials:
		rollout.SetResult(results, c, failure(trials.clean(ctx, c)))

	case rollout.ListNodes:
		rollout.SetResult(results, c, r.watches.nodes(ctx, s))
	case rollout.ListNeighbours:
		rollout.SetResult(results, c, r.watches.neighbours(ctx, s, c.Node))
	case rollout.ReadLease:
		rollout.SetResult(results, c, r.watches.lease(ctx, s, c.Node))
	case rollout.HoldDaemonSet:
		rollout.SetResult(results, c, canaryRunner{s, objects}.hold(ctx, c))
	case rollout.AwaitWebhooks:
		rollout.SetResult(results, c, failure(canaryRunner{s, objects}.awaitWebhooks(ctx, c)))
	case rollout.DeletePod:
		rollout.SetResult(results, c, failure(canaryRunner{s, objects}.deletePod(ctx, c)))
	case rollout.WithdrawCanaries:
		_, err := r.session.WithdrawCanaries(ctx, s.head)
		rollout.SetResult(results, c, failure(err))

	case rollout.AwaitAdopters:
		rollout.SetResult(results, c, r.board.awaitAdopters(ctx, s.addon.Name))
	case rollout.Prune:
		rollout.SetResult(results, c, prune(ctx, s, c.SpareLeftovers))
	case rollout.ClearWay:
		rollout.SetResult(results, c, failure(clearWay(ctx, s, c.OnlyWebhooks)))
	case rollout.DeleteObjects:
		rollout.SetResult(results, c, deleteObjects(ctx, s))
	case rollout.DeleteRevisions:
		rollout.SetResult(results, c, failure(r.revisions.Clear(ctx, s.addon.Name)))

	case rollout.EndSuspension:
		addon, err := r.addons.endSuspension(ctx, s.addon)
		r.facts.Addon = addon
		rollout.SetResult(results, c, failure(err))
	case rollout.SetFinalizer:
		rollout.SetResult(results, c, failure(r.addons.setFinalizer(ctx, s.addon, c.Wanted)))
	case rollout.CheckCRD:
		rollout.SetResult(results, c, r.addons.crdStatus(ctx))
	default:
		panic(fmt.Sprintf("the controller cannot carry out %T", command))
	}
}

// noteStored takes in what came of a command that stores a revision. What was found out about the one before no longer holds.
func (r *reconciliation) noteStored(c rollout.CommandWith[rollout.Obstacle], next *rollout.Revision, err error) {
	if errors.Is(err, errNeedsTurn) {
		rollout.SetResult(&r.facts.Results, c, rollout.Obstacle{Wait: rollout.Wait{Reason: rollout.ForTurn}})
		return
	}
	if err == nil {
		r.facts.Lost = nil
		r.facts.Results = rollout.Results{}
		r.setHead(next)
	}
	rollout.SetResult(&r.facts.Results, c, failure(err))
}

// followUnrepaired watches the unlabelled objects of a revision that has stopped where no repair looks at them: while it was being
// applied, or before that in an adoption. Otherwise each look at one would be a request.
func (r *reconciliation) followUnrepaired() {
	head, state := r.facts.Head, r.facts.State
	stopped := state.Failure != nil || state.Suspended || state.Pending.Resume
	nothingApplied := head.Base == nil && state.Phase.Before(progress.Applying)
	unrepaired := nothingApplied || state.Phase.Applies()
	if stopped && unrepaired {
		r.followUnlabelled(head)
	}
}

func (r *reconciliation) scope() scope {
	return scope{
		addon: r.facts.Addon, head: r.facts.Head, state: r.facts.State, now: r.facts.Now,
		session: r.session, revisions: r.revisions, alarm: &r.alarm,
	}
}

func (r *reconciliation) drafter() drafter {
	return drafter{
		scope: r.scope(), slot: &r.memory.drafts, spec: r.memory.spec, apis: r.facts.Server.APIs, headIsLost: r.facts.Lost != nil,
		builder: r.builder, cluster: r.clusterReader(), background: r.inBackground,
	}
}

func (r *reconciliation) healthReader() healthReader {
	return healthReader{scope: r.scope(), rules: r.memory.spec.rules, known: &r.memory.health, watches: r.watches}
}

func (r *reconciliation) checker() checker {
	return checker{
		scope: r.scope(), askings: &r.memory.askings, watches: r.watches, cluster: r.clusterReader(), network: r.Network, background: r.inBackground,
	}
}

func (r *reconciliation) clusterReader() clusterReader {
	return clusterReader{scope: r.scope(), watches: r.watches, addons: r.addons, probes: r.probes}
}

// inBackground runs a job off the workers, and reconciles the addon once it has ended, unless it was cancelled.
func (r *reconciliation) inBackground(job func(context.Context)) context.CancelFunc {
	name, wake := r.facts.Addon.Name, r.Wake
	return r.Go(func(ctx context.Context) {
		job(ctx)
		if ctx.Err() == nil {
			wake(name)
		}
	})
}
