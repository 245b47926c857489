package e2e

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/proxy"
)

// stopAPIServer begins an outage of an isolated test's cluster.
func (h *harness) stopAPIServer() {
	h.t.Helper()
	if h.reused {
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
