// Package removal decides in which order an addon's objects go, and which of them cannot wait until a revision is healthy.
package removal

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// stage is a place in the order. An object may need those of any later stage in order to go.
type stage int

const (
	// resources are those of a CRD or an aggregated API. They go while their operator, its webhooks and their API still work.
	resources stage = iota
	// callers are the webhooks and APIServices, which would fail requests once their backend has gone.
	callers
	// finalized objects wait for a controller, which may be among the rest.
	finalized
	// finalizedWorkloads do too, but may be the controller for the stage before.
	finalizedWorkloads
	// finalizedRights are what such a controller may need.
	finalizedRights
	rest
)

// Order sorts objects into stages, each of which must be gone before the next is deleted. It takes them in the order in which they are
// applied, and reverses that within a stage. isCustom reports whether a kind comes from a CRD.
func Order(objects []*object.Live, isCustom func(object.ID) bool) [][]*object.Live {
	stages := make([][]*object.Live, rest+1)
	for _, live := range slices.Backward(objects) {
		place := resources
		if !isCustom(live.ID) && !isAggregated(live.ID, objects) {
			place = stageOfBuiltIn(live)
		}
		stages[place] = append(stages[place], live)
	}
	return slices.DeleteFunc(stages, func(stage []*object.Live) bool { return stage == nil })
}

func stageOfBuiltIn(live *object.Live) stage {
	switch {
	case live.IsWebhook(), live.Kind == "APIService":
		return callers
	case !slices.ContainsFunc(Finalizers(live), needsController):
		return rest
	case live.IsWorkload():
		return finalizedWorkloads
	case live.Is("ServiceAccount"), live.Group == "rbac.authorization.k8s.io":
		return finalizedRights
	}
	return finalized
}

// isAggregated reports whether the APIService that serves an object is among some others.
func isAggregated(id object.ID, others []*object.Live) bool {
	return slices.ContainsFunc(others, func(other *object.Live) bool { return other.IsAPIServiceOf(id.APIVersion) })
}

// needsController is false for the garbage collector's finalizers.
func needsController(finalizer string) bool {
	return finalizer != metav1.FinalizerOrphanDependents && finalizer != metav1.FinalizerDeleteDependents
}

// Finalizers lists those of an object.
func Finalizers(live *object.Live) (finalizers []string) {
	for _, finalizer := range field.At[[]any](live.Tree(), "metadata", "finalizers") {
		finalizers = append(finalizers, field.At[string](finalizer))
	}
	return finalizers
}
