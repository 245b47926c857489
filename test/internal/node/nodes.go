package node

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cores is the size of every node.
const Cores = 60

// state is how a node is doing. One that the pool never had counts as alive.
type state int

const (
	alive state = iota
	drained
	// dead has no kubelet, and still looks Ready.
	dead
	// lost is dead, and the control plane has noticed.
	lost
	removed
)

// Name returns that of the node with this number. The first is 1.
func Name(number int) string { return "node-" + strconv.Itoa(number) }

// Resize adds and removes nodes until there are node-1 to node-N. The pods of a removed node are deleted.
func (p *Pool) Resize(ctx context.Context, n int) error {
	surplus := p.nodesIn(alive, drained, dead, lost)
	for number := 1; number <= n; number++ {
		if i := slices.Index(surplus, Name(number)); i >= 0 {
			surplus = slices.Delete(surplus, i, i+1)
		} else if err := p.Join(ctx, Name(number)); err != nil {
			return err
		}
	}
	for _, name := range surplus {
		if err := p.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// Join adds a node.
func (p *Pool) Join(ctx context.Context, name string) error {
	p.setState(name, alive)
	if _, err := p.client.CoreV1().Nodes().Create(ctx, p.newNode(name), metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("add %s: %w", name, err)
	}
	p.revisitIndexed(byNode, "")
	return p.renewLease(ctx, name)
}

// Remove deletes a node, its Lease and its pods.
func (p *Pool) Remove(ctx context.Context, name string) error {
	if err := p.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return fmt.Errorf("remove %s: %w", name, err)
	}
	p.setState(name, removed)
	for _, pod := range p.indexed(byNode, name) {
		// If this fails, the queue tries again.
		if err := p.remove(ctx, pod); err != nil {
			p.changed(pod)
		}
	}
	return client.IgnoreNotFound(p.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Delete(ctx, name, metav1.DeleteOptions{}))
}

// Drain cordons a node, and deletes its pods but for those of DaemonSets.
func (p *Pool) Drain(ctx context.Context, name string) error {
	p.setState(name, drained)
	cordon := []byte(`{"spec":{"unschedulable":true}}`)
	if _, err := p.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, cordon, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("cordon %s: %w", name, err)
	}
	for _, pod := range p.indexed(byNode, name) {
		if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "DaemonSet" {
			continue
		}
		if err := p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("drain %s: %w", name, err)
		}
	}
	p.revisitNode(name)
	return nil
}

// Kill ends a node's kubelet. Its Lease stops, and its pods neither start, change nor stop. It looks Ready until Lose is called.
func (p *Pool) Kill(name string) { p.setState(name, dead) }

// Lose is Kill, and what the control plane does 50 seconds later: the node is tainted, its readiness is Unknown, and its pods are not Ready.
func (p *Pool) Lose(name string) {
	p.setState(name, lost)
	p.revisitNode(name)
}

func (p *Pool) revisitNode(name string) {
	p.queue.Add(cache.ObjectName{Name: name})
	p.revisitIndexed(byNode, name)
}

func (p *Pool) setState(name string, s state) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nodes[name] = s
}

func (p *Pool) stateOf(name string) state {
	p.mu.Lock()
	s := p.nodes[name]
	p.mu.Unlock()
	if s < dead && p.suffers(name, KillsNode) {
		return dead
	}
	return s
}

// nodesIn returns the names of the nodes in these states, sorted.
func (p *Pool) nodesIn(states ...state) []string {
	p.mu.Lock()
	names := slices.Sorted(maps.Keys(p.nodes))
	p.mu.Unlock()
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(states, p.stateOf(name)) })
}

// nextNode takes the nodes in turn. It returns "" if there are none.
func (p *Pool) nextNode() string {
	names := p.nodesIn(alive, dead)
	if len(names) == 0 {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bound++
	return names[p.bound%len(names)]
}

// reportNode writes a node's readiness, and the taints that follow from it.
func (p *Pool) reportNode(ctx context.Context, name string) error {
	nodes := p.client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready := p.readiness(name)
	if node.Status.Conditions[0].Status != ready.Status {
		node.Status.Conditions[0] = ready
		if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if taints := taintsOf(node); !slices.Equal(taints, node.Spec.Taints) {
		node.Spec.Taints = taints
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
	}
	return err
}

func (p *Pool) readiness(name string) corev1.NodeCondition {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now()}
	switch {
	case p.stateOf(name) == lost:
		ready.Status = corev1.ConditionUnknown
		ready.Reason = "NodeStatusUnknown"
		ready.Message = "Kubelet stopped posting node status."
	case p.suffers(name, BreaksNode):
		ready.Status = corev1.ConditionFalse
		ready.Reason = "KubeletNotReady"
		ready.Message = "container runtime network not ready: cni plugin not initialized"
	}
	return ready
}

// taintsOf returns the taints that the node lifecycle controller would leave on a node.
func taintsOf(node *corev1.Node) []corev1.Taint {
	derived := []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable}
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool { return slices.Contains(derived, taint.Key) })
	add := func(key string) {
		taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	if node.Spec.Unschedulable {
		add(corev1.TaintNodeUnschedulable)
	}
	switch node.Status.Conditions[0].Status {
	case corev1.ConditionFalse:
		add(corev1.TaintNodeNotReady)
	case corev1.ConditionUnknown:
		add(corev1.TaintNodeUnreachable)
	case corev1.ConditionTrue:
	}
	return taints
}

func (p *Pool) newNode(name string) *corev1.Node {
	kubelet := p.kubelet.Listener.Addr().(*net.TCPAddr)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(Cores, resource.DecimalSI),
		corev1.ResourceMemory: resource.MustParse("240Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity:        capacity,
			Allocatable:     capacity,
			Conditions:      []corev1.NodeCondition{p.readiness(name)},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: kubelet.IP.String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Port)}},
		},
	}
}
