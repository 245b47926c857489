package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/node"
)

// The controllers of these load balancers take every pod from a Service's EndpointSlices, whether or not its readiness gates are open.
func TestATrialPodIsNoEndpointOfALoadBalancer(t *testing.T) {
	t.Parallel()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: front, %s}, spec: {selector: {app: web}, ports: [{port: 80}], %s}}"
	plain := fmt.Sprintf(service, "", "")
	for name, manifests := range map[string][]string{
		"a LoadBalancer Service":   {fmt.Sprintf(service, "", "type: LoadBalancer")},
		"a network endpoint group": {fmt.Sprintf(service, `annotations: {cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'}`, "")},
		"an Ingress": {plain, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: front},
  spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: front, port: {number: 80}}}}]}}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			a := h.install(h.startBackends().checkedChart(""), withChecks(pageCheck), withTrial)
			for _, manifest := range manifests {
				h.apply("admin", manifest)
			}
			a.wantTrialPodOutside("front")
		})
	}
}

func TestATrialPodIsNoEndpointOfATargetGroup(t *testing.T) {
	h := exclusive(t)
	h.apply("admin", crdYAML("elbv2.k8s.aws", "TargetGroupBinding", "v1beta1"))
	h.kubectl("wait", "--for=condition=Established", "crd/targetgroupbindings.elbv2.k8s.aws")
	h.startOperator()
	a := h.install(h.startBackends().checkedChart(""), withChecks(pageCheck), withTrial)
	h.pipe("{apiVersion: elbv2.k8s.aws/v1beta1, kind: TargetGroupBinding, metadata: {name: front}, spec: {targetType: ip, serviceRef: {name: web}}}",
		h.command("kubectl", "apply", "-n", h.namespace, "-f", "-")).wantCode(0)
	a.wantTrialPodOutside("web")
}

// wantTrialPodOutside starts an upgrade whose trial pod must not be selected by a Service, and must be checked all the same.
func (a *testAddon) wantTrialPodOutside(service string) {
	h := a.h
	h.t.Helper()
	h.rulePods(podsWhere(node.Hold, isTrialPod))
	a.update(withValues("ip: " + wrongIP))
	pod := a.waitTrialPod()
	selected := h.podNames("app=" + h.object("Service", service).field(".spec.selector.app"))
	if len(selected) != 1 || strings.Contains(selected[0], "-trial-") {
		h.fail("with the trial pod %s, Service %s selects %v", pod.name, service, selected)
	}
	h.rulePods(nil)
	a.waitStalled("TrialFailed", "answered 500")
}
