package rollout

import (
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/window"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// nextRevision starts a new revision if one is called for, or says what keeps it from starting.
func nextRevision(f Facts) Step {
	step := inOrder(f, rollBackOnRequest, deferUninstall, acceptRetry, prepareForSource, checkSpec, forgetSignature)
	if !step.Done() {
		return step
	}
	source, wanted := sourceOf(f)
	if !wanted {
		return endOverride(f).and(blockedBy(f.Checks.Invalid))
	}
	build := Build{Source: source, Again: f.Timers.next.isDue(f.Now)}
	if source == FromPolicy {
		return verifySignature(f, build)
	}
	if closed := deferralOf(f); closed != nil {
		return awaitOpening(f, build, closed)
	}
	return startRevision(f, build)
}

func startRevision(f Facts, build Build) Step {
	// A new server version or API seldom changes the render. So in that case the dependencies are awaited only after the render has
	// shown a change.
	if build.Source != FromServer {
		if step := inOrder(f, awaitReportedVersion, awaitDependencies); !step.Done() {
			return step
		}
	}
	built, done := ResultOf(f.Results, build)
	if !done {
		return do(build)
	}
	if step := awaitSuspendedObjects(f, built); !step.Done() {
		return step
	}
	if built.Unneeded {
		return keepRevision(f, build.Source)
	}
	if !built.None() {
		return Step{Obstacle: built.Obstacle}
	}
	if step := inOrder(f, awaitDependencies, awaitOtherChanges, awaitRunningHook); !step.Done() {
		return step
	}
	return startDraft(f, built)
}

// awaitReportedVersion has the status show a new version of Kubernetes before an upgrade follows it. The next operator starts from the
// statuses' version. Otherwise, if it reached an API server that has yet to be upgraded, it would go back to the old entry.
func awaitReportedVersion(f Facts) Step {
	isUnreported := f.Head != nil && f.Reported.KubeVersion != f.Server.Version
	// No status is written while the health is unknown, and that must not hold up a fix.
	if f.Spec.FollowsKubernetes && isUnreported && !healthIsUnknown(f) {
		return waitFor(ForStatus)
	}
	return Step{}
}

// prepareForSource does what may bring a missing source. It cannot be made before its namespace, and a dependency may make it.
func prepareForSource(f Facts) Step {
	missing := f.Spec.Problem
	if missing == nil || missing.Reason != problem.SourceMissing {
		return Step{}
	}
	if missing.Object.Namespace == f.Addon.TargetNamespace() {
		if step := run(f, CreateNamespace{}); !step.Done() {
			return step
		}
	}
	if f.Spec.BadDependency != nil {
		return Step{}
	}
	return awaitDependencies(f)
}

// checkSpec says what keeps any revision from being made from the spec.
func checkSpec(f Facts) Step {
	badFreeze := window.ValidateFreeze(f.Addon)
	switch {
	case f.Spec.BadDependency != nil && !f.Spec.Reported && f.Now.Before(f.Spec.settlesAt()):
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForDependencies})
	case f.Spec.Problem != nil:
		return blockedBy(f.Spec.Problem)
	case f.Spec.BadDependency != nil:
		return blockedBy(f.Spec.BadDependency)
	case badFreeze != nil && !isOverridden(f):
		return blockedBy(problem.New(problem.Terminal, problem.InvalidSpec, "%s", badFreeze))
	case f.Lost != nil && f.State.Pending.Retry == "":
		return blockedBy(problem.New(problem.Terminal, problem.RevisionLost,
			"%s: restore it, or run addonctl retry %s, which renders again and keeps the live objects' generated values", f.Lost, f.Addon.Name))
	}
	return Step{}
}

// sourceOf says what the next revision is to be made from, if one is wanted.
func sourceOf(f Facts) (source Source, wanted bool) {
	switch {
	case f.Head == nil, f.Lost != nil, f.State.Pending.Retry == v1.RetryRender:
		return FromSpec, true
	case f.State.Pending.Retry == v1.RetryStored, checksChanged(f):
		return FromFailed, true
	case specChanged(f) && f.Head.Holds(f.Spec.Digests):
		return FromHold, true
	case specChanged(f):
		return FromSpec, true
	case policyChanged(f):
		return FromPolicy, true
	}
	return FromServer, serverChanged(f)
}

