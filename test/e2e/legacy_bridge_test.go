package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestLegacyAddonsInstallUpgradeAndUninstall(t *testing.T) {
	h := exclusive(t).in("kube-system")
	h.startOperator()
	h.addonctl("migrate").wantCode(1).wantOutput("no CRD addons.agent.pf9.io")
	h.installLegacyCRD()

	dns, deployment := h.createLegacy("coredns", "1.8.6", "dnsDomain", "a.local", "dnsDomain", "", "colour", "blue"), h.object("Deployment", "coredns")
	scaler := h.createLegacy("dns-autoscaler", "1.8.4", "MaxReplicas", "7")
	dns.waitHealthy("ignored: param colour")
	scaler.waitHealthy()
	if linear := h.object("ConfigMap", "dns-autoscaler").field(".data.linear"); !strings.Contains(linear, `"max":7`) {
		t.Errorf("the autoscaler has %s", linear)
	}

	addon := h.addon("coredns")
	addon.update(withAnnotation(v1.RetryAnnotation, "mine"), withSpec("onFailure: Hold"))
	block := "corp.example:53 {\n  whoami # a: {b}\n}\n---\nkind: Secret {{ .Values }}"
	dns.setParams("base64EncAdditionalDnsConfig", base64Of(block), "dnsMemoryLimit", "256Mi")
	dns.patch("kubectl", "spec: {version: 1.11.3, tolerations: [{key: infra, operator: Exists}]}")
	dns.waitHealthy()
	deployment.wantField(firstContainer+"['image', 'resources.limits.memory']", "registry.k8s.io/coredns/coredns:v1.11.3 256Mi")
	deployment.wantField(".spec.template.spec.tolerations[-1:].key", "infra")
	if corefile := h.object("ConfigMap", "coredns").field(".data.Corefile"); len(missingFrom(corefile, []string{block, "kubernetes cluster.local"})) > 0 {
		t.Errorf("the Corefile is:\n%s", corefile)
	}
	if got := addon.get(); got.Annotations[v1.RetryAnnotation] != "mine" || got.Spec.OnFailure != v1.FailureHold {
		t.Errorf("the bridge undid an edit: %v, %s", got.Annotations, got.Spec.OnFailure)
	}

	mark := h.settle()
	dns.setParams("dnsDomain", "a: b\n{")
	dns.waitPhase("InstallAddonError", "param dnsDomain")
	dns.setParams("MinReplicas", "9")
	dns.waitPhase("InstallAddonError", "param MinReplicas", "param MaxReplicas")
	h.wantEmpty("writes for bad params", h.objectWrites(mark).In("kube-system"))
	dns.setParams()
	dns.waitHealthy()

	deployment.scale("cluster-proportional-autoscaler", 5)
	replicas := deployment.watchReplicas()
	scaler.delete()
	scaler.waitGone()
	h.object("Deployment", "kube-dns-autoscaler").waitGone()
	dns.patch("kubectl", "spec: {version: 1.12.0}")
	dns.waitHealthy()
	replicas.wantNoDips()

	dns.delete()
	dns.waitGone()
	if deployment.exists() || h.object("Service", "kube-dns").exists() {
		t.Error("the legacy Addon has gone before its objects")
	}
	addon.waitGone()
	h.addonctl("history", addon.name, "--type", "Bridged", "--limit", "0").wantOutput("Passed on legacy Addon", "image.tag", "was deleted")
}

