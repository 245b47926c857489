package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
)

const (
	leaseInterval = 10 * time.Second
	// nodeGrace is how long a dead node looks Ready, and stopTime how long an agent's pod takes to stop.
	nodeGrace = 50 * time.Second
	stopTime  = 3 * time.Second
	// tenantNamespace has so many pods on each node, which are no addon's.
	tenantNamespace = "tenants"
	tenantsPerNode  = 4
)

// node is a machine. The operator sees only what its objects say of it.
type node struct {
	name      string
	id, lease object.ID
	// diedAt is zero while its kubelet runs. killed is set if an agent has stopped that.
	diedAt time.Time
	killed bool
	// pods and flaws are as of the last step. The flaws are those of the agents that run on it.
	pods  []object.ID
	flaws []string
}

func (n *node) isAlive() bool { return n.diedAt.IsZero() }

func (n *node) suffers(kinds ...string) bool {
	return slices.ContainsFunc(n.flaws, func(flaw string) bool { return slices.Contains(kinds, kindOf(flaw)) })
}

func (w *nodeWorld) addNode() {
	w.joined++
	name := fmt.Sprintf("node-%03d", w.joined)
	w.logf("%s joins", name)
	n := &node{name: name, id: object.Core("Node", "", name), lease: object.Named("coordination.k8s.io/v1", "Lease", "kube-node-lease", name)}
	w.nodes = append(w.nodes, n)
	w.put(n.id, field.Tree{"status": nodeStatus(true)})
	w.put(n.lease, field.Tree{})
	for i := range tenantsPerNode {
		spec := field.Tree{"nodeName": name, "containers": []any{field.Tree{"name": "main", "image": good}}}
		w.put(tenant(n, i), field.Tree{"spec": spec})
	}
}

func tenant(n *node, i int) object.ID {
	return object.Core("Pod", tenantNamespace, fmt.Sprint(n.name, "-", i))
}

func (w *nodeWorld) kill(n *node) {
	if n.isAlive() {
		w.logf("%s dies", n.name)
		n.diedAt = w.clock.Now()
	}
}

// reboot ends the pods that were to stop. An agent that is still wanted starts again.
func (w *nodeWorld) reboot(n *node) {
	w.logf("%s is rebooted", n.name)
	n.diedAt = time.Time{}
	n.killed = false
	w.stirred = true
	for _, id := range n.pods {
		if isDeleting(w.get(id)) {
			w.removePod(id)
		}
	}
}

func (w *nodeWorld) drainNode(n *node) {
	w.logf("%s is drained", n.name)
	w.edit(n.id, "", func(tree field.Tree) { tree["spec"] = field.Tree{"unschedulable": true} })
	for _, id := range n.pods {
		if id.Namespace != namespace {
			w.delete(id)
		}
	}
}

func (w *nodeWorld) deleteNode(n *node) {
	w.logf("%s is deleted", n.name)
	w.nodes = slices.DeleteFunc(w.nodes, func(other *node) bool { return other == n })
	w.delete(n.id)
	w.delete(n.lease)
}

func (w *nodeWorld) removePod(id object.ID) {
	w.edit(id, "", func(pod field.Tree) { field.Remove(pod, field.Named("metadata", "finalizers")) })
	w.delete(id)
}

// nodeNamed returns nil if there is none.
func (w *nodeWorld) nodeNamed(name string) *node {
	if i := slices.IndexFunc(w.nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return w.nodes[i]
	}
	return nil
}

func (w *nodeWorld) isDrained(n *node) bool {
	return field.At[bool](w.get(n.id), "spec", "unschedulable")
}

// schedulable lists the nodes that seem to take pods.
func (w *nodeWorld) schedulable() []*node {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return !isReady(w.get(n.id)) || w.isDrained(n) })
}

func isReady(tree field.Tree) bool { return health.Condition(tree, "Ready") }

func nodeOf(pod field.Tree) string { return field.At[string](pod, "spec", "nodeName") }

func hasStarted(pod field.Tree) bool { return field.At[string](pod, "status", "startTime") != "" }

func condition(kind string, holds bool) field.Tree {
	if holds {
		return field.Tree{"type": kind, "status": "True"}
	}
	return field.Tree{"type": kind, "status": "False"}
}

func nodeStatus(ready bool) field.Tree {
	return field.Tree{"conditions": []any{condition("Ready", ready)}}
}

func (w *nodeWorld) renewLeases() {
	for _, n := range w.nodes {
		if n.isAlive() {
			w.edit(n.lease, "", func(lease field.Tree) {
				lease["spec"] = field.Tree{"leaseDurationSeconds": int64(40), "renewTime": w.clock.Now().Format(metav1.RFC3339Micro)}
			})
		}
	}
}

// placePods tells each node of its pods, and removes those of a node that has been deleted.
func (w *nodeWorld) placePods() {
	for _, n := range w.nodes {
		n.pods = nil
	}
	for _, id := range w.list("Pod") {
		if !hasNode(w.get(id)) {
			w.schedule(id)
		}
		if n := w.nodeNamed(nodeOf(w.get(id))); n != nil {
			n.pods = append(n.pods, id)
		} else if hasNode(w.get(id)) {
			w.removePod(id)
		}
	}
}

