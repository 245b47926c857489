package e2e

import (
	"strings"
	"testing"
)

// otherDNS is cluster DNS under other names and labels than the built-in chart's. Its pods run as the default account.
const otherDNS = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns}
spec:
  selector: {matchLabels: {app: resolver}}
  template:
    metadata: {labels: {app: resolver, tier: serving}}
    spec:
      containers: [{name: coredns, image: "coredns:1.12.0", volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns}, data: {Corefile: ".:53 {\n  ready\n}\n"}}
---
{apiVersion: v1, kind: Service, metadata: {name: resolver}, spec: {selector: {app: resolver, tier: serving}, ports: [{port: 53, protocol: UDP}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: resolver}, rules: [{apiGroups: [""], resources: [services], verbs: [list]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: resolver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: resolver}
subjects: [{kind: ServiceAccount, name: default}]
`

func TestAdoptRefusesAReleaseThatTheBuiltinChartCannotCarryOver(t *testing.T) {
	h := shared(t)
	chart := h.helmInstall(chartOf(otherDNS))
	result := h.addonctl("adopt", h.name, "--chart", "coredns", "-n", h.namespace).wantCode(1)
	result.wantOutput("Service "+h.namespace+"/resolver", "RoleBinding "+h.namespace+"/resolver", "Service "+h.namespace+"/kube-dns", "--repository")
	wantSame(h, "what is piped to kubectl", result.Stdout, "")

	before, address := h.runningOf("coredns", "app=resolver"), h.object("Service", "resolver").field(".spec.clusterIP")
	a, _ := h.adopt(h.name, "--repository", chart.Repository)
	a.waitReady()
	h.wantStillRunning(before, "coredns", "app=resolver")
	h.object("Service", "resolver").wantField(".spec.clusterIP", address)
}

func TestAdoptRefusesPodsThatTheChartsServiceWouldNotSelect(t *testing.T) {
	h := shared(t)
	h.kubectlApply(otherDNS)
	h.addonctl("adopt", "coredns", "-n", h.namespace).wantCode(1).wantOutput("Service " + h.namespace + "/kube-dns")
}

func TestAnAdoptionWrittenByHandDoesNotCutOffDNS(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(*harness){
		"by pruning its Service":  func(h *harness) { h.helmInstall(chartOf(otherDNS)) },
		"by relabelling its pods": func(h *harness) { h.kubectlApply(otherDNS) },
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			install(h)
			start := h.mark()
			a := h.createAddon(nil, withBuiltin("coredns"), withSpec("adopt: true"), withValues("clusterIP: 10.96.0.253"))
			a.waitStalled("Refused", "Service "+h.namespace+"/resolver")
			h.wantEmpty("the operator's writes", h.objectWrites(start))
		})
	}
}

func TestDNSIsNotReplacedWithAServiceThatHasNoPods(t *testing.T) {
	h := shared(t)
	h.helmInstall(chartOf(strings.ReplaceAll(otherDNS, "app: resolver", "k8s-app: resolver")))
	a := h.createAddon(nil, withBuiltin("coredns"), withValues("clusterIP: 10.96.0.253"),
		withSpec("{adopt: true, replaces: [{kind: Service, name: resolver, namespace: "+h.namespace+"}]}"))
	a.waitStalled("Refused", "Service "+h.namespace+"/kube-dns would select no pod")
}

func TestAnAdoptionPrunesAServiceThatItReplaces(t *testing.T) {
	h := shared(t)
	h.helmInstall(chartOf(workload{}.yaml(), serviceYAML("old", "")))
	a := h.createAddon(chartOf(workload{}.yaml(), serviceYAML("new", "")), withSpec("adopt: true"))
	a.waitStalled("Refused", "Service "+h.namespace+"/old", "spec.replaces")
	a.update(withSpec("replaces: [{kind: Service, name: old, namespace: " + h.namespace + "}]"))
	a.waitReady()
	h.object("Service", "old").waitGone()
}

func TestAdoptPromisesNoRestartOnlyWhenThatIsTrue(t *testing.T) {
	t.Parallel()
	const generated = `env: [{name: SEED, value: "{{ randAlphaNum 12 }}"}]`
	edit := func(pod string) func(*harness) {
		return func(h *harness) {
			h.object("Deployment", "web").patch("kubectl-edit", "spec: {template: {spec: "+pod+"}}")
		}
	}
	for name, test := range map[string]struct {
		chart  workload
		change func(*harness)
	}{
		"an edit of a default":             {workload{pod: "terminationGracePeriodSeconds: 30"}, edit("{terminationGracePeriodSeconds: 60}")},
		"a false that was removed":         {workload{pod: "automountServiceAccountToken: false"}, edit("{automountServiceAccountToken: null}")},
		"an edit beside a generated value": {workload{container: generated}, edit("{containers: [{name: web, image: 'web:2'}]}")},
		"a field that kubectl applied": {workload{}, func(h *harness) {
			h.kubectlApply("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {hostname: mine}}}}", "--server-side")
		}},
		"Helm's revision after its rollback": {workload{podMetadata: `annotations: {revision: "{{ .Release.Revision }}"}`}, func(h *harness) {
			h.helm("rollback", h.name, "1")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			chart := h.helmInstall(chartOf(test.chart.yaml()))
			test.change(h)
			deployment := h.object("Deployment", "web")
			before := deployment.field(".spec.template")
			a, result := h.adopt(h.name, "--repository", chart.Repository)
			a.waitReady()
			if deployment.field(".spec.template") == before {
				t.Fatal("the adoption restarted nothing, so this case shows nothing")
			}
			result.wantOutput("restarts its pods")
		})
	}
	t.Run("a chart that cannot be fetched", func(t *testing.T) {
		h := shared(t)
		chart := h.helmInstall(chartOf(workload{}.yaml()))
		result := h.addonctl("adopt", h.name, "--repository", chart.Repository+"/missing").wantCode(0)
		if strings.Contains(result.Stderr, "No pod would restart") || strings.Contains(result.Stderr, "changes nothing") {
			t.Errorf("adopt made a promise about a chart that it has not seen:\n%s", result.Stderr)
		}
	})
}
