package preview

import (
	"context"
	"encoding/json"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

const blocksDrain = "BudgetBlocksDrain"

// evictable lists the kinds whose pods a drain evicts. It leaves a DaemonSet's alone.
var evictable = []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"}

func (c *Cluster) checkBudgets(ctx context.Context, objects []object.Manifest) (findings []Finding) {
	for _, manifest := range objects {
		if manifest.Group != "policy" || manifest.Kind != "PodDisruptionBudget" {
			continue
		}
		found, err := c.checkBudget(ctx, manifest, objects)
		if err != nil {
			found = []Finding{failed(err)}
		}
		findings = append(findings, found...)
	}
	return findings
}

func (c *Cluster) checkBudget(ctx context.Context, manifest object.Manifest, objects []object.Manifest) ([]Finding, error) {
	var budget, live policyv1.PodDisruptionBudget
	if err := json.Unmarshal(manifest.JSON, &budget); err != nil {
		return []Finding{finding(Blocker, "InvalidBudget", manifest.ObjectRef, "%s has a field of the wrong type", manifest)}, nil
	}
	stored, err := c.Read(ctx, manifest.ID)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored.JSON, &live)
	}
	if err != nil {
		return nil, err
	}
	count, found, err := c.covered(ctx, &budget, objects)
	if err != nil {
		return nil, err
	}
	if !found {
		count = int(live.Status.ExpectedPods)
	}
	switch rule := blockingRule(budget.Spec, count); {
	case rule != "":
		return []Finding{finding(Blocker, blocksDrain, manifest.ObjectRef,
			"%s has %s for a pod count of %d, so no pod can ever be evicted; loosen it, or add replicas", manifest, rule, count)}, nil
	case live.Status.DisruptionsAllowed == 0 && live.Status.CurrentHealthy > 0 && live.Status.CurrentHealthy < live.Status.ExpectedPods:
		return []Finding{finding(Warning, blocksDrain, manifest.ObjectRef,
			"%s allows no eviction just now: only %d of its %d pods are healthy",
			manifest, live.Status.CurrentHealthy, live.Status.ExpectedPods)}, nil
	}
	return nil, nil
}

// blockingRule returns the rule that allows no eviction even when all the pods are healthy. Percentages round up.
func blockingRule(spec policyv1.PodDisruptionBudgetSpec, pods int) string {
	scaled := func(value *intstr.IntOrString) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(value, pods, true)
		return count
	}
	switch {
	case pods == 0:
	case spec.MaxUnavailable != nil && scaled(spec.MaxUnavailable) == 0:
		return "maxUnavailable " + spec.MaxUnavailable.String()
	case spec.MinAvailable != nil && scaled(spec.MinAvailable) >= pods:
		return "minAvailable " + spec.MinAvailable.String()
	}
	return ""
}

// covered counts the evictable pods that a budget selects, and reports whether it selects a rendered workload at all.
func (c *Cluster) covered(ctx context.Context, budget *policyv1.PodDisruptionBudget, objects []object.Manifest) (count int, found bool, err error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return 0, false, err
	}
	for _, manifest := range objects {
		hasPods := slices.Contains(evictable, manifest.Kind) || manifest.Kind == "DaemonSet"
		if manifest.Namespace != budget.Namespace || !hasPods {
			continue
		}
		if !selector.Matches(field.Labels(manifest.Tree(), "spec", "template", "metadata", "labels")) {
			continue
		}
		replicas, err := c.replicas(ctx, manifest, objects)
		if err != nil {
			return 0, false, err
		}
		count += int(replicas)
		found = true
	}
	return count, found, nil
}

// replicas is a workload's count: the live one where the render has none or an autoscaler manages it.
func (c *Cluster) replicas(ctx context.Context, workload object.Manifest, objects []object.Manifest) (int64, error) {
	if workload.Kind == "DaemonSet" {
		return 0, nil
	}
	live, err := c.Read(ctx, workload.ID)
	if err != nil {
		return 0, err
	}
	autoscalers := slices.Clone(c.cache.Autoscalers(workload.ObjectRef))
	for _, manifest := range objects {
		autoscalers = append(autoscalers, ownership.AutoscalersIn(manifest.ID, manifest.JSON)...)
	}
	scaled := slices.ContainsFunc(autoscalers, func(a ownership.Autoscaler) bool { return a.Targets(workload.ObjectRef) })
	rendered, set := field.Get(workload.Tree(), object.Replicas)
	switch {
	case live == nil || live.Scale == nil:
	case !set, scaled, live.Scale.Manager != field.Manager:
		return live.Scale.Count, nil
	}
	if set {
		return field.At[int64](rendered), nil
	}
	return minReplicas(workload, objects), nil
}

// minReplicas is the count that a workload with none of its own settles at: its HPA's minimum, or else 1.
func minReplicas(workload object.Manifest, objects []object.Manifest) int64 {
	for _, manifest := range objects {
		for _, autoscaler := range ownership.AutoscalersIn(manifest.ID, manifest.JSON) {
			if autoscaler.Targets(workload.ObjectRef) {
				return max(1, field.At[int64](manifest.Tree(), "spec", "minReplicas"))
			}
		}
	}
	return 1
}
