package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// entry is one entry of the log as it is being put together: the event that changes the state, and what history says about it.
type entry store.Event

func newEntry(kind store.Type, e progress.Event, format string, args ...any) entry {
	return entry{Type: kind, Message: fmt.Sprintf(format, args...), Memo: store.Memo{Rollout: progress.Stored{Event: e}}}
}

func (e entry) because(cause string) entry {
	e.Cause = cause
	return e
}

func (e entry) about(ref v1.ObjectRef) entry {
	e.Object = store.Object(ref)
	return e
}

func (e entry) by(author store.Author) entry {
	e.Author = author
	return e
}

// expired is for the end of a suspension or a freeze that nobody has asked for.
func (e entry) expired() entry { return e.because("Its time has run out.") }

// troubled marks an entry after which a check or a repair keeps the addon from being Ready.
func (e entry) troubled(before progress.State) entry {
	after := before.Apply(e.Memo.Rollout)
	failsCheck := slices.ContainsFunc(after.Checks, func(c v1.CheckStatus) bool { return c.Verdict == v1.VerdictFailed && !c.Optional })
	e.Memo.Troubled = failsCheck || after.RepairFailure != ""
	return e
}

func started(r *Revision, e progress.Started) entry {
	var start entry
	switch r.Operation {
	case Rollback:
		start = newEntry(store.RolledBack, e, "Rolling back to revision %d, as revision %d.", *r.Restores, r.Number)
	case Install:
		start = newEntry(store.RevisionStarted, e, "Installing chart %s, as revision %d.", r.DescribeChart(), r.Number)
	default:
		start = newEntry(store.RevisionStarted, e, "Upgrading to revision %d, with chart %s.", r.Number, r.DescribeChart())
	}
	cause := r.Cause
	if r.Critical != nil && r.Operation != Rollback {
		cause += " " + r.Critical.describe()
	}
	return start.because(cause).by(r.Author)
}

// entered calls a revision healthy only if it passes its checks, and has no more to come.
func entered(f Facts, phase progress.Phase) entry {
	s := f.State
	e := progress.Entered{Phase: phase}
	switch phase {
	case progress.Trial:
		return newEntry(store.TrialStarted, e, "Trying revision %d in a pod that gets no traffic.", s.Revision)
	case progress.Pruning:
		if passesChecks(f) && !hasRecheck(f) {
			return becameHealthy(s, e)
		}
		e.Unproven = true
	case progress.Complete:
		if failure := failedCheck(f); failure != nil {
			return newEntry(store.Stalled, e, "Revision %d is live, but fails a check.", s.Revision).because(failure.Message)
		}
	}
	return newEntry(store.Progressed, e, "Revision %d is in phase %s.", s.Revision, phase)
}

func becameHealthy(s progress.State, e progress.Event) entry {
	return newEntry(store.Healthy, e, "Revision %d is healthy.", s.Revision).troubled(s)
}

func failed(s progress.State, cause *problem.Problem) entry {
	e := progress.Failed{Reason: cause.Reason, Message: cause.Message}
	return newEntry(store.Failed, e, "Revision %d failed.", s.Revision).because(cause.Message)
}

func hookFinished(event HookEvent, index int, hook object.ID) entry {
	e := progress.HookFinished{Hook: hookKey(event, index, hook)}
	return newEntry(store.HookFinished, e, "The %s hook %s finished.", event, hook).about(hook.ObjectRef)
}

// checkNoted is for a baseline, and for a verdict that is the same as its baseline.
func checkNoted(status v1.CheckStatus) entry {
	return newEntry(store.Progressed, progress.Checked(status), "%s has the baseline %q and the verdict %q.",
		titleOf(status), status.Baseline, status.Verdict).because(status.Message)
}

func verdictChanged(s progress.State, status v1.CheckStatus) entry {
	e := progress.Checked(status)
	switch status.Verdict {
	case v1.VerdictPassed:
		return newEntry(store.CheckPassed, e, "%s passed.", titleOf(status))
	case v1.VerdictFailed:
		failure := newEntry(store.CheckFailed, e, "%s failed.", titleOf(status)).because(status.Message)
		// During a rollout, the failure of the revision follows.
		failure.Memo.Troubled = s.Phase == progress.Complete && !status.Optional
		return failure
	}
	return newEntry(store.Unverified, e, "%s could not be verified.", titleOf(status)).because(status.Message)
}

func titleOf(status v1.CheckStatus) string {
	title := check.Title(status)
	return strings.ToUpper(title[:1]) + title[1:]
}

func suspensionEnding(end time.Time, edits []suspension.Edit) entry {
	return newEntry(store.Expiring, progress.SuspensionEnding{Until: end}, "The suspension ends at %s. These edits will then be undone: %s.",
		end.UTC().Format(time.RFC3339), suspension.Describe(edits),
	).because("addonctl keep prints them for Git, and addonctl suspend --for gives more time.")
}
