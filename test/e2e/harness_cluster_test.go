package e2e

import (
	"context"
	"errors"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/proxy"
)

// commonCluster serves the shared and the exclusive tests. Nothing in it starts until a test needs it.
var commonCluster lazyCluster

type lazyCluster struct {
	// turn is held for reading by shared tests and for writing by exclusive ones, since an operator takes on every Addon.
	turn sync.RWMutex

	mu       sync.Mutex
	cluster  *cluster.Cluster
	operator *ballast.Operator
	err      error
}

func (l *lazyCluster) share(t *testing.T) *cluster.Cluster {
	t.Helper()
	l.turn.RLock()
	t.Cleanup(l.turn.RUnlock)
	return l.start(t)
}

func (l *lazyCluster) take(t *testing.T) *cluster.Cluster {
	t.Helper()
	if !l.turn.TryLock() {
		t.Fatal("exclusive was called in a parallel test, or inside another exclusive one")
	}
	t.Cleanup(l.turn.Unlock)
	if err := l.stopOperator(); err != nil {
		t.Fatal(err)
	}
	return l.start(t)
}

func (l *lazyCluster) start(t *testing.T) *cluster.Cluster {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cluster == nil && l.err == nil {
		if l.cluster, l.err = cluster.Start(t.Context(), cluster.Options{}); l.err == nil {
			l.err = l.cluster.InstallCRD(t.Context())
		}
	}
	if l.err != nil {
		t.Fatal(l.err)
	}
	return l.cluster
}

func (l *lazyCluster) sharedOperator() (_ *ballast.Operator, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.operator == nil {
		operator, err := ballast.StartOperator(context.Background(), l.cluster, ballast.Options{})
		if err != nil {
			return nil, err
		}
		l.operator = operator
	}
	return l.operator, crashOf(l.operator)
}

func (l *lazyCluster) stopOperator() error {
	operator := l.operator
	if l.operator = nil; operator == nil {
		return nil
	}
	return errors.Join(crashOf(operator), operator.Stop())
}

func (l *lazyCluster) stop() error {
	if l.cluster == nil {
		return nil
	}
	return errors.Join(l.stopOperator(), l.cluster.Stop())
}

// isolatedSlots bounds the clusters that isolated tests run at once.
var isolatedSlots = make(chan struct{}, 3)

func ownCluster(t *testing.T, options cluster.Options) *cluster.Cluster {
	t.Helper()
	isolatedSlots <- struct{}{}
	t.Cleanup(func() { <-isolatedSlots })
	c, err := cluster.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// installCRD lets an isolated test create Addons before it starts an operator.
func (h *harness) installCRD() {
	h.t.Helper()
	h.check(h.cluster.InstallCRD(h.ctx))
}

// stopAPIServer begins an outage of an isolated test's cluster.
func (h *harness) stopAPIServer() {
	h.t.Helper()
	if h.cluster == commonCluster.cluster {
		h.t.Fatal("only an isolated test may stop the API server")
	}
	h.cluster.StopAPIServer()
}

// startAPIServer ends the outage.
func (h *harness) startAPIServer() {
	h.t.Helper()
	h.check(h.cluster.StartAPIServer(h.ctx))
}

// createNamespace makes a namespace, unless it exists.
func (h *harness) createNamespace(name string) {
	h.t.Helper()
	h.check(client.IgnoreAlreadyExists(h.Client.Create(h.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
}

// setNodes adds or removes 60-core nodes until there are n. A cluster starts with one, node-1.
func (h *harness) setNodes(n int) {
	h.t.Helper()
	if h.sharing {
		h.t.Fatal("a shared test may not change the nodes")
	}
	h.check(h.cluster.Nodes.Resize(h.ctx, n))
}

// rulePods has a rule decide what becomes of the namespace's pods, present and future, in place of the last rule.
// With none, or nil, a pod is Ready (a Job's succeeds) unless its image contains "broken".
func (h *harness) rulePods(rule node.Rule) {
	h.cluster.Nodes.SetRule(h.namespace, rule)
	h.t.Cleanup(func() { h.cluster.Nodes.SetRule(h.namespace, nil) })
}

// holdJobs keeps the namespace's Jobs running until release is called.
func (h *harness) holdJobs() (release func()) {
	h.rulePods(func(pod *corev1.Pod) node.Fate {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			return node.ByImage
		}
		return node.Hold
	})
	return func() { h.rulePods(nil) }
}

// dnsAutoscaler starts the real autoscaler that a Deployment in the namespace describes.
// It scales only when the test calls Poll, or after Run.
func (h *harness) dnsAutoscaler(deployment string) *dnsautoscaler.Autoscaler {
	h.t.Helper()
	autoscaler, err := dnsautoscaler.Start(h.ctx, h.cluster, h.namespace, deployment)
	h.check(err)
	h.t.Cleanup(autoscaler.Stop)
	return autoscaler
}

// serviceAccount returns the user that a pod in the namespace would be.
func (h *harness) serviceAccount(name string) controlplane.User {
	h.t.Helper()
	user, err := h.cluster.ServiceAccount(h.ctx, h.namespace, name)
	h.check(err)
	return user
}

// proxy returns a proxy to the API server, and an administrator who goes through it: give it to an operator
// as its User, or to addonctl with --kubeconfig.
func (h *harness) proxy() (*proxy.Proxy, controlplane.User) {
	h.t.Helper()
	upstream, err := h.cluster.Admin(h.name + "-proxied")
	h.check(err)
	p, err := proxy.Start(upstream.Config)
	h.check(err)
	h.t.Cleanup(p.Close)
	user, err := h.cluster.UserFor(upstream.Name, p.Config)
	h.check(err)
	return p, user
}
