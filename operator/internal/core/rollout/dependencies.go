package rollout

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Dependency is an Addon in spec.dependsOn.
type Dependency struct {
	Name string
	// Conditions are nil unless its status is about its spec, its sources and the server as they are now.
	Conditions []metav1.Condition
	// Unknown is set if its sources could not be read.
	Unknown bool
	// Adopts is set if it, or an Addon that it depends on, has spec.adopt. AwaitsHandOver is then set if that one is refused an object
	// which this addon's spec has dropped. It cannot become Ready until this addon has moved on.
	Adopts, AwaitsHandOver bool
}

// awaitDependencies waits for the Addons in spec.dependsOn to be Ready. It first waits a moment, since a dependency's own change may be
// about to arrive.
func awaitDependencies(f Facts) Step {
	if len(f.Dependencies) == 0 {
		return Step{}
	}
	dependencies := reportedFirst(f)
	step := forEach(dependencies, func(d Dependency) Step { return awaitDependency(f, d) })
	if isSettling(f) {
		awaited := cmp.Or(step.Obstacle.Wait.Detail, f.Dependencies[0].Name)
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForAddon, Detail: awaited})
	}
	if i := slices.IndexFunc(dependencies, Dependency.hasFailed); i >= 0 {
		failed := problem.New(problem.Terminal, problem.DependencyFailed, "Addon %s, which this one depends on, is stalled", dependencies[i].Name)
		return blockedBy(failed).and(step)
	}
	if step.Done() && f.Server.Discovering {
		return waitUntil(f.Now.Add(ShortRetry), Wait{Reason: ForRender}) // A dependency's CRDs are on their way.
	}
	return step
}

// reportedFirst lets the status go on naming the same dependency, while that is in the way. Just after a restart it is not yet known
// which of the others only await a hand-over.
func reportedFirst(f Facts) []Dependency {
	ready := cmp.Or(meta.FindStatusCondition(f.Reported.Conditions, v1.ConditionReady), &metav1.Condition{})
	_, named, _ := strings.Cut(ready.Message, "Addon ")
	named, _, _ = strings.Cut(named, ",")
	i := slices.IndexFunc(f.Dependencies, func(d Dependency) bool { return d.Name == named })
	if i < 0 {
		return f.Dependencies
	}
	return slices.Concat(f.Dependencies[i:], f.Dependencies[:i])
}

func (d Dependency) hasFailed() bool {
	return meta.IsStatusConditionTrue(d.Conditions, v1.ConditionStalled) && !d.AwaitsHandOver
}

func awaitDependency(f Facts, d Dependency) Step {
	if d.AwaitsHandOver || mayFollow(f, d) {
		return Step{}
	}
	wait := Wait{Reason: ForAddon, Detail: d.Name}
	// No watch tells of a source that can be read again, or of another Addon's render.
	if d.Unknown || d.Adopts {
		return waitUntil(f.Now.Add(LongRetry), wait)
	}
	return waiting(wait)
}

// awaitsAdopter reports whether a dependency that is in the way may be waiting for one of this addon's objects.
func awaitsAdopter(f Facts) bool {
	return slices.ContainsFunc(f.Dependencies, func(d Dependency) bool { return d.Adopts && !mayFollow(f, d) })
}

// mayFollow lets a change that overrides a freeze go ahead of a dependency that works, and whose own change is deferred.
func mayFollow(f Facts, d Dependency) bool {
	ready := meta.FindStatusCondition(d.Conditions, v1.ConditionReady)
	switch {
	case ready == nil:
		return false
	case ready.Reason == string(Deferred):
		return isOverridden(f)
	}
	return ready.Status == metav1.ConditionTrue
}
