package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller/hook"
	"ballast.sh/ballast/operator/internal/controller/probe"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store/progress"
)

// checker runs the newest revision's checks.
type checker struct {
	scope

	askings    *askings
	watches    *watcher
	cluster    clusterReader
	network    probe.Network
	background func(job func(context.Context)) context.CancelFunc
}

// ask returns a probe's latest answer, and tries again if that is due.
func (k checker) ask(ctx context.Context, c rollout.Ask) check.Answer {
	row := k.askings.row(c, k.now)
	if c.Probe.RunsPods() {
		if row.answer.Outcome == check.Pending {
			k.askings.take(row, k.runCheckPods(ctx, c), k.now)
		}
		return row.answer
	}
	if row.hasEnded(c) {
		return row.answer
	}
	if c.Round.ProbePod != "" {
		k.cluster.probes.keep(k.addon, c.Round)
	}
	// This also keeps the pods watched between tries, so that a try costs the API server nothing.
	try, known := k.prepareTry(ctx, c, row.answer)
	podsAreBack := row.answer.Outcome == check.NoPods && try != nil
	// What the watches say of the cluster counts at once, so that no revision passes on an answer that is a second old.
	hasTurned := c.Probe.Target == v1.TargetCluster && try == nil && known.Outcome != row.answer.Outcome
	comesEarly := podsAreBack || hasTurned
	switch due, again := row.nextTry(c); {
	case !again, k.now.Before(due) && !comesEarly:
	case try == nil:
		k.askings.take(row, known, k.now)
	default:
		coming := make(chan check.Answer, 1)
		row.coming = coming
		row.cancel = k.background(func(ctx context.Context) { coming <- try(ctx) })
		k.askings.active = true
	}
	if due, again := row.nextTry(c); again {
		k.alarm.set(due)
	}
	return row.answer
}

// prepareTry returns what makes one try at a probe, or else the answer that is known without one.
// While something cannot be read, that answer is Pending.
func (k checker) prepareTry(ctx context.Context, c rollout.Ask, last check.Answer) (try func(context.Context) check.Answer, known check.Answer) {
	switch p := c.Probe; {
	case p.Target == v1.TargetCluster:
		return k.cluster.prepareTry(ctx, c, last)
	case p.API != nil:
		return func(ctx context.Context) check.Answer { return askAPI(ctx, k.session.Client, p.API) }, known
	case p.Lease != nil:
		id := object.Named("coordination.k8s.io/v1", "Lease", k.addon.TargetNamespace(), p.Lease.Name)
		listed := k.watches.ofWorkloads(ctx, k.scope, rollout.ListPods{})
		return func(ctx context.Context) check.Answer {
			lease, err := k.session.Client.Get(ctx, id)
			if err != nil || !listed.None() {
				return check.Answer{}
			}
			return check.Leads(id, lease, listed.Pods)
		}, known
	}
	questions, known := k.questions(ctx, c)
	if questions == nil {
		return nil, known
	}
	return func(ctx context.Context) check.Answer { return probe.All(ctx, k.network, questions) }, known
}

// questions are for the live Service and its pods, or in a trial for the trial pod as the revision's Service would reach it.
func (k checker) questions(ctx context.Context, c rollout.Ask) ([]check.Question, check.Answer) {
	manifest, found := c.Probe.Service(k.head.Objects, k.head.Release.Namespace)
	if !found {
		return nil, check.Answer{Outcome: check.CannotAsk, Detail: "the addon does not have the check's Service"}
	}
	id := manifest.ID
	if c.Round.Phase == progress.Trial {
		id = k.head.Trials[c.Round.Trial].Pod().ID
	}
	live, err := k.session.Find(ctx, id, true)
	switch {
	case err != nil:
		return nil, check.Answer{}
	case live == nil:
		return nil, check.Answer{Outcome: check.CannotAsk, Detail: fmt.Sprintf("there is no %s", id)}
	case id != manifest.ID:
		pod := health.PodOf(new(trial.Decode(live.JSON)))
		pod.Ready = true
		return c.Probe.Questions(check.DecodeService(manifest.JSON), []*health.Pod{pod})
	}
	service := check.DecodeService(live.JSON)
	if len(service.Spec.Selector) == 0 {
		return c.Probe.Questions(service, nil)
	}
	pods, current := k.watches.matching(ctx, service.Namespace, labels.Set(service.Spec.Selector).String())
	if !current {
		return nil, check.Answer{}
	}
	return c.Probe.Questions(service, pods)
}

// askAPI blames the addon only for what the API server passes on from it, or says about it.
func askAPI(ctx context.Context, client *kube.Client, api *v1.APICheck) check.Answer {
	asked := fmt.Sprintf("the API server was asked to list %s in %s", api.Resource, api.APIVersion)
	switch found, err := client.HasAny(ctx, api.APIVersion, api.Resource); {
	case found:
		return check.Answer{Outcome: check.Right}
	case err == nil:
		return check.Answer{Outcome: check.Wrong, Detail: asked + ", and listed none"}
	case apierrors.IsServiceUnavailable(err), apierrors.IsNotFound(err), apierrors.IsInternalError(err):
		return check.Answer{Outcome: check.Wrong, Detail: fmt.Sprintf("%s, and answered %s", asked, apierrors.ReasonForError(err))}
	case errors.Is(err, context.DeadlineExceeded):
		return check.Answer{Outcome: check.Silent, Detail: asked + ", and did not answer in time"}
	}
	return check.Answer{}
}

// runCheckPods starts a job check or the chart's tests, and answers once they have ended.
// The objects' names and annotations say which run they are of, so that after a crash they are watched and not made again.
func (k checker) runCheckPods(ctx context.Context, c rollout.Ask) check.Answer {
	run := c.Probe.Digest + c.Round.Request
	if c.Round.Phase == progress.Rechecking {
		run += " after pruning"
	}
	var answer check.Answer
	var fault *problem.Problem
	if job := c.Probe.Job; job != nil {
		name := names.Temporary(k.addon.Name, "check", fmt.Sprint(k.head.UID, " ", k.head.Number, " ", run))
		id := object.Named("batch/v1", "Job", k.addon.TargetNamespace(), name)
		live, err := ensureTemporary(ctx, k.scope, check.JobFor(job, id, rollout.Timeout(k.addon)), nil)
		fault = failure(err).Problem
		if live != nil {
			answer = check.JobAnswer(live)
		}
	} else {
		answer, fault = hook.Run{Session: k.session, Revision: k.head, Event: rollout.Test, Attempt: run}.Test(ctx)
	}
	if fault != nil && fault.Grade > problem.Transient {
		return check.Answer{Outcome: check.CannotAsk, Detail: fault.Message}
	}
	if fault != nil {
		k.pollIn(time.Second)
	}
	return answer
}
