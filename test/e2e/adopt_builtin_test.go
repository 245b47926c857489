package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/tools"
)

// setValues merges JSON into spec.values, as a user's kubectl patch does.
func (a *testAddon) setValues(values string) {
	a.h.t.Helper()
	a.h.kubectl("patch", "ballast", a.name, "--type=merge", "-p", `{"spec": {"values": `+values+`}}`)
}

const dnsPods = "k8s-app=kube-dns"

// kubeadmCoreDNS creates what the real kubeadm would, at an address that the chart would not choose.
func (h *harness) kubeadmCoreDNS() {
	h.t.Helper()
	// Without a version kubeadm would ask the internet for one, and without an address it needs a default route.
	dir := h.writeFiles(map[string]string{"kubeadm.yaml": `
apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
networking: {serviceSubnet: 10.96.4.0/24}
kubernetesVersion: v` + tools.KubeVersion()})
	result := h.run(h.command("kubeadm", "init", "phase", "addon", "coredns", "--print-manifest", "--kubeconfig", h.Kubeconfig, "--config", dir+"/kubeadm.yaml"))
	h.create("kubeadm", result.wantCode(0).Stdout)
}

func TestAdoptsKubeadmsCoreDNSAndHandsItToHelm(t *testing.T) {
	h := exclusive(t).in("kube-system")
	h.startOperator()
	h.kubeadmCoreDNS()
	deployment, configMap := h.object("Deployment", "coredns"), h.object("ConfigMap", "coredns")
	corefile := configMap.field(".data.Corefile") + "corp.example:53 {\n    forward . 192.0.2.1 # <ours>\n}\n"
	configMap.patch("kubectl-edit", fmt.Sprintf("data: {Corefile: %q}", corefile))
	deployment.scale("kubectl", 3)
	before, watch := h.runningOf("coredns", dnsPods), deployment.watchReplicas()

	start := h.mark()
	h.addonctl("adopt", "coredns").wantCode(0).wantOutput("No pod would restart", "dns.disabled", "create PodDisruptionBudget")
	if sent := h.audited(start).By(h.name).Work(); len(sent) == 0 || len(sent.Verb("get", "list")) != len(sent) {
		t.Errorf("adopt should only read, and sent:\n%v", sent)
	}
	a, _ := h.adopt("coredns")
	a.waitReady()
	h.wantStillRunning(before, "coredns", dnsPods)
	configMap.wantField(".data.Corefile", corefile)
	h.object("Service", "kube-dns").wantField(".spec.clusterIP", "10.96.4.10")
	if h.object("Deployment", "kube-dns-autoscaler").exists() {
		t.Error("the adoption added an autoscaler")
	}

	a.setValues(fmt.Sprintf(`{"corefile": %q}`, corefile+"# edited\n"))
	a.waitRevision(2)
	rolled := h.runningOf("coredns", dnsPods)
	if slices.ContainsFunc(rolled.Pods, func(pod string) bool { return slices.Contains(before.Pods, pod) }) {
		t.Errorf("after a Corefile change the pods are %v, and they were %v", rolled.Pods, before.Pods)
	}

	h.handBuiltinToHelm(a)
	h.wantStillRunning(rolled, "coredns", dnsPods)
	watch.wantNoDips()
}

// handBuiltinToHelm has Helm take over a built-in chart, with its values and patches.
func (h *harness) handBuiltinToHelm(a *testAddon) {
	h.t.Helper()
	spec := func(path string) string {
		return h.kubectl("get", "ballast", a.name, "-o", "jsonpath={"+path+"}").Stdout
	}
	dir := h.writeFiles(map[string]string{
		"values.json": spec(".spec.values"), "values.yaml": spec(".spec.valuesYAML"),
		"kustomization.yaml": h.kubectl("get", "ballast", a.name, "-o", `jsonpath=resources: [all.yaml]{"\n"}patches: {.spec.patches}`).Stdout,
		"patch":              "#!/bin/sh\ncat >all.yaml && " + h.program("kubectl") + " kustomize .\n",
	})
	h.check(os.Chmod(dir+"/patch", 0o700))
	h.addonctl("catalog", a.name, "--version", spec(".status.chart.version"), "--save", dir+"/chart.tgz").wantCode(0)
	a.delete()
	a.waitGone()
	helm := h.command("helm", "upgrade", "--install", a.name, "chart.tgz", "--take-ownership", "--no-hooks", "--post-renderer", "./patch",
		"-f", "values.json", "-f", "values.yaml", "--set", "replicas="+h.object("Deployment", a.name).field(".spec.replicas"))
	helm.Dir = dir
	h.run(helm).wantCode(0).wantOutput("STATUS: deployed")
}

