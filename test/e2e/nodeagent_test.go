package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/node"
)

// deadWebhook guards every new pod, and has nothing behind it.
const deadWebhook = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Name }}}
webhooks:
- name: pods.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {service: {namespace: {{ .Release.Namespace }}, name: nothing}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
`

// dnsChart has the pods that node.BreaksDNS takes down.
var dnsChart = chartOf(strings.ReplaceAll(workload{name: "dns", spec: "replicas: 2"}.yaml(), "app: dns", "k8s-app: kube-dns"))

func TestAnUpgradeThatHarmsTheClusterIsStoppedOrUndone(t *testing.T) {
	h := exclusive(t)
	h.useScheduler()
	c := startAgentCluster(h, 20, withProbes)
	c.install(dnsChart, withName("dns"))
	c.install(agentChart(), withName("agent"))

	for _, bad := range []struct{ harm, check string }{
		{node.BreaksNode, "cluster-nodes"},
		{node.BreaksPods, "cluster-pods"},
		{node.BreaksNetwork, "cluster-network"},
		{node.BreaksServices, "cluster-network"},
	} {
		c.step("an agent that "+bad.harm, func(c *agentCluster) {
			agent := c.addon("agent")
			revision := agent.get().Status.Revision + 1
			agent.update(agentValues(bad.harm))
			c.wantFailure("agent", revision, func() []string { return append(c.pods.reached(bad.harm), bad.check) })
			c.hurry(agent.waitRolledBack)
			c.waitRuns("agent", "first")
			c.waitWell()
			wantSame(c.harness, "how many nodes it reached", len(c.pods.reached(bad.harm)), 1)
		})
	}

	c.step("a webhook with nothing behind it", func(c *agentCluster) {
		policy := c.install(chartOf(chartSetting), withName("policy"))
		policy.setChart(chartOf(chartSetting, deadWebhook))
		c.wantFailure("policy", 2, func() []string { return []string{"cluster-admission", "pods.example.com"} })
		c.hurry(policy.waitRolledBack)
		c.eventually("a pod to be admitted", func() error {
			return c.Apply(c.ctx, "user", c.namespace, "---\n{apiVersion: v1, kind: Pod, metadata: {name: later}, spec: {containers: [{name: web, image: web}]}}")
		})
	})

	c.step("a Deployment that takes DNS down", func(c *agentCluster) {
		controller := c.install(criticalChart(), withName("controller"))
		controller.update(agentValues(node.BreaksDNS))
		c.wantFailure("controller", 2, func() []string { return []string{"cluster-dns"} })
		c.hurry(controller.waitRolledBack)
		c.waitWell()
		c.hurry(func() { c.addonctlWait("dns").wantCode(0) })
	})
}

func TestAGoodAgentGoesToOneNodeFirst(t *testing.T) {
	h := exclusive(t)
	h.useScheduler()
	c := startAgentCluster(h, 4, withProbes)
	c.setBystanders(20)
	c.install(agentChart(), withName("agent"))

	old := "first"
	for _, good := range []struct{ version, rolling string }{
		{"in-place", "maxUnavailable: 1"},
		{"surging", "maxUnavailable: 0, maxSurge: 1"},
	} {
		c.step(good.version, func(c *agentCluster) {
			strategy := fmt.Sprintf("rolling: %q", good.rolling)
			c.addon("agent").update(agentValues(old, strategy))
			c.wantUpgraded("agent")
			began := c.mark()
			c.addon("agent").update(agentValues(good.version, strategy))

			canary := c.waitCanary(good.version)
			c.addon("agent").waitFor("the phase Canary", func(addon *v1.Addon) bool { return addon.Status.Phase == "Canary" })
			c.object("ConfigMap", canary.Spec.Volumes[0].ConfigMap.Name).wantField(".data.version", good.version)
			c.object("ConfigMap", "agent").wantField(".data.version", old)
			c.object("DaemonSet", "agent").waitField(firstImage, "agent:"+old)
			c.addon("agent").waitCondition(v1.ConditionReconciling, "", "canary node "+canary.Spec.NodeName)
			joined := "node-new-" + good.version
			c.check(c.nodes.Join(c.ctx, joined))
			c.eventually("a node that joined to get the old agent", func() error {
				if reached := c.pods.reached(old); !slices.Contains(reached, joined) {
					return fmt.Errorf("it has reached %v", reached)
				}
				return nil
			})
			c.pass(10 * time.Second)
			wantSame(c.harness, "the nodes with the new agent", c.pods.reached(good.version), []string{canary.Spec.NodeName})
			c.addonctl("status", "agent").wantOutput("canary node " + canary.Spec.NodeName)

			c.wantUpgraded("agent")
			c.addonctlWait("agent").wantCode(0)
			c.waitRuns("agent", good.version)
			c.addonctl("status", "agent").wantOutput("Passed: the canary of DaemonSet", "on node "+canary.Spec.NodeName, "Passed: 7 checks of the cluster")
			c.addonctl("history", "agent").wantOutput("CanaryStarted", canary.Spec.NodeName, "CanaryPassed")
			c.wantEmpty("reads of other pods", c.audited(began).By(c.operator.User.Name).Resource("pods").Where(readsPodsBeyond(canary.Spec.NodeName)))
			old = good.version
		})
	}

	c.step("idle costs nothing", func(c *agentCluster) {
		quiet := c.settle()
		c.check(c.nodes.RenewLeases(c.ctx))
		c.wantNoRequests(quiet)
		c.wantEmpty("requests for Leases", c.audited(quiet).By(c.operator.User.Name).Resource("leases"))
	})

	c.step("a revision that is not critical does not look at the cluster", func(c *agentCluster) {
		web := c.install(namedChart(), withName("web"))
		began := c.settle()
		web.upgrade(withValues("{image: 'web:2', colour: green}"))
		c.settle()
		c.wantEmpty("requests that are not about the addon", c.audited(began).By(c.operator.User.Name).Where(func(r audit.Request) bool {
			return r.Resource != "events" && r.Resource != "addonhistories" && !strings.Contains(r.URI+r.Name, "web")
		}))
	})
}

// readsPodsBeyond picks the lists and watches of pods that are neither the agent's, nor probes, nor those of one node.
func readsPodsBeyond(name string) func(audit.Request) bool {
	return func(r audit.Request) bool {
		uri, _ := url.Parse(r.URI) // The audit log has parsed it already.
		switch {
		case r.Verb != "list" && r.Verb != "watch", r.Namespace == ballast.Namespace:
			return false
		case strings.Contains(uri.Query().Get("labelSelector"), "agent"):
			return false
		}
		return !strings.Contains(uri.Query().Get("fieldSelector"), "spec.nodeName="+name)
	}
}

func TestDiffAndLintKnowWhatCanHarmANode(t *testing.T) {
	c := startAgentCluster(exclusive(t), 2)
	chart := c.publish("agent", agentChart().With(chartFiles{"templates/note.yaml": chartConfigMap("note", "note: '{{ .Values.note }}'")}))
	c.install(nil, withName("agent"), withChart(chart))
	c.diff(c.addonYAML("agent", chart, withValues("{note: new}"))).wantCode(1).wantNoOutput(c.harness, "critical", "canary", "soak")
	c.diff(c.addonYAML("agent", chart, agentValues("second"))).wantCode(1).
		wantOutput("as critical, since it changes DaemonSet", "no other critical upgrade", "cluster-pods", "on one node first (canary)", "20s (soak)")

	for why, web := range map[string]workload{
		"the host's network":  {pod: "hostNetwork: true"},
		"write to a hostPath": {container: "volumeMounts: [{name: host, mountPath: /host}]", pod: "volumes: [{name: host, hostPath: {path: /run}}]"},
	} {
		tried := c.addonYAML("web", c.publish("web", chartOf(web.yaml())), withSpec("trial: [{kind: Deployment, name: web}]"))
		c.pipe(tried, c.command("addonctl", "lint", "-f", "-")).wantCode(1).wantOutput("cannot have a trial", why)
		c.diff(tried).wantOutput("cannot have a trial", why)
	}
}

func TestWithNoProbePodTheOtherChecksGoOn(t *testing.T) {
	c := startAgentCluster(exclusive(t), 3)
	agent := c.install(agentChart(), withName("agent"))

	agent.update(agentValues("second"))
	c.wantUpgraded("agent")
	c.addonctlWait("agent").wantCode(0)
	c.addonctl("status", "agent").wantOutput("Skipped: check cluster-dns, check cluster-network", "--probe-image")

	c.install(dnsChart, withName("dns"))
	controller := c.install(criticalChart(), withName("controller"))
	controller.update(agentValues(node.BreaksDNS))
	c.wantFailure("controller", 2, func() []string { return []string{"cluster-addons", "dns"} })
	c.hurry(controller.waitRolledBack)
	c.waitWell()
}
