package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// watcher lists, for one reconcile, objects that are not the addon's own. They stay watched for as long as each reconcile asks for them.
type watcher struct {
	cache      *cache.Cache
	addon      string
	selections []kube.Selection
}

func list[Object, T any](ctx context.Context, w *watcher, selection kube.Selection, keep func(*Object) *T) (all []*T, current bool) {
	w.selections = append(w.selections, selection)
	return cache.List(ctx, w.cache, w.addon, selection, keep)
}

// unlessCurrent is the obstacle of a list that cannot be trusted.
func (s scope) unlessCurrent(current bool, what string) rollout.Obstacle {
	if current {
		return rollout.Obstacle{}
	}
	return s.waitAndPoll(rollout.Wait{Reason: rollout.ForRead, Detail: what}, rollout.LongRetry)
}

func (w *watcher) matching(ctx context.Context, namespace, selector string) (pods []*health.Pod, current bool) {
	return list(ctx, w, kube.Selection{Kind: object.Core("Pod", namespace, ""), Labels: selector}, health.PodOf)
}

// ofWorkloads lists the pods of the newest revision's workloads.
func (w *watcher) ofWorkloads(ctx context.Context, s scope, c rollout.ListPods) (result rollout.PodList) {
	for _, manifest := range s.head.Objects {
		isAnother := c.Only != object.ID{} && c.Only != manifest.ID
		if !manifest.IsWorkload() || isAnother {
			continue
		}
		pods, current := w.ofWorkload(ctx, s, manifest.ID)
		if !current {
			return rollout.PodList{Obstacle: s.unlessCurrent(current, "the pods of "+manifest.String())}
		}
		result.Pods = append(result.Pods, pods...)
	}
	return result
}

func (w *watcher) ofWorkload(ctx context.Context, s scope, id object.ID) (pods []*health.Pod, current bool) {
	live, err := s.session.Find(ctx, id, true)
	if live == nil {
		return nil, err == nil
	}
	return w.matching(ctx, id.Namespace, live.PodSelector())
}

func (w *watcher) nodes(ctx context.Context, s scope) rollout.NodeList {
	nodes, current := list(ctx, w, kube.Selection{Kind: object.Core("Node", "", "")}, cluster.NodeOf)
	return rollout.NodeList{Obstacle: s.unlessCurrent(current, "the nodes"), Nodes: nodes}
}

func (w *watcher) neighbours(ctx context.Context, s scope, node string) rollout.NeighbourList {
	pods, current := list(ctx, w, kube.Selection{Kind: object.Core("Pod", "", ""), Fields: "spec.nodeName=" + node}, cluster.NeighbourOf)
	return rollout.NeighbourList{Obstacle: s.unlessCurrent(current, "the pods on node "+node), Pods: pods}
}

func (w *watcher) lease(ctx context.Context, s scope, node string) (result rollout.NodeLease) {
	id := object.Named("coordination.k8s.io/v1", "Lease", corev1.NamespaceNodeLease, node)
	renewals, current := list(ctx, w, kube.Selection{Kind: id}, cluster.RenewalOf)
	result.Obstacle = s.unlessCurrent(current, id.String())
	if current && len(renewals) > 0 {
		result.Renewal = *renewals[0]
	}
	return result
}

// apiServices leaves out those that the API server serves itself.
func (w *watcher) apiServices(ctx context.Context) (all []*cluster.APIService, current bool) {
	kind := object.Named("apiregistration.k8s.io/v1", "APIService", "", "")
	return list(ctx, w, kube.Selection{Kind: kind}, func(tree *field.Tree) *cluster.APIService {
		if field.At[field.Tree](*tree, "spec", "service") == nil {
			return nil
		}
		return &cluster.APIService{Name: field.At[string](*tree, "metadata", "name"), Available: health.Condition(*tree, "Available")}
	})
}

func (w *watcher) events(ctx context.Context, about *object.Live) (events []corev1.Event) {
	selection := kube.Selection{Kind: object.Core("Event", about.Namespace, ""), Fields: "involvedObject.uid=" + about.UID}
	listed, _ := list(ctx, w, selection, func(e *corev1.Event) *corev1.Event { return e }) // Without them, a pod only seems slow.
	for _, event := range listed {
		events = append(events, *event)
	}
	return events
}
