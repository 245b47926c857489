package simulation

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strconv"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// templateGeneration is the API server's count of a DaemonSet's templates.
const templateGeneration = "deprecated.daemonset.template.generation"

func templateOf(workload field.Tree) field.Tree {
	return field.At[field.Tree](workload, "spec", "template")
}

func strategyOf(daemonSet field.Tree) string {
	return field.At[string](daemonSet, "spec", "updateStrategy", "type")
}

func isOnDelete(daemonSet field.Tree) bool { return strategyOf(daemonSet) == "OnDelete" }

func hashOf(pod field.Tree) string {
	return field.At[string](pod, "metadata", "labels", "controller-revision-hash")
}

func defaultDaemonSet(old, next field.Tree) {
	if strategyOf(next) == "" {
		field.Set(next, field.Named("spec", "updateStrategy", "type"), "RollingUpdate")
	}
	generation, _ := strconv.Atoi(field.At[string](old, "metadata", "annotations", templateGeneration))
	if !reflect.DeepEqual(templateOf(old), templateOf(next)) {
		generation++
	}
	field.Set(next, field.Named("metadata", "annotations", templateGeneration), strconv.Itoa(generation))
}

// podOn returns the agent's pod on a node. Its tree is nil if there is none.
func (a *agent) podOn(n *node) (object.ID, field.Tree) {
	for _, id := range n.pods {
		if pod := a.get(id); field.At[string](pod, "metadata", "labels", "app") == a.name {
			return id, pod
		}
	}
	return object.ID{}, nil
}

// runDaemonSet plays the DaemonSet controller, for pods that tolerate every taint and do not surge.
func (a *agent) runDaemonSet() {
	daemonSet := a.get(a.daemonSet)
	if daemonSet == nil {
		return
	}
	hash := fmt.Sprint(crc32.ChecksumIEEE(field.JSON(templateOf(daemonSet))))
	var scheduled, ready, updated int64
	for _, n := range a.cluster.nodes {
		_, pod := a.podOn(n)
		if pod == nil {
			a.createPod(n, hash)
			continue
		}
		scheduled++
		if isReady(pod) && !isDeleting(pod) {
			ready++
		}
		if hashOf(pod) == hash {
			updated++
		}
	}
	if !isOnDelete(daemonSet) {
		a.rollPods(hash, max(1, field.At[int64](daemonSet, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable")))
	}
	a.setStatus(a.daemonSet, field.Tree{
		"observedGeneration": field.At[int64](daemonSet, "metadata", "generation"), "desiredNumberScheduled": int64(len(a.cluster.nodes)),
		"currentNumberScheduled": scheduled, "updatedNumberScheduled": updated, "numberReady": ready, "numberAvailable": ready,
	})
}

func (a *agent) createPod(n *node, hash string) {
	if a.cluster.hasDeadWebhook() {
		return
	}
	daemonSet := a.copyOf(a.daemonSet)
	pod := templateOf(daemonSet)
	metadata := ownedBy(daemonSet)
	metadata["finalizers"] = []any{"kubelet"} // It stands for the time that a pod takes to stop.
	metadata["labels"] = field.Tree{
		"app": a.name, "controller-revision-hash": hash,
		"pod-template-generation": field.At[string](daemonSet, "metadata", "annotations", templateGeneration),
	}
	pod["metadata"] = metadata
	field.Set(pod, field.Named("spec", "nodeName"), n.name)
	id := object.Core("Pod", namespace, fmt.Sprint(a.name, "-", a.version))
	a.logf("%s gets %s, with the image %s and %s", n.name, id.Name, imageOfPod(pod), settingsOf(pod).Name)
	a.put(id, pod)
	n.pods = append(n.pods, id)
}

// rollPods deletes each old pod that is not ready, and then as many others as the nodes without a ready pod leave room for.
func (a *agent) rollPods(hash string, maxUnavailable int64) {
	var candidates []object.ID
	room := int(maxUnavailable)
	for _, n := range a.cluster.nodes {
		id, pod := a.podOn(n)
		isOld := pod != nil && hashOf(pod) != hash
		isAvailable := isReady(pod) && !isDeleting(pod)
		if !isAvailable {
			room--
		}
		if isOld && isAvailable {
			candidates = append(candidates, id)
		} else if isOld {
			a.delete(id)
		}
	}
	slices.Reverse(candidates) // The real one takes them in no order, so the canary's must not always be first.
	for _, id := range candidates[:min(max(room, 0), len(candidates))] {
		a.delete(id)
	}
}