// schedule knows one kind of affinity, which keeps a pod off a node by its name.
func (w *nodeWorld) schedule(id object.ID) {
	affinity := field.JSON(field.At[any](w.get(id), "spec", "affinity"))
	nodes := slices.DeleteFunc(w.schedulable(), func(n *node) bool { return bytes.Contains(affinity, []byte(n.name)) })
	w.edit(id, "", func(pod field.Tree) {
		if len(nodes) == 0 {
			w.start(pod, false, false)
		} else {
			field.Set(pod, field.Named("spec", "nodeName"), pick(w.world, nodes...).name)
		}
	})
}

func (w *nodeWorld) runKubelet(n *node) {
	if !n.isAlive() {
		w.noticeDeath(n)
		return
	}
	n.flaws = nil
	for _, id := range n.pods {
		if id.Namespace == namespace {
			w.runAgentPod(id)
			n.flaws = append(n.flaws, w.flawsOfPod(w.get(id))...)
		}
	}
	for _, id := range n.pods {
		switch id.Namespace {
		case tenantNamespace:
			w.runTenantPod(n, id)
		case operatorNamespace:
			w.runProbePod(n, id)
		}
	}
	w.setStatus(n.id, nodeStatus(!n.suffers(breaksNode)))
	if n.suffers(killsNode) {
		w.kill(n)
		n.killed = true
	}
}

// noticeDeath plays the node controller, which takes only the condition Ready from a node's pods.
func (w *nodeWorld) noticeDeath(n *node) {
	if w.clock.Since(n.diedAt) < nodeGrace {
		return
	}
	w.setStatus(n.id, nodeStatus(false))
	for _, id := range n.pods {
		if isReady(w.get(id)) {
			w.edit(id, "", func(pod field.Tree) { field.At[[]any](pod, "status", "conditions")[0] = w.readiness(false) })
		}
	}
}

// runAgentPod starts a pod once its settings exist. A running one follows them, and keeps the last that it read.
func (w *nodeWorld) runAgentPod(id object.ID) {
	pod := w.get(id)
	if isDeleting(pod) {
		w.stirred = true
		deleted := must(time.Parse(time.RFC3339, field.At[string](pod, "metadata", "deletionTimestamp")))
		if w.clock.Since(deleted) >= stopTime && id != w.hung {
			w.removePod(id)
		}
		return
	}
	if settings := w.get(settingsOf(pod)); settings != nil {
		w.modes[uidOf(pod)] = modeOf(settings)
	} else if !hasStarted(pod) {
		return
	}
	w.reportPod(id, !is(imageOfPod(pod), broken))
}

func (w *nodeWorld) runTenantPod(n *node, id object.ID) {
	w.reportPod(id, !n.suffers(breaksPods) && !w.clock.Now().Before(w.crashedUntil[id]))
}

// runProbePod leaves a pod that works alone, since its network and its Service's rules outlive the agent that made them.
func (w *nodeWorld) runProbePod(n *node, id object.ID) {
	switch pod := w.get(id); {
	case isReady(pod):
	case n.suffers(breaksSandbox) && !hasStarted(pod):
		if event := object.Core("Event", id.Namespace, uidOf(pod)); w.get(event) == nil {
			w.put(event, field.Tree{
				"metadata": ownedBy(pod), "involvedObject": field.Tree{"uid": uidOf(pod)},
				"reason": "FailedCreatePodSandBox", "source": field.Tree{"component": "kubelet"},
			})
		}
	default:
		w.reportPod(id, !n.suffers(breaksRules))
	}
}

func (w *nodeWorld) readiness(ready bool) field.Tree {
	readiness := condition("Ready", ready)
	readiness["lastTransitionTime"] = w.clock.Now().Format(time.RFC3339)
	return readiness
}

// reportPod starts a pod, and keeps its status true.
func (w *nodeWorld) reportPod(id object.ID, ready bool) {
	if pod := w.get(id); hasStarted(pod) && isReady(pod) == ready {
		return
	}
	w.edit(id, "", func(pod field.Tree) {
		var containers []any
		for _, container := range field.At[[]any](pod, "spec", "containers") {
			status := field.Tree{"name": field.At[string](container, "name"), "ready": ready, "state": field.Tree{"running": field.Tree{}}}
			if is(imageOfPod(pod), broken) {
				status["restartCount"] = int64(3)
				status["state"] = field.Tree{"terminated": field.Tree{"exitCode": int64(1)}}
			}
			containers = append(containers, status)
		}
		pod["status"] = field.Tree{
			"phase": "Running", "startTime": cmp.Or(field.At[string](pod, "status", "startTime"), w.clock.Now().Format(time.RFC3339)),
			"containerStatuses": containers, "conditions": []any{w.readiness(ready), condition("ContainersReady", ready)},
		}
	})
}