func TestRollbackToZeroRestoresWhatWasAdopted(t *testing.T) {
	h := exclusive(t).in("kube-system")
	h.startOperator()
	h.kubeadmCoreDNS()
	deployment, configMap := h.object("Deployment", "coredns"), h.object("ConfigMap", "coredns")
	before, corefile := h.runningOf("coredns", dnsPods), configMap.field(".data.Corefile")

	// With no values, the chart replaces the pod template and the Corefile, and adds its autoscaler.
	a := h.install(nil, withName("coredns"), withBuiltin("coredns"), withSpec("adopt: true"))
	if deployment.field(".spec.template") == before.Template || configMap.field(".data.Corefile") == corefile {
		t.Fatal("the chart's defaults changed nothing, so there is nothing to roll back")
	}
	deployment.scale(dnsautoscaler.Manager, 4)
	watch := deployment.watchReplicas()

	h.addonctl("rollback", a.name, "--to", "0").wantCode(0)
	a.waitRolledBack()
	deployment.wantField(".spec.template", before.Template)
	configMap.wantField(".data.Corefile", corefile)
	h.object("Service", "kube-dns").wantField(".spec.clusterIP", "10.96.4.10")
	h.object("Deployment", "kube-dns-autoscaler").waitGone()
	watch.wantNoDips()
}

// eksCoreDNS has the shape that EKS gives CoreDNS: a wider selector, no node selector, and a budget.
const eksCoreDNS = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, labels: &labels {k8s-app: kube-dns, eks.amazonaws.com/component: coredns}}
spec:
  replicas: 2
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: coredns
      dnsPolicy: Default
      containers:
      - name: coredns
        image: registry.example:5000/eks/coredns:v1.11.4-eksbuild.2
        args: [-conf, /etc/coredns/Corefile]
        ports: [{name: dns, containerPort: 53, protocol: UDP}, {name: dns-tcp, containerPort: 53}]
        readinessProbe: {httpGet: {path: /ready, port: 8181}}
        resources: {requests: {cpu: 100m}}
        volumeMounts: [{name: tmp, mountPath: /tmp}, {name: config-volume, mountPath: /etc/coredns}]
      volumes: [{name: tmp, emptyDir: {}}, {name: config-volume, configMap: {name: coredns}}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: coredns}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns}, data: {Corefile: ".:53 {\n  ready\n}\n", extra.hosts: "192.0.2.1 a"}}
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns}
spec: {clusterIP: 10.96.0.10, selector: {k8s-app: kube-dns}, ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: BUDGET}
spec: {minAvailable: 1, selector: {matchLabels: {eks.amazonaws.com/component: coredns}}}
`

func TestAdoptsAWiderSelectorAndNeverAddsASecondBudget(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		budget   string
		captured bool
	}{
		"by addonctl adopt, the budget has the chart's name": {"coredns", true},
		"with no values, the budget has another name":        {"dns-budget", false},
	} {
		t.Run(name, func(t *testing.T) {
			h := exclusive(t).in("kube-system")
			h.startOperator()
			h.apply("eks", strings.ReplaceAll(eksCoreDNS, "BUDGET", test.budget))
			deployment := h.object("Deployment", "coredns")
			before, identity := h.runningOf("coredns", dnsPods), deployment.field(".metadata.uid}{.spec.selector")
			start := h.mark()

			a := h.addon("coredns")
			if test.captured {
				_, result := h.adopt("coredns")
				result.wantOutput("--preserve")
				a.waitReady()
				h.wantStillRunning(before, "coredns", dnsPods)
				h.object("ConfigMap", "coredns").wantField(`.data.extra\.hosts`, "192.0.2.1 a")
			} else {
				h.install(nil, withName("coredns"), withBuiltin("coredns"), withSpec("adopt: true"))
			}
			a.setValues(`{"image": {"tag": "v1.12.0"}}`)
			a.waitRevision(2)
			if image := deployment.field(firstImage); !strings.HasSuffix(image, ":v1.12.0") {
				t.Errorf("the upgrade left the image at %s", image)
			}
			deployment.wantField(".metadata.uid}{.spec.selector", identity)

			for _, write := range h.requests(start).Writes().Resource("poddisruptionbudgets") {
				if write.Name != test.budget {
					t.Errorf("a second budget was written: %v", write)
				}
			}
			h.object("PodDisruptionBudget", test.budget).waitField(".status.disruptionsAllowed", "1")
			eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: h.podNames(dnsPods)[0]}}
			h.eventually("an eviction", func() error { return h.Clientset.PolicyV1().Evictions(h.namespace).Evict(h.ctx, eviction) })
		})
	}
}

func TestAdoptListsWhatABuiltinChartWouldPruneFromARelease(t *testing.T) {
	h := shared(t)
	h.helmInstall(chartOf(strings.NewReplacer("BUDGET", "budget", "clusterIP: 10.96.0.10, ", "").Replace(eksCoreDNS)))
	result := h.addonctl("adopt", h.name, "--chart", "coredns", "-n", h.namespace).wantCode(0)
	result.wantOutput("delete PodDisruptionBudget " + h.namespace + "/budget")
	if strings.Count(result.Stderr, "  delete ") != 1 {
		t.Errorf("only the budget has no place in the chart:\n%s", result.Stderr)
	}
}
