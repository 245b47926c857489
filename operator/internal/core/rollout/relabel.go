package rollout

import (
	"regexp"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

// Relabel writes the objects of which the newest revision changes only the version labels. Those have had no dry run.
// With DryRun, it dry-runs the revision instead. Lenient is as for ApplyObjects.
type Relabel struct {
	returns[Obstacle]

	DryRun, Lenient bool
}

// mentionsVersionLabel matches a version label in a script or a selector, and not as a key in JSON.
var mentionsVersionLabel = regexp.MustCompile(`(\.sh/chart|\.io/version|labels\.chart)([^"]|"[^:])`)

// RelabelsAhead reports whether objects whose version labels alone change are written before all else that the revision does, in place
// of their dry run. That takes a plain upgrade of a healthy revision: leftovers and a canary that still runs may be removed first.
func (r *Revision) RelabelsAhead() bool {
	if r.Operation != Upgrade || r.Base == nil || !r.followsHealthy() || len(r.Leftovers) > 0 {
		return false
	}
	hooks := r.HooksFor(r.HookEvent(progress.PreHooks))
	hookReadsThem := slices.ContainsFunc(hooks, func(h Hook) bool { return !h.IsCRD() && mentionsVersionLabel.Match(h.JSON) })
	return !hookReadsThem && slices.ContainsFunc(r.Objects, object.Manifest.MayBeRelabelled)
}

// relabelBeforeHooks keeps the first hook from running while any object may yet be refused. A revision that has failed writes no labels,
// because the repairs of the one before would put them back.
func relabelBeforeHooks(f Facts) Step {
	if len(f.State.HooksDone) > 0 || hookFailed(f.State) || !f.Head.RelabelsAhead() {
		return Step{}
	}
	running, done := ResultOf(f.Results, FindRunningHook{})
	if !done {
		return do(FindRunningHook{})
	}
	if !running.Since.IsZero() {
		return Step{} // The first hook has got past this.
	}
	return run(f, Relabel{DryRun: f.State.Failure != nil, Lenient: f.Timers.current.unanswered()})
}
