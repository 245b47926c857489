package rollout

import (
	"cmp"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/window"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// applyTogether is how far apart the edits of one kubectl apply may arrive. An Addon with dependencies or sources waits that long,
// and so does pruning.
const applyTogether = 2 * time.Second

// Facts is all that a decision depends on.
type Facts struct {
	Now   time.Time
	Addon *v1.Addon
	// State is the fold of the log. Reported is the status as the log last had it written: some steps must wait until it shows their cause.
	State    progress.State
	Reported *v1.AddonStatus
	// Head is the newest revision, if there is one. If its Secret cannot be read, Lost says why, and Head is nil
	// unless it was read before.
	Head *Revision
	Lost error
	Spec Spec
	// Checks are Head's, under the Addon's spec.
	Checks Checks
	Server Server
	// Health is that of each of Head's objects, whenever NeedsHealth is true.
	Health []ObjectHealth
	// Dependencies are the Addons in spec.dependsOn.
	Dependencies []Dependency
	// OtherHasTurn is set while another addon's critical upgrade is under way.
	OtherHasTurn bool
	// Results has what came of the commands so far. It is emptied when Head changes, and after each reconcile.
	Results Results
	// Timers are those of the last reconcile's last decision.
	Timers Timers
}

// TakeFrom sets the facts that come from the log.
func (f *Facts) TakeFrom(log store.State) {
	f.State = log.Progress
	f.Reported = cmp.Or(log.Status, &v1.AddonStatus{})
}

func (f Facts) deleted() bool { return f.Addon.DeletionTimestamp != nil }

// deleting is false for a deleted Addon whose uninstall is deferred, which is looked after like any other.
func (f Facts) deleting() bool { return f.deleted() && uninstallDeferral(f) == nil }

// statusIsCurrent reports whether the status is about the newest revision.
func (f Facts) statusIsCurrent() bool { return f.Reported.Revision == f.State.Revision }

// NeedsHealth reports whether Decide goes by Facts.Health. It does not before the objects exist, when finding out would cost requests.
func NeedsHealth(f Facts) bool {
	if f.Head == nil || f.Head.Number != f.State.Revision || f.deleting() {
		return false
	}
	switch f.State.Phase {
	case progress.Applying:
		return len(f.Head.Serving) > 0 && justApplied(f)
	case progress.Canary, progress.Starting:
		return true
	case progress.PostHooks:
		return len(f.Head.Serving) > 0
	}
	return !f.State.Phase.Before(progress.Waiting)
}

// Spec is what the Addon and its sources ask for.
type Spec struct {
	// Inputs, Policy, Digests and Windows are known unless there is a Problem. Policy is empty without chart.verify.
	Inputs  Inputs
	Policy  string
	Digests Digests
	Windows window.Windows
	Problem *problem.Problem
	// FollowsKubernetes is set if the server's version has picked some of the inputs, from spec.kubernetes.
	FollowsKubernetes bool
	// Invalid is a fault that forbids any write, since it is not known which fields to leave alone.
	Invalid *problem.Problem
	// BadDependency is a missing name or a cycle in spec.dependsOn.
	BadDependency *problem.Problem
	// Since is when this spec and these values were first seen. Reported is set if the status is about them already.
	Since    time.Time
	Reported bool
}

// settlesAt is when any change that was applied together with this one has arrived.
func (s Spec) settlesAt() time.Time { return s.Since.Add(applyTogether) }

// Server is what is known of the API server.
type Server struct {
	Version string
	// APIs is a digest of the version and of what it serves.
	APIs string
	// Discovering is set while new APIs are on their way, which a render that began now would miss.
	Discovering bool
	// LastUnreachable is when it was last unreachable.
	LastUnreachable time.Time
}

// deadline is when a time limit runs out. An outage of the API server starts the time again.
func (s Server) deadline(since time.Time, limit time.Duration) time.Time {
	if s.LastUnreachable.After(since) {
		since = s.LastUnreachable
	}
	return since.Add(limit)
}

// ObjectHealth is the health of one object. Its UID is empty if it is missing.
type ObjectHealth struct {
	object.ID
	health.Result

	UID string
	// Unknown is set if it could not be read.
	Unknown      bool
	ScaledToZero bool
}
