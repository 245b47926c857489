package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/names"
)

// Node is what is kept of a node while it is watched.
type Node struct {
	Name    string
	Labels  labels.Set
	Created time.Time
	Ready   bool
	// MostPods is how many its kubelet admits.
	MostPods int
	// Leaving is set for a node that is being drained or deleted.
	Leaving bool
}

// leavingTaints are those that node autoscalers, clouds and people put on a node that is about to go.
var leavingTaints = []string{
	"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "node.cloudprovider.kubernetes.io/shutdown", corev1.TaintNodeOutOfService,
}

// NodeOf keeps the parts of a node that Ballast needs.
func NodeOf(node *corev1.Node) *Node {
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	isLeaving := func(t corev1.Taint) bool { return slices.Contains(leavingTaints, t.Key) }
	return &Node{
		Name: node.Name, Labels: node.Labels, Created: node.CreationTimestamp.UTC(), MostPods: int(node.Status.Allocatable.Pods().Value()),
		Ready:   slices.ContainsFunc(node.Status.Conditions, isReady),
		Leaving: node.Spec.Unschedulable || node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, isLeaving),
	}
}

// Healthy reports whether a node is Ready, and is to stay.
func (n *Node) Healthy() bool { return n.Ready && !n.Leaving }

// Find returns the node of a name, or nil.
func Find(nodes []*Node, name string) *Node {
	if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Name == name }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// Neighbour is what is kept of a pod on the canary node.
type Neighbour struct {
	UID, Name string
	Ready     bool
	// ReadinessChanged is when it last became ready, or ceased to be.
	Created, ReadinessChanged time.Time
	// IsOperator is set for one of Ballast's own pods.
	IsOperator bool
}

// NeighbourOf leaves out a pod that is being deleted or has ended, and a probe pod.
func NeighbourOf(pod *corev1.Pod) *Neighbour {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if ended || pod.DeletionTimestamp != nil || pod.Labels[names.ProbeLabel] != "" {
		return nil
	}
	neighbour := &Neighbour{
		UID: string(pod.UID), Name: pod.Namespace + "/" + pod.Name, Ready: health.PodHas(pod.Status, corev1.PodReady),
		IsOperator: pod.Labels[names.Label] == names.Operator, Created: pod.CreationTimestamp.UTC(),
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			neighbour.ReadinessChanged = c.LastTransitionTime.UTC()
		}
	}
	return neighbour
}

// ReadyAt returns the UIDs of the pods that were there at some time, and are ready or have ceased to be only since.
func ReadyAt(pods []*Neighbour, then time.Time) (uids []string) {
	then = then.Truncate(time.Second) // The API server keeps whole seconds.
	for _, pod := range pods {
		wasReady := pod.Ready || !pod.ReadinessChanged.Before(then)
		if wasReady && pod.Created.Before(then) {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}
