//go:build realnode

package e2e

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"ballast.sh/ballast/test/internal/lookups"
	"ballast.sh/ballast/test/internal/realnode"
)

const (
	// clientNode has the operator, and the Service rules that the load's lookups go through.
	clientNode = "node-1"
	// canaryNode is the one that Ballast should choose, since it avoids its own.
	canaryNode = "node-2"
)

// installNetwork takes two bare nodes to a working cluster, with Ballast and three Addons. Each node gets a pod of each.
func (h *harness) installNetwork() {
	h.t.Helper()
	apiServer, err := url.Parse(h.Config.Host)
	h.check(err)
	// With no kube-proxy, the Service kubernetes leads nowhere. The pod is scheduled before there is a second node.
	h.installOperatorPod("v1", "--set=apiServer.host="+apiServer.Hostname(), "--set=apiServer.port="+apiServer.Port(), "--wait=false")
	h.setNodes(2)
	h.installOperatorPod("v1")
	h.createAddon(cniChart(), withName("cni"))
	h.createAddon(kubeProxyChart(h.Config.Host), withName("kube-proxy"))
	h.addon("cni").waitReady()
	h.addon("kube-proxy").waitReady()
	h.install(plainCoreDNSChart(), withName("coredns"))
}

// The cases share their nodes, because booting those and installing the network takes minutes.
func TestRealNodesKeepTheirNetworkThroughUpgrades(t *testing.T) {
	skipIfShort(t)
	h := onRealNodeOf(t, realnode.Bare)
	h.installNetwork()
	load := h.startDNSLoad(lookups.NewSockets)
	run := func(name string, test func(*harness, *dnsLoad)) {
		t.Run(name, func(t *testing.T) {
			load.load.Take() // What an earlier case lost does not count against this one.
			test(h.with(t), &dnsLoad{h: h.with(t), load: load.load})
		})
	}

	for _, bad := range []struct{ name, addon, values string }{
		{"kube-proxy programs no rules", "kube-proxy", "serverName: wrong.test"},
		{"kube-proxy also removes the old rules", "kube-proxy", "{serverName: wrong.test, flush: true}"},
		{"new pods get no route", "cni", "defaultRoute: false"},
		{"new pods get no sandbox", "cni", "plugin: brigde"},
	} {
		run(bad.name, func(h *harness, load *dnsLoad) { h.addon(bad.addon).wantStoppedAtTheCanaryNode(bad.values, load) })
	}
	run("CoreDNS gets a wrong zone", wantAWrongZoneStoppedAtItsTrial)
	run("ten good upgrades of kube-proxy", wantGoodKubeProxyUpgradesToPass)
}

// wantStoppedAtTheCanaryNode allows five minutes, which is both the tests' patience and the default spec.timeout.
func (a *testAddon) wantStoppedAtTheCanaryNode(values string, load *dnsLoad) {
	h := a.h
	h.t.Helper()
	pods := "app=" + a.name
	spared, dns := h.containersOn(clientNode, pods), h.containers(dnsPods)

	began := time.Now()
	a.update(withValues(values))
	h.addonctlWait(a.name).wantCode(1)
	stalled := a.waitStalled("", "the canary of DaemonSet", "the probe pod on node "+canaryNode)
	h.t.Logf("wait exited 1 after %s: %s: %s", time.Since(began).Round(time.Second), stalled.Reason, stalled.Message)
	a.waitRolledBack()
	h.t.Logf("rolled back after %s", time.Since(began).Round(time.Second))

	h.addonctl("history", a.name, "--type=CheckFailed", "--limit=1").wantCode(0).wantOutput("cluster-", canaryNode)
	h.wantANewPodToResolveOn(canaryNode)
	h.object("DaemonSet", a.name).wantField(".spec.updateStrategy.type", "RollingUpdate")
	wantSame(h, "the agent on the client's node", h.containersOn(clientNode, pods), spared)
	wantSame(h, "the DNS containers", h.containers(dnsPods), dns)
	load.wantNoFailures("the upgrade and its rollback")
}

// wantANewPodToResolveOn does not take Ballast's word that a node works. A new pod there asks a new Service, which no old rule can serve.
func (h *harness) wantANewPodToResolveOn(node string) {
	h.t.Helper()
	name := uniqueName(h.t)
	h.apply("admin", fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s},
  spec: {selector: {k8s-app: kube-dns}, ports: [{port: 53, protocol: UDP}]}}`, name))
	h.apply("admin", fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: %s, restartPolicy: Never, containers: [
  {name: ask, image: %s, command: [/busybox, sh, -c, "until /busybox nslookup -type=a kubernetes.default.svc.cluster.local %s; do /busybox sleep 1; done"]}]}}`,
		name, node, realnode.Busybox, h.object("Service", name).field(".spec.clusterIP")))
	h.object("Pod", name).waitField(".status.phase", "Succeeded")
	h.object("Pod", name).delete()
	h.object("Service", name).delete()
}

func wantAWrongZoneStoppedAtItsTrial(h *harness, load *dnsLoad) {
	a := h.addon("coredns")
	corefile, containers := h.object("ConfigMap", "coredns").field(".data.Corefile"), h.containers(dnsPods)

	began := time.Now()
	a.update(withValues("zone: cluster.locl"))
	h.addonctlWait(a.name).wantCode(1).wantOutput("TrialFailed")
	stalled := a.waitStalled("TrialFailed", "NXDOMAIN")
	h.t.Logf("wait exited 1 after %s: %s", time.Since(began).Round(time.Second), stalled.Message)

	a.waitTrialGone(1)
	h.object("ConfigMap", "coredns").wantField(".data.Corefile", corefile)
	wantSame(h, "the DNS containers", h.containers(dnsPods), containers)
	load.wantNoFailures("the trial")
}

// Every second upgrade changes the ConfigMap too, which makes a running kube-proxy exit.
func wantGoodKubeProxyUpgradesToPass(h *harness, load *dnsLoad) {
	a := h.addon("kube-proxy")
	const upgrades = 10
	for i := 1; i <= upgrades; i++ {
		began := time.Now()
		a.update(withValues(fmt.Sprintf("{build: %d, resyncMinutes: %d}", 1+i, 15+i/2)), withSpec("{canary: {duration: 5s}, soak: 5s}"))
		h.addonctlWait(a.name, "--strict").wantCode(0)
		h.t.Logf("upgrade %d took %s", i, time.Since(began).Round(time.Second))
	}
	load.wantNoFailures("ten good upgrades")
	h.wantANewPodToResolveOn(canaryNode)
	h.wantANewPodToResolveOn(clientNode)

	passed := h.addonctl("history", a.name, "--type=CanaryPassed", "-o", "json").wantCode(0).events()
	wantSame(h, "the canaries that passed", len(passed), upgrades)
}
