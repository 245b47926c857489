package trial

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/field"
)

const (
	// gate is a readiness gate whose condition nothing sets, so that the pod is never a ready endpoint.
	gate = "ballast.sh/trial"
	// lifetimeSeconds stops a pod that no operator is there to delete.
	lifetimeSeconds = 3600
)

// isolate turns a template into a pod that gets no traffic, that nothing counts or restarts, and that writes to no claim.
// It keeps as many of its labels as it can, so that NetworkPolicies treat it like the real pods.
func (c Change) isolate(pod field.Tree, podLabels labels.Set) {
	spec := field.At[field.Tree](pod, "spec")
	spec["restartPolicy"], spec["activeDeadlineSeconds"], spec["terminationGracePeriodSeconds"] = "Never", lifetimeSeconds, 1
	spec["readinessGates"] = []any{field.Tree{"conditionType": gate}}
	volumes := field.At[[]any](spec, "volumes")
	for i, volume := range volumes {
		if field.At[any](volume, "persistentVolumeClaim") != nil {
			volumes[i] = scratch(field.At[string](volume, "name"))
		}
	}
	for _, claim := range field.At[[]any](c.Workload.Next, "spec", "volumeClaimTemplates") {
		volumes = append(volumes, scratch(field.At[string](claim, "metadata", "name")))
	}
	if volumes != nil {
		spec["volumes"] = volumes
	}
	for _, selector := range c.selectorsToAvoid() {
		if len(selector) > 0 && selector.AsSelector().Matches(podLabels) {
			delete(podLabels, slices.Min(slices.Collect(maps.Keys(selector))))
		}
	}
	pod["metadata"] = field.Tree{"labels": podLabels, "annotations": labels.Merge(
		field.Labels(pod, "metadata", "annotations"), labels.Set{"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"})}
}

func scratch(name string) field.Tree { return field.Tree{"name": name, "emptyDir": field.Tree{}} }

// selectorsToAvoid lists the selectors that must not match the trial pod. They are those of Services that would send it traffic, those
// by which the live pods keep it off their nodes, and the workload's own if its controller would adopt the pod and delete a real one, or
// if an autoscaler would count the pod.
func (c Change) selectorsToAvoid() (selectors []labels.Set) {
	for _, o := range c.Objects {
		if o.Is("Service") && o.Namespace == c.Workload.Namespace && c.servesUnreadyPods(o) {
			selectors = append(selectors, field.Labels(o.Live, "spec", "selector"))
		}
	}
	antiAffinity := field.At[field.Tree](template(c.Workload.Live), "spec", "affinity", "podAntiAffinity")
	for _, term := range field.At[[]any](antiAffinity, "requiredDuringSchedulingIgnoredDuringExecution") {
		selectors = append(selectors, c.labelsThatMeet(field.At[field.Tree](term, "labelSelector")))
	}
	switch selector := field.At[field.Tree](c.Workload.Live, "spec", "selector"); {
	case !c.Autoscaled && slices.Contains([]string{"Deployment", "StatefulSet"}, c.Workload.Kind):
	case c.Workload.Is("ReplicationController"):
		selectors = append(selectors, field.Labels(selector))
	default:
		selectors = append(selectors, c.labelsThatMeet(selector))
	}
	return selectors
}

// labelsThatMeet returns labels without any one of which the pod does not meet a label selector.
func (c Change) labelsThatMeet(selector field.Tree) labels.Set {
	needed := labels.Merge(field.Labels(selector, "matchLabels"), nil)
	podLabels := field.Labels(template(c.Workload.Next), "metadata", "labels")
	for _, expression := range field.At[[]any](selector, "matchExpressions") {
		key := field.At[string](expression, "key")
		switch field.At[string](expression, "operator") {
		case "Exists":
			needed[key] = podLabels[key]
		case "In":
			if !slices.Contains(field.At[[]any](expression, "values"), any(podLabels[key])) {
				return nil
			}
			needed[key] = podLabels[key]
		}
	}
	return needed
}
