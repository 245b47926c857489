package e2e

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/port"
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

// standIns lets a test that is not shared drain, kill and remove nodes. The next test gets new ones.
func (h *harness) standIns() *node.Pool {
	h.t.Helper()
	if h.sharing {
		h.t.Fatal("a shared test may not change the nodes")
	}
	pool := h.cluster.Nodes.(*node.Pool)
	if h.reused {
		h.t.Cleanup(func() { h.check(pool.Resize(context.Background(), 0)) })
	}
	return pool
}

// useScheduler has the real kube-scheduler place the pods until the test ends, so that selectors, taints, requests and host ports count.
func (h *harness) useScheduler() {
	h.t.Helper()
	pool := h.standIns()
	pool.LeaveScheduling(true)
	h.t.Cleanup(func() {
		h.cluster.StopScheduler()
		pool.LeaveScheduling(false)
	})
	h.check(h.cluster.StartScheduler(h.ctx))
}

// rulePods has a rule decide what becomes of the namespace's pods, present and future, in place of the last rule.
// With none, or nil, a pod is Ready (a Job's succeeds) unless an image's name says otherwise: see node.ByImage.
func (h *harness) rulePods(rule node.Rule) {
	standIns := h.cluster.Nodes.(*node.Pool)
	standIns.SetRule(h.namespace, rule)
	h.t.Cleanup(func() { standIns.SetRule(h.namespace, nil) })
}

// allPods is a rule that gives every pod one fate.
func allPods(fate node.Fate) node.Rule { return func(*corev1.Pod) node.Fate { return fate } }

// podsWhere is a rule that gives a fate to the pods that match, and leaves the rest to their images.
func podsWhere(fate node.Fate, match func(*corev1.Pod) bool) node.Rule {
	return func(pod *corev1.Pod) node.Fate {
		if match(pod) {
			return fate
		}
		return node.ByImage
	}
}

// holdJobs keeps the namespace's Jobs running until release is called.
func (h *harness) holdJobs() (release func()) {
	h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways }))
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

// loopbackAddress has a port that is free, and that port-forward reaches.
func (h *harness) loopbackAddress() string {
	h.t.Helper()
	address, err := port.Reserve()
	h.check(err)
	return address
}

// denyUpdates has an admission policy refuse the namespace's updates of a resource unless a CEL expression holds.
// It returns once the policy refuses the object's update after the change.
func (o *testObject) denyUpdates(resource, expression string, change func(*unstructured.Unstructured)) (lift func()) {
	h := o.h
	h.t.Helper()
	h.apply("admin", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: [%[2]s]}]
  validations: [{expression: %[3]q, message: forbidden by policy}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, h.name, resource, expression))
	refuses := func(want bool) func() error {
		return func() error {
			object := o.get()
			change(object)
			_, err := o.client().Update(h.ctx, object, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}, strings.Split(resource, "/")[1:]...)
			if refused := err != nil && strings.Contains(err.Error(), "forbidden by policy"); refused != want || !refused && err != nil {
				return fmt.Errorf("refused: %t (error: %w)", refused, err)
			}
			return nil
		}
	}
	h.eventually("the policy to take effect", refuses(true))
	return func() {
		h.object("ValidatingAdmissionPolicyBinding", h.name).delete()
		h.eventually("the policy to end", refuses(false))
	}
}
