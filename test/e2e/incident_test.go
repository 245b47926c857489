package e2e

import (
	"strings"
	"testing"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/dnsautoscaler"
)

func TestIncidentDoesNotHappen(t *testing.T) {
	h := exclusive(t)
	playIncident(h, h.startOperator())
}

// playIncident does to CoreDNS all that made the old operator scale it down, under a running operator.
func playIncident(h *harness, operator *testOperator) {
	h = h.in("kube-system")
	h.setNodes(6)
	coredns := h.object("Deployment", "coredns")
	watch := coredns.watchReplicas()
	a := h.install(nil, withName("coredns"), withBuiltin("coredns"), withValues("replicas: 1"))
	autoscaler := h.dnsAutoscaler("kube-dns-autoscaler")
	follow := func(nodes int, want string) {
		h.setNodes(nodes)
		h.eventually("the autoscaler to set "+want+" replicas", func() error {
			if err := autoscaler.Poll(); err != nil {
				return err
			}
			return coredns.hasField(".spec.replicas", want)
		})
	}
	follow(6, "2")

	a.upgrade(withValues("{replicas: 1, image: {tag: v1.13.2}}"))
	coredns.wantField(firstImage, "registry.k8s.io/coredns/coredns:v1.13.2")
	follow(9, "3")

	template := coredns.field(".spec.template")
	a.upgrade(withValues("{replicas: 1, image: {tag: v1.13.2}, extraConfig: 'example.test:53 {}'}"))
	if coredns.field(".spec.template") == template || !strings.Contains(h.object("ConfigMap", "coredns").field(".data.Corefile"), "example.test") {
		h.fail("the Corefile upgrade did not roll the pods")
	}

	h.kubectl("set", "image", "deployment/coredns", "coredns=elsewhere:1")
	coredns.waitField(firstImage, "registry.k8s.io/coredns/coredns:v1.13.2")
	a.waitEvents(store.Repaired, 1)
	a.waitReady()

	mark := h.settle()
	operator.restart()
	h.wantNoObjectWrites(mark)
	coredns.wantField(".spec.replicas", "3")
	follow(4, "2")

	watch.wantNoDips(dnsautoscaler.Manager)
	wantSame(h, "the count's moves", len(watch.moves()), 3)
	wantSame(h, "who has the count", a.waitYieldedFor(".spec.replicas", "ProportionalAutoscaler"), "Deployment kube-system/kube-dns-autoscaler")
	wantSame(h, "who history says scaled it", a.waitChange(store.Scaled, ".spec.replicas").Manager, dnsautoscaler.Manager)
	h.addonctl("status", "coredns").wantOutput(".spec.replicas", "kube-dns-autoscaler")
}
