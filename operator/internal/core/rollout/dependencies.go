package rollout

import (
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
}

// awaitDependencies waits for the Addons in spec.dependsOn to be Ready. It first waits a moment, since a dependency's own change may be
// about to arrive.
func awaitDependencies(f Facts) Step {
	if len(f.Dependencies) == 0 {
		return Step{}
	}
	if f.Now.Before(f.Spec.settlesAt()) {
		return waitUntil(f.Spec.settlesAt(), Wait{Reason: ForAddon, Detail: f.Dependencies[0].Name})
	}
	var step Step
	for _, d := range f.Dependencies {
		if meta.IsStatusConditionTrue(d.Conditions, v1.ConditionStalled) {
			return blockedBy(problem.New(problem.Terminal, problem.DependencyFailed, "Addon %s, which this one depends on, is stalled", d.Name))
		}
		if !mayFollow(f.State, d) {
			step = step.and(waiting(Wait{Reason: ForAddon, Detail: d.Name}))
		}
		if d.Unknown {
			step = step.and(wakeAt(f.Now.Add(LongRetry)))
		}
	}
	if step.Done() && f.Server.Discovering {
		return waitUntil(f.Now.Add(ShortRetry), Wait{Reason: ForRender}) // A dependency's CRDs are on their way.
	}
	return step
}

// mayFollow lets a change that overrides a freeze go ahead of a dependency that works, and whose own change is deferred.
func mayFollow(s State, d Dependency) bool {
	ready := meta.FindStatusCondition(d.Conditions, v1.ConditionReady)
	switch {
	case ready == nil:
		return false
	case ready.Reason == string(Deferred):
		return s.Pending.Override != 0
	}
	return ready.Status == metav1.ConditionTrue
}
