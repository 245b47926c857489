package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
)

// StateOf reads the state out of the log's fold.
func StateOf(log store.State) State {
	p := log.Progress
	s := State{
		Revision: p.Revision, Phase: Phase(p.Phase), HooksDone: p.HooksDone, Healthy: p.Healthy, APIs: p.Cluster, Mirror: p.Mirror,
		Acknowledged: v1.Requests{
			Retry: p.Retry, Rollback: p.Rollback, Check: p.CheckRequest,
			Freeze: p.Freeze, SuspendUntil: p.SuspendUntil, SuspendObjects: p.SuspendObjects,
		},
		Pending:       v1.Pending{Retry: v1.Retry(p.PendingRetry), Resume: p.Resuming, Override: p.Override, Prune: p.PendingPrune},
		RepairFailure: p.RepairFailure, Unhealthy: log.Unhealthy, Suspended: log.Suspended, WarnedOf: p.WarnedOf,
		Signature: v1.Signature{Signer: p.Signer, Policy: p.Policy},
	}
	if p.DeferredBy != "" {
		s.Deferred = deferral(v1.DeferredBy(p.DeferredBy), p.DeferredUntil)
	}
	if p.FailureReason != "" {
		s.Failure = &v1.Failure{Reason: p.FailureReason, Message: p.FailureMessage}
	}
	for _, job := range p.Jobs {
		s.Jobs = append(s.Jobs, v1.JobStatus{Object: v1.ObjectRef(job.Object), Failed: job.Failed})
	}
	for _, c := range p.Checks {
		s.Checks = append(s.Checks, v1.CheckStatus{
			Name: c.Name, Target: v1.CheckTarget(c.Target), Digest: c.Digest, Revision: c.Revision, Optional: c.Optional,
			Verdict: v1.Verdict(c.Verdict), Message: c.Message, Baseline: v1.Verdict(c.Baseline),
		})
	}
	return s
}

func (s State) progress() *store.Progress {
	p := &store.Progress{
		Revision: s.Revision, Phase: string(s.Phase), HooksDone: s.HooksDone, Healthy: s.Healthy, Cluster: s.APIs, Mirror: s.Mirror,
		Retry: s.Acknowledged.Retry, Rollback: s.Acknowledged.Rollback, PendingRetry: string(s.Pending.Retry), Resuming: s.Pending.Resume,
		CheckRequest: s.Acknowledged.Check, RepairFailure: s.RepairFailure, Freeze: s.Acknowledged.Freeze,
		SuspendUntil: s.Acknowledged.SuspendUntil, SuspendObjects: s.Acknowledged.SuspendObjects, Override: s.Pending.Override, WarnedOf: s.WarnedOf,
		Signer: s.Signature.Signer, Policy: s.Signature.Policy, PendingPrune: s.Pending.Prune,
	}
	if s.Deferred != nil {
		p.DeferredBy, p.DeferredUntil = string(s.Deferred.By), cmp.Or(s.Deferred.Until, &metav1.Time{}).UTC()
	}
	if s.Failure != nil {
		p.FailureReason, p.FailureMessage = s.Failure.Reason, s.Failure.Message
	}
	for _, job := range s.Jobs {
		p.Jobs = append(p.Jobs, store.Job{Object: store.Object(job.Object), Failed: job.Failed})
	}
	for _, c := range s.Checks {
		p.Checks = append(p.Checks, store.Check{
			Name: c.Name, Target: string(c.Target), Digest: c.Digest, Revision: c.Revision, Optional: c.Optional,
			Verdict: string(c.Verdict), Message: c.Message, Baseline: string(c.Baseline),
		})
	}
	return p
}

// Record returns the log's entries for events that follow a state. Each carries the progress that Apply gives, since
// the log must fold the same in a program that lacks this package, such as an older release.
func Record(s State, events []Event) (entries []store.Event) {
	for _, e := range events {
		s = s.Apply(e)
		entry := describe(e, s.Revision)
		entry.Revision, entry.Memo.Progress = s.Revision, s.progress()
		entries = append(entries, entry)
	}
	return entries
}

