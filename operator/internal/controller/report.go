package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/store"
)

// statusDebounce is how long work may go on before the status says so. Most is done by then, and costs one write.
const statusDebounce = time.Second

// reporter is what is kept about writing an addon's status.
type reporter struct {
	// lagging is when the status first lagged behind work in progress.
	lagging time.Time
	backoff rollout.Backoff
	// stall is the last one that was logged.
	stall v1.Failure
}

// wake is when the status is due to be written, if it is waiting.
func (r reporter) wake() time.Time {
	if r.backoff.Due.IsZero() && !r.lagging.IsZero() {
		return r.lagging.Add(statusDebounce)
	}
	return r.backoff.Due
}

// statusWriter writes an addon's status.
type statusWriter struct {
	scope
	*reporter

	addons *addonCache
	logger logr.Logger
}

// report writes the status if it differs. It returns the Addon that the reconcile is to go on with, and whether it wrote.
func (w statusWriter) report(ctx context.Context, decision rollout.Decision, sources []v1.SourceStatus, kubeVersion string) (*v1.Addon, bool) {
	if decision.Readiness.Kind == rollout.Unknown || ctx.Err() != nil {
		*w.reporter = reporter{stall: w.stall}
		return w.addon, false
	}
	w.logStall(decision.Readiness)
	if decision.Outdated {
		kubeVersion = w.addon.Status.KubeVersion
	}
	wanted := status.Of(status.Facts{
		Addon: w.addon, Head: w.head, Log: w.session.Log.State(), Readiness: decision.Readiness, Now: w.now,
		Sources: sources, KubeVersion: kubeVersion, NewerVersion: w.newerVersion(),
		Stored: func(number int64) (*rollout.Revision, error) { return w.revisions.Get(w.addon.Name, number) },
	})
	differs := !equality.Semantic.DeepEqual(wanted, &w.addon.Status)
	if differs && canWait(decision.Readiness, wanted, &w.addon.Status) {
		w.lagging = cmp.Or(w.lagging, w.now)
		if w.now.Before(w.lagging.Add(statusDebounce)) {
			w.backoff = rollout.Backoff{}
			return w.addon, false
		}
	}
	if differs {
		written, err := w.write(ctx, wanted)
		if err != nil {
			w.retry(err)
			return w.addon, false
		}
		w.addon = written
	}
	w.lagging = time.Time{}
	w.retry(w.saveCheckpoint(ctx))
	return w.addon, differs
}

func (w statusWriter) newerVersion() string {
	if w.head == nil || w.head.Chart.Digest == "" || !w.addon.Spec.Chart.IsBuiltin() {
		return ""
	}
	return addons.NewerBuiltin(w.head.Chart.Name, w.head.Chart.Version)
}

// retry backs off after an error, and otherwise ends the backoff.
func (w statusWriter) retry(err error) {
	if err != nil && w.backoff.Due.IsZero() {
		w.logger.Info("Trying again soon", "addon", w.addon.Name, "error", err.Error())
	}
	w.backoff = w.backoff.After(failure(err).Problem, w.addon.Name, w.now)
}

// canWait reports whether a status would only say that work is in progress.
func canWait(readiness rollout.Readiness, wanted, earlier *v1.AddonStatus) bool {
	finished := func(s *v1.AddonStatus) int { return len(s.HooksDone) + len(s.Jobs) }
	switch {
	case readiness.Kind != rollout.Progressing, readiness.Wait.Reason == rollout.ForStatus:
		return false
	case wanted.Acknowledged != earlier.Acknowledged:
		return false
	case meta.IsStatusConditionTrue(slices.Concat(wanted.Conditions, earlier.Conditions), v1.ConditionSuspended):
		return false
	case finished(wanted) == 0:
		return true
	}
	return wanted.Revision == earlier.Revision && finished(wanted) == finished(earlier)
}

// write syncs the log first, so that the status is never ahead of it.
func (w statusWriter) write(ctx context.Context, wanted *v1.AddonStatus) (*v1.Addon, error) {
	w.session.Log.Sync(ctx)
	written, err := w.addons.edit(ctx, w.addon, []field.Edit{{Op: "add", Path: "/status", Value: wanted}}, "status")
	if err != nil {
		_, _ = w.addons.read(ctx, w.addon.Name) // It may have been written, and the next reconcile should not go by the one before.
		return nil, problem.New(problem.Transient, problem.Retrying, "cannot write the status: %s", mask.Masker{}.Error(v1.ObjectRef{}, err))
	}
	if !onlyReported(w.addon, written) {
		// Someone has changed the Addon meanwhile, and that is for the next reconcile.
		status := written.Status
		written = new(*w.addon)
		written.Status = status
	}
	changes := w.session.Log.State().StatusChanges(&written.Status)
	w.session.Log.Append(store.Event{Type: store.Reported, Message: "Wrote the status.", Memo: store.Memo{StatusChanges: changes}})
	return written, nil
}

// logStall logs a stall once.
func (w statusWriter) logStall(readiness rollout.Readiness) {
	if readiness.Kind != rollout.Stalled || readiness.Logged {
		w.stall = v1.Failure{}
		return
	}
	if reported := meta.FindStatusCondition(w.addon.Status.Conditions, v1.ConditionStalled); reported != nil {
		w.stall = cmp.Or(w.stall, v1.Failure{Reason: reported.Reason, Message: reported.Message})
	}
	if stall := (v1.Failure{Reason: readiness.Problem.Reason, Message: readiness.Problem.Message}); stall != w.stall {
		w.stall = stall
		w.session.Log.Append(store.Event{Type: store.Stalled, Message: "Stalled: " + stall.Reason + ".", Cause: stall.Message})
	}
}
