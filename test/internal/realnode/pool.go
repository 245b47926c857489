package realnode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/process"
)

const maxNodes = 2

// Kind says what a node has when it boots.
type Kind int

const (
	// Networked nodes run kube-proxy themselves, and have a CNI configuration.
	Networked Kind = iota
	// Bare nodes have neither, as after kubeadm join. They are not Ready until something writes a configuration into /etc/node/cni.
	Bare
)

// StartCluster returns a cluster with one real node, which has the images that Prepare built for the same value of short.
// It takes over the process's network namespace, so a process can call it once.
func StartCluster(ctx context.Context, short bool, kind Kind) (*cluster.Cluster, error) {
	if err := setUpNetwork(ctx); err != nil {
		return nil, err
	}
	return cluster.StartWithNodes(ctx, cluster.Options{Address: Host}, func(c *cluster.Cluster) (cluster.Nodes, error) {
		resolver, err := startResolver()
		if err != nil {
			return nil, err
		}
		registry, err := startRegistry(ctx, images(short))
		if err != nil {
			return nil, errors.Join(err, resolver.Close())
		}
		return &Pool{plane: c.ControlPlane, client: c.Clientset, kind: kind, servers: []io.Closer{resolver, registry}}, nil
	})
}

// Pool is the guests node-1 to node-N, and the servers that they use.
type Pool struct {
	plane   *controlplane.ControlPlane
	client  kubernetes.Interface
	kind    Kind
	servers []io.Closer
	guests  []*process.Process
}

func nodeName(number int) string { return "node-" + strconv.Itoa(number) }

// SetKind replaces the nodes with one of this kind, unless they are of it already.
func (p *Pool) SetKind(ctx context.Context, kind Kind) error {
	if kind == p.kind {
		return nil
	}
	if err := p.Resize(ctx, 0); err != nil {
		return err
	}
	p.kind = kind
	return p.Resize(ctx, 1)
}

// Resize boots or powers off guests until there are n. It waits until the new ones can run pods, or if they are bare, have registered.
func (p *Pool) Resize(ctx context.Context, n int) error {
	if n > maxNodes {
		return fmt.Errorf("there can be %d real nodes, not %d", maxNodes, n)
	}
	for len(p.guests) < n {
		number := len(p.guests) + 1
		guest, err := boot(ctx, p.plane, number, p.kind)
		if err != nil {
			return err
		}
		p.guests = append(p.guests, guest)
		if err := guest.WaitUntil(ctx, func() error { return p.ready(ctx, nodeName(number)) }); err != nil {
			return err
		}
	}
	for number := len(p.guests); number > n; number-- {
		p.guests[number-1].Kill()
		p.guests = p.guests[:number-1]
		if err := p.remove(ctx, nodeName(number)); err != nil {
			return fmt.Errorf("remove a node: %w", err)
		}
	}
	return nil
}

func (p *Pool) ready(ctx context.Context, name string) error {
	node, err := p.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil || p.kind == Bare {
		return err
	}
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	if !slices.ContainsFunc(node.Status.Conditions, isReady) || len(node.Spec.Taints) > 0 {
		return fmt.Errorf("%s has the conditions %v and the taints %v", name, node.Status.Conditions, node.Spec.Taints)
	}
	return nil
}

// remove deletes a Node and its pods, which the controller manager would leave for about a minute.
func (p *Pool) remove(ctx context.Context, name string) error {
	if err := p.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	pods, err := p.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, client.IgnoreNotFound(p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))))
	}
	return err
}

// Stop powers off every guest.
func (p *Pool) Stop() {
	for _, guest := range p.guests {
		guest.Kill()
	}
	for _, server := range p.servers {
		server.Close()
	}
}