// checksChanged reports whether checks have kept the spec from going live, and are no longer the same.
func checksChanged(f Facts) bool {
	canaryFailed := f.State.Failure != nil && f.State.Phase == progress.Canary
	triedInVain := trialFailed(f.State) || canaryFailed
	stopped := triedInVain && f.Head.Restores == nil
	if !f.Head.ByCheck && !stopped {
		return false
	}
	return f.Head.ChecksDigest != ChecksDigest(&f.Addon.Spec)
}

// specChanged reports whether the Addon asks for something else than the newest revision was made for.
func specChanged(f Facts) bool {
	switch {
	case f.Head == nil:
		return false
	case f.Spec.Problem != nil:
		return f.Addon.Generation != f.Head.Generation
	}
	return f.Spec.Inputs.Given(f.Head.Inputs, f.State.Mirror) != f.Head.Inputs
}

func policyChanged(f Facts) bool {
	return f.Spec.Policy != "" && f.Spec.Policy != f.State.Signature.Policy && f.Head.Restores == nil
}

// serverChanged reports whether the chart may render otherwise now. New APIs wait for the rollout to end, since it may be what brings them.
func serverChanged(f Facts) bool {
	switch {
	case f.Head.APIs == nil, f.Server.APIs == f.State.APIs:
		return false
	case f.Head.Restores != nil, f.State.Failure != nil:
		return false
	case f.State.Phase == progress.Complete:
		return true
	}
	return !f.State.Phase.Before(progress.Waiting) && f.Server.Version != f.Head.KubeVersion
}

// isReviewing reports whether the chart has yet to be rendered again for a new server version or new APIs.
func isReviewing(f Facts) bool {
	if f.deleted() || f.Spec.Problem != nil || Unacknowledged(f.Addon, f.State.Acknowledged).Rollback != "" {
		return false
	}
	source, wanted := sourceOf(f)
	return wanted && source == FromServer
}

// keepRevision notes that a render has come out the same as the newest revision, so that it is not made again.
func keepRevision(f Facts, source Source) Step {
	same := progress.Verified{APIs: f.State.APIs, Mirror: f.State.Mirror}
	if source == FromServer {
		same.APIs = f.Server.APIs
	} else {
		same.Mirror = f.Spec.Inputs.Repository
	}
	if same.APIs != f.State.APIs || same.Mirror != f.State.Mirror {
		return emit(newEntry(store.Verified, same,
			"Revision %d renders the same for the server's APIs and the chart's address as they are now.", f.State.Revision))
	}
	return endOverride(f)
}

// verifySignature waits for no window and no dependency, since it changes nothing that runs.
func verifySignature(f Facts, build Build) Step {
	built, done := ResultOf(f.Results, build)
	switch {
	case !done:
		return do(build)
	case built.None() && built.Signature != f.State.Signature:
		return emit(newEntry(store.SignatureVerified, progress.SignatureChanged(built.Signature),
			"The chart of revision %d is signed by %s.", f.State.Revision, built.Signature.Signer,
		).because("chart.verify or its keys have changed."))
	}
	return Step{Obstacle: built.Obstacle}
}

func forgetSignature(f Facts) Step {
	if f.Spec.Policy == "" && f.State.Signature.Policy != "" {
		return emit(newEntry(store.Progressed, progress.SignatureChanged{}, "The spec no longer asks for a signature."))
	}
	return Step{}
}

// isSettling reports whether more of the same change may be about to arrive. A spec that the status has as stalled is not new, though
// an operator that has just started sees it for the first time.
func isSettling(f Facts) bool {
	stalled := f.Spec.Reported && meta.IsStatusConditionTrue(f.Reported.Conditions, v1.ConditionStalled)
	return !stalled && f.Now.Before(f.Spec.settlesAt())
}

// awaitOtherChanges holds a revision back until the Addon and its sources have stood still for a moment. Half of a change, such as new
// values under the old chart, must not go live.
func awaitOtherChanges(f Facts) Step {
	hasSources := len(f.Addon.Spec.ValuesFrom) > 0 || f.Addon.Spec.Chart.From != nil
	if hasSources && isSettling(f) {
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForOtherChanges})
	}
	return Step{}
}
