package controller

import (
	"context"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// healthException says whether one version of an unhealthy object is so through no fault of the addon's.
type healthException struct {
	version string
	holds   bool
	// rechecked is set once the timeout has had it looked at again.
	rechecked bool
}

// isException covers what kstatus would wait for forever. It takes reads, so each version is asked about once.
func (h healthReader) isException(ctx context.Context, live *object.Live) (holds bool, err error) {
	known := h.known.exceptions[live.ID]
	switch {
	case known.version == live.ResourceVersion:
		return known.holds, nil
	case live.Deleting:
		return false, nil
	case live.IsDaemonSet():
		holds, err = h.onDeadNodes(ctx, live)
	case live.Is("PersistentVolumeClaim"):
		holds, err = h.awaitsConsumer(ctx, live)
	default:
		return false, nil
	}
	if err == nil {
		h.known.exceptions[live.ID] = healthException{version: live.ResourceVersion, holds: holds, rechecked: known.rechecked && !holds}
	}
	return holds, err
}

// recheckExceptions has those that did not hold looked at once more, and reports whether there are any: a node may have died since.
func (h healthReader) recheckExceptions() (found bool) {
	for id, known := range h.known.exceptions {
		if !known.holds && !known.rechecked {
			h.known.exceptions[id] = healthException{rechecked: true}
			found = true
		}
	}
	return found
}

// awaitsConsumer reports whether a claim is bound only once a pod uses it.
func (h healthReader) awaitsConsumer(ctx context.Context, claim *object.Live) (bool, error) {
	tree := claim.Tree()
	name := field.At[string](tree, "spec", "storageClassName")
	if name == "" || field.At[string](tree, "status", "phase") != "Pending" {
		return false, nil
	}
	class, err := h.session.Client.Get(ctx, object.Named("storage.k8s.io/v1", "StorageClass", "", name))
	return class != nil && field.At[string](class.Tree(), "volumeBindingMode") == "WaitForFirstConsumer", err
}

// onDeadNodes reports whether all that a DaemonSet lacks is pods on nodes that are not ready.
func (h healthReader) onDeadNodes(ctx context.Context, daemonSet *object.Live) (bool, error) {
	unavailable := health.UnavailablePods(daemonSet.Tree())
	if unavailable == 0 {
		return false, nil
	}
	dead, err := h.podsOnDeadNodes(ctx, daemonSet, func(*object.Live) bool { return true })
	return dead >= unavailable, err
}

// podsOnDeadNodes counts a DaemonSet's pods that are not healthy, if each of them matches and is on a node that is not ready.
func (h healthReader) podsOnDeadNodes(ctx context.Context, daemonSet *object.Live, match func(pod *object.Live) bool) (count int64, err error) {
	selection := kube.Selection{Kind: object.Core("Pod", daemonSet.Namespace, ""), Labels: daemonSet.PodSelector()}
	for pod, err := range h.session.Client.Each(ctx, selection) {
		if err != nil {
			return 0, err
		}
		if pod.Health.Healthy() {
			continue
		}
		name := field.At[string](pod.Tree(), "spec", "nodeName")
		if name == "" || !match(pod) {
			return 0, nil
		}
		node, err := h.session.Client.Get(ctx, object.Core("Node", "", name))
		isAlive := node != nil && health.Condition(node.Tree(), "Ready")
		if err != nil || isAlive {
			return 0, err
		}
		count++
	}
	return count, nil
}
