package controller

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// podWatcher lists pods for one reconcile. They stay watched for as long as each reconcile asks for them.
type podWatcher struct {
	cache      *cache.Cache
	addon      string
	selections []cache.PodSelection
}

func (w *podWatcher) matching(ctx context.Context, namespace, selector string) (pods []*health.Pod, current bool) {
	selection := cache.PodSelection{Namespace: namespace, Labels: selector}
	w.selections = append(w.selections, selection)
	return w.cache.Pods(ctx, w.addon, selection)
}

// ofWorkloads lists the pods of the newest revision's workloads.
func (w *podWatcher) ofWorkloads(ctx context.Context, s scope, c rollout.ListPods) (result rollout.PodList) {
	for _, manifest := range s.head.Objects {
		isAnother := c.Only != object.ID{} && c.Only != manifest.ID
		if !manifest.IsWorkload() || isAnother {
			continue
		}
		live, err := s.session.Find(ctx, manifest.ID, true)
		var pods []*health.Pod
		current := err == nil
		if live != nil {
			pods, current = w.matching(ctx, manifest.Namespace, podSelector(live))
		}
		if !current {
			wait := rollout.Wait{Reason: rollout.ForRead, Detail: "the pods of " + manifest.String()}
			return rollout.PodList{Obstacle: s.waitAndPoll(wait, rollout.LongRetry)}
		}
		result.Pods = append(result.Pods, pods...)
	}
	return result
}

func podSelector(workload *object.Live) string {
	tree := workload.Tree()
	if workload.Is("ReplicationController") {
		return field.Labels(tree, "spec", "selector").String()
	}
	var selector metav1.LabelSelector
	_ = json.Unmarshal(field.JSON(field.At[any](tree, "spec", "selector")), &selector) // The server has validated it.
	return metav1.FormatLabelSelector(&selector)
}