func entry(kind store.Type, cause, format string, args ...any) store.Event {
	return store.Event{Type: kind, Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func about(ref v1.ObjectRef, e store.Event) store.Event {
	e.Object = store.Object(ref)
	return e
}

func by(author store.Author, e store.Event) store.Event {
	e.Author = author
	return e
}

func describe(e Event, revision int64) store.Event {
	switch e := e.(type) {
	case Started:
		return by(e.Revision.Author, describeStart(e.Revision))
	case Entered:
		if e.Phase == Pruning {
			return entry(store.Healthy, "", "Revision %d is healthy.", revision)
		}
		if e.Phase == Trial {
			return entry(store.TrialStarted, "", "Trying revision %d in a pod that gets no traffic.", revision)
		}
		return entry(store.Progressed, "", "Revision %d is in phase %s.", revision, e.Phase)
	case HookFinished:
		return about(e.Hook.ObjectRef, entry(store.HookFinished, "", "The %s hook %s finished.", e.Event, e.Hook))
	case JobFinished:
		return about(e.Job.Object, entry(store.Progressed, "", "%s has finished.", e.Job.Object))
	case Failed:
		return entry(store.Failed, e.Problem.Message, "Revision %d failed.", revision)
	case Checked:
		return describeCheck(e)
	case CheckRemoved:
		return entry(store.Progressed, "", "The addon no longer has %s.", check.Title(e.Status))
	case ChecksAnswered:
		return by(e.By, entry(store.Progressed, "Someone asked for it.", "Ran the checks."))
	case Verified:
		return entry(store.Verified, "", "Revision %d renders the same for the server's APIs and the chart's address as they are now.", revision)
	case PrunePostponed:
		return entry(store.Deferred, unrendered(e.Adopter), "Deferred: what revision %d has dropped is not pruned yet.", revision)
	case PruneFinished:
		return entry(store.Progressed, "Every Addon with spec.adopt has rendered its chart.", "Pruned what revision %d has dropped.", revision)
	case UninstallAbandoned:
		return entry(store.Stalled, unrendered(e.Adopter), "Gave up deleting the addon's objects after spec.timeout. They stay as they are.")
	case SignatureChanged:
		if e.Signature.Signer == "" {
			return entry(store.Progressed, "", "The spec no longer asks for a signature.")
		}
		return entry(store.SignatureVerified, "chart.verify or its keys have changed.",
			"The chart of revision %d is signed by %s.", revision, e.Signature.Signer)
	case HealthChanged:
		if e.Cause == (Wait{}) {
			return entry(store.Healthy, "", "Revision %d is healthy again.", revision)
		}
		return about(e.Cause.Object.ObjectRef, entry(store.Unhealthy, "", "%s.", e.Cause))
	case RepairChanged:
		if e.Problem == nil {
			return entry(store.Progressed, "", "Repairs work again.")
		}
		return about(e.Problem.Object, entry(store.RepairFailed, e.Problem.Message, "A repair keeps failing."))
	case RepairsResumed:
		return entry(store.Progressed, "", "The spec is that of revision %d, so repairs go on.", revision)
	}
	return describeRequest(e)
}

func describeRequest(e Event) store.Event {
	switch e := e.(type) {
	case RetryAccepted:
		if e.Override != 0 {
			return by(e.By, entry(store.Retried, "Someone asked for a retry.", "Trying now, in spite of any window or freeze."))
		}
		return by(e.By, entry(store.Retried, "Someone asked for a retry.", "Trying again."))
	case OverrideEnded:
		return entry(store.Progressed, "", "There is no change to start now.")
	case RollbackDropped:
		return by(e.By, entry(store.Stalled, e.Why.Message, "Did not roll back as asked."))
	case SuspensionChanged:
		if e.Suspended {
			return by(e.By, entry(store.Suspended, "", "Suspended: nothing is written %s.", suspension.Until(e.Until, "the addon is resumed")))
		}
		return ended(store.Resumed, e.Expired, e.By, "Resumed.")
	case ObjectSuspensionChanged:
		changed := ended(store.Resumed, e.Expired, e.By, fmt.Sprintf("Resumed %s.", e.Object))
		if e.Suspended {
			changed = by(e.By, entry(store.Suspended, "", "Suspended %s %s.", e.Object, suspension.Until(e.Object.Until, "it is resumed")))
		}
		return about(v1.ObjectRef(e.Object.Object), changed)
	case SuspensionEnding:
		return entry(store.Expiring, "addonctl keep prints them for Git, and addonctl suspend --for gives more time.",
			"The suspension ends at %s. These edits will then be undone: %s.", e.Until.UTC().Format(time.RFC3339), suspension.Describe(e.Edits))
	case FreezeChanged:
		if e.Value != "" {
			return by(e.By, entry(store.Frozen, "", "Frozen: no new revision starts %s.", suspension.Until(e.Until, "the addon is unfrozen")))
		}
		return ended(store.Unfrozen, e.Expired, e.By, "Unfrozen.")
	case DeferralChanged:
		if e.Deferral == nil {
			return entry(store.Progressed, "", "No change is deferred any longer.")
		}
		return entry(store.Deferred, "", "Deferred: %s.", DescribeDeferral(e.Deferral))
	}
	panic(fmt.Sprintf("%T has no entry in the log", e))
}

func unrendered(adopter string) string {
	return fmt.Sprintf("Addon %s has spec.adopt and has not rendered its chart, so it is not known which objects it takes.", adopter)
}

// ended describes the end of a suspension or a freeze. Nobody is the author of one that has expired.
func ended(kind store.Type, expired bool, author store.Author, message string) store.Event {
	if expired {
		return entry(kind, "Its time has run out.", "%s", message)
	}
	return by(author, entry(kind, "", "%s", message))
}

func describeCheck(e Checked) store.Event {
	title := check.Title(e.Status)
	title = strings.ToUpper(title[:1]) + title[1:]
	switch status := e.Status; {
	case !e.Changed:
		return entry(store.Progressed, status.Message, "%s has the baseline %q and the verdict %q.", title, status.Baseline, status.Verdict)
	case status.Verdict == v1.VerdictPassed:
		return entry(store.CheckPassed, "", "%s passed.", title)
	case status.Verdict == v1.VerdictFailed:
		return entry(store.CheckFailed, status.Message, "%s failed.", title)
	}
	return entry(store.Unverified, e.Status.Message, "%s could not be verified.", title)
}

func describeStart(r *Revision) store.Event {
	chart := r.DescribeChart()
	switch r.Operation {
	case Rollback:
		return entry(store.RolledBack, r.Cause, "Rolling back to revision %d, as revision %d.", *r.Restores, r.Number)
	case Install:
		return entry(store.RevisionStarted, r.Cause, "Installing chart %s, as revision %d.", chart, r.Number)
	}
	return entry(store.RevisionStarted, r.Cause, "Upgrading to revision %d, with chart %s.", r.Number, chart)
}
