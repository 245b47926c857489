//go:build realnode

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/lookups"
	"ballast.sh/ballast/test/internal/realnode"
)

// installCheckedCoreDNS installs the default chart, with no checks in the Addon, and starts a load.
func (h *harness) installCheckedCoreDNS() (*testAddon, *dnsLoad) {
	h.t.Helper()
	h.installOperatorPod("v1")
	a := h.install(nil, withName("coredns"), withBuiltin("coredns"))
	h.object("Deployment", "coredns").waitField(".spec.replicas", "1") // The autoscaler's count for one node.
	h.addonctlWait("coredns", "--strict").wantCode(0)
	return a, h.startDNSLoad(lookups.NewSockets)
}

func TestRealNodeStopsBadChangesAtTheirTrial(t *testing.T) {
	h := onRealNodeLong(t)
	a, load := h.installCheckedCoreDNS()
	corefile, containers := h.object("ConfigMap", "coredns").field(".data.Corefile"), h.containers(dnsPods)
	withCorefile := func(old, new string) addonEdit {
		return withValues(fmt.Sprintf("corefile: %q", strings.Replace(corefile, old, new, 1)))
	}
	for _, change := range []struct {
		what          string
		edit          addonEdit
		cause, output string
	}{
		{"the wrong domain", withValues("clusterDomain: cluster.locl"), "before, the answer was NOERROR", ""},
		{"a Corefile without ready", withCorefile("ready :8181", ""), "does not pass its probes", "CoreDNS-"},
		{"a Corefile that does not parse", withCorefile("errors", "erorrs"), "exit code 1", "Unknown directive 'erorrs'"},
		{"a wrong image", withValues("image: {tag: v0.0.0}"), "ImagePullBackOff", ""},
		{
			"RBAC without EndpointSlices", withSpec(`{values: {}, patches: [{target: {kind: ClusterRole, name: "system:coredns"}, patch: "[{op: remove, path: /rules/1}]"}]}`),
			"does not pass its probes", "Failed to watch",
		},
	} {
		began := time.Now()
		a.update(change.edit)
		h.addonctlWait("coredns").wantCode(1).wantOutput("TrialFailed")
		stalled := a.waitStalled("TrialFailed", change.cause)
		t.Logf("%s: wait exited 1 after %s: %s", change.what, time.Since(began).Round(time.Second), stalled.Message)
		if change.output != "" {
			h.trialOutput(stalled.Message).wantOutput(change.output)
		}
		load.wantNoFailures(change.what)
	}

	// Under this limit the sandbox or the container fails, so the trial is either blocked or failed.
	a.update(withValues("resources: {requests: {memory: 1Mi}, limits: {memory: 1Mi}}"), withSpec("timeout: 1m"), func(a *v1.Addon) { a.Spec.Patches = nil })
	h.addonctlWait("coredns").wantCode(1).wantOutput("Trial")
	a.waitStalled("", "nothing live was changed", "its pod")
	load.wantNoFailures("too low a memory limit")
	wantSame(h, "the DNS containers", h.containers(dnsPods), containers)

	a.update(withValues("hosts: [{ip: 192.0.2.7, hostnames: [db.corp.test]}]"), func(a *v1.Addon) { a.Spec.Timeout = nil })
	h.addonctlWait("coredns", "--strict").wantCode(0).wantOutput("Passed: the trial of Deployment")
	h.addonctl("check", "coredns").wantCode(0)
	load.wantNoFailures("a good change")
	a.waitTrialGone(0)

	// A new domain goes live once the checks of the old one are skipped, as the message says.
	// The kubelet still gives pods the old domain to search, so the cluster's own DNS check has to be skipped too.
	a.update(withValues("clusterDomain: corp.test"))
	_, skips, _ := strings.Cut(a.waitStalled("TrialFailed").Message, "If that is intended, put ")
	skips, _, _ = strings.Cut(skips, " in spec.checks")
	a.upgrade(withChecks(append(strings.Split(skips, " and "), "{name: cluster-dns, skip: true}")...))
	h.waitClusterDNSAnswers("kubernetes.default.svc.corp.test", controlplane.ServiceAddress)
}

func TestRealNodeRollsBackTheWrongDomainWithNoTrial(t *testing.T) {
	h := onRealNodeLong(t)
	a, load := h.installCheckedCoreDNS()
	a.update(withValues("clusterDomain: cluster.locl"), withSpec("trial: []"))
	a.waitStalled("RolledBack", "before, the answer was NOERROR")
	a.waitRolledBack()
	h.waitClusterDNSAnswers("kubernetes.default.svc.cluster.local", controlplane.ServiceAddress)
	load.take("the wrong domain with no trial, until it is rolled back")
}

func TestRealNodeFailsNoGoodUpgrade(t *testing.T) {
	h := onRealNodeLong(t)
	a, load := h.installCheckedCoreDNS()
	const upgrades = 20
	for i := range upgrades {
		if i == upgrades/2 {
			load.wantNoFailures("ten good upgrades")
			// With this request, the pod gets as much of the node's one processor as a DNS pod does.
			h.in(h.name).apply("admin", workload{
				image: realnode.Busybox, pod: "terminationGracePeriodSeconds: 0",
				container: `command: [/busybox, sh, -c, "while :; do :; done"], resources: {requests: {cpu: 100m}}`,
			}.yaml())
			h.in(h.name).object("Deployment", "web").waitField(".status.readyReplicas", "1")
		}
		a.update(withValues(fmt.Sprintf("hosts: [{ip: 192.0.2.%d, hostnames: [db.corp.test]}]", i+1)))
		h.addonctlWait("coredns", "--strict").wantCode(0)
	}
	load.wantNoFailures("ten more, with the node's processor busy")
	h.addonctl("history", "coredns", "--type="+string(store.CheckFailed)).wantOutput("No event matches")
}