func TestConfigMapGivesALegacyTypeAChart(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	h.installLegacyCRD()
	h.create("manager", "{apiVersion: v1, kind: ConfigMap, metadata: {name: pools}, data: {ranges: old}}")
	lb, other, pools := h.createLegacy("metallb", "1.0.0", "MetallbIpRange", "10.0.0.0/24, 10.0.1.0/24"), h.createLegacy("kubevirt", "1").installed(), h.object("ConfigMap", "pools")
	lb.waitPhase("InstallAddonError", "has no chart")
	pools.wantField(".data.ranges", "old")
	other.delete()
	other.waitGone()

	chart := h.publish("lb", chartFiles{"templates/pools.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: pools}, data: {ranges: {{ join " " .Values.ranges | quote }} }}`})
	setType := func(onFailure string) {
		h.in(ballast.Namespace).apply("kubectl", fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: ballast-legacy-types}
data:
  metallb: |
    spec: {namespace: %s, chart: {name: lb, repository: %q}, onFailure: %s}
    params: {MetallbIpRange: {path: ranges, kind: list}}`, h.namespace, chart.Repository, onFailure))
	}
	setType("Panic")
	lb.waitPhase("InstallAddonError", "spec.onFailure")
	setType("Hold")
	lb.waitHealthy()
	pools.wantField(".data.ranges", "10.0.0.0/24 10.0.1.0/24")

	// Without a migration's record, an undo still lets go; with --keep-objects it needs no operator.
	h.operator.stop()
	h.addonctl("migrate", "--undo").wantCode(1).wantOutput("install the old operator again")
	h.installOldOperator()
	h.addonctl("migrate", "--undo", "--keep-objects").wantCode(0)
	h.addon("metallb").waitGone()
	pools.wantField(".metadata.labels", "")
}

func TestDeletingTheLegacyCRDOrNamespaceUninstallsNothing(t *testing.T) {
	h := exclusive(t).in("kube-system")
	operator, proxy := h.newProxiedOperator()
	operator.start()
	h.installLegacyCRD()
	h.installOldObjects("azure")
	h.in(legacyNamespace).create("kubectl", `{apiVersion: v1, kind: Secret, metadata: {name: addon-config}, stringData: {
  dnsIP: 10.96.0.53, clientID: a-1, clientSecret: `+base64Of("hunter2")+`, resourceGroup: a-2, subscriptionID: a-3, tenantID: a-4}}`)
	h.in("default").create("kubectl", `{apiVersion: v1, kind: ConfigMap, metadata: {name: pmk}, data: {upgrading: "true"}}`)
	create := func() (dns, azure legacyAddon) {
		return h.createLegacy("coredns", "1.8.6"), h.createLegacy("cluster-auto-scaler-azure", "1.28.2", "minNumWorkers", "1", "maxNumWorkers", "9")
	}
	dns, azure := create()
	dns.waitHealthy()
	azure.waitPhase("Installing", "default/pmk")
	h.in("default").object("ConfigMap", "pmk").patch("kubectl", `data: {upgrading: "false"}`)
	azure.waitHealthy()
	if pod := h.object("Deployment", "cluster-autoscaler").field(".spec.template.spec"); len(missingFrom(pod, []string{"--nodes=1:9:workers", "cluster-autoscaler-cloud"})) > 0 {
		t.Errorf("the cluster autoscaler runs as %s", pod)
	}
	mark := h.settle()

	// While the bridge cannot tell why they are being deleted, it must do nothing.
	var refused atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/addons.agent.pf9.io") && refused.Add(1) <= 3 {
			http.NotFound(w, r)
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	crd := h.object("CustomResourceDefinition", "addons.agent.pf9.io")
	crd.delete()
	crd.waitGone()
	if refused.Load() <= 3 {
		t.Errorf("the CRD went after %d reads of it, none of them answered", refused.Load())
	}
	h.wantNoRequests(h.settle())

	h.installLegacyCRD()
	dns, azure = create()
	dns.waitHealthy()
	azure.waitHealthy()
	namespace := h.object("Namespace", legacyNamespace)
	namespace.delete()
	namespace.waitGone()

	h.operator.restart()
	h.wantNone("writes to the addons", func() audit.Requests { return h.objectWrites(mark).In("kube-system") })
	for _, name := range []string{"coredns", "cluster-autoscaler"} {
		spec, _ := json.Marshal(h.addon(name).upgrade(withSpec("timeout: 6m")))
		if strings.Contains(string(spec)+h.operator.output(), "hunter2") {
			t.Errorf("the secret is in the operator's output, or in %s", spec)
		}
	}
	h.object("Service", "kube-dns").wantField(".spec.clusterIP", "10.96.0.53")
	h.object("Secret", "cluster-autoscaler-cloud").wantField(".data.ARM_CLIENT_SECRET", base64Of("hunter2"))
}
