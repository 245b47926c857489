package e2e

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
)

// installOperator runs addonctl install, and prepares the process that stands in for the pod's container.
// It becomes h.operator.
func (h *harness) installOperator() *testOperator {
	h.t.Helper()
	o := h.newOperator(ballast.Options{})
	args := []string{"--image", ballastImage, "--set=metrics.address=127.0.0.1"}
	for name, address := range map[string]string{"history": o.HistoryAddr, "metrics": o.MetricsAddr, "health": o.HealthAddr} {
		_, port, err := net.SplitHostPort(address)
		h.check(err)
		args = append(args, "--set=ports."+name+"="+port)
	}
	h.in(ballast.Namespace).installBallast(args...).wantCode(0)
	o.becomePod()
	return o
}

// becomePod gives the process the ServiceAccount, arguments and name of the installed pod. Only the data folder differs.
func (o *testOperator) becomePod() {
	h := o.h.in(ballast.Namespace)
	h.t.Helper()
	var deployment appsv1.Deployment
	h.object("Deployment", "ballast").into(&deployment)
	pod := deployment.Spec.Template.Spec
	pods := h.list("Pod", "app.kubernetes.io/name=ballast")
	if len(pods) != 1 {
		h.fail("the operator has %d pods", len(pods))
	}
	o.User, o.Args, o.Env = h.serviceAccount(pod.ServiceAccountName), pod.Containers[0].Args, []string{"POD_NAME=" + pods[0].GetName()}
	// The harness gives these flags again, which must not hide a wrong one of the chart's.
	for _, flag := range []string{"--history-addr=" + o.HistoryAddr, "--metrics-addr=" + o.MetricsAddr, "--health-addr=" + o.HealthAddr} {
		if !slices.Contains(o.Args, flag) {
			h.fail("the chart's arguments %q lack %s", o.Args, flag)
		}
	}
}

// uninstallOperator does the kubelet's part too: it stops the process.
func (h *harness) uninstallOperator() commandResult {
	h.t.Helper()
	h.operator.stop()
	return h.addonctl("uninstall").wantCode(0)
}

func (h *harness) podIdentities() []string {
	h.t.Helper()
	var pods []string
	for _, pod := range h.list("Pod", "") {
		if pod.GetDeletionTimestamp() == nil {
			pods = append(pods, pod.GetName()+" "+string(pod.GetUID()))
		}
	}
	if len(pods) == 0 {
		h.fail("there are no pods in %s", h.namespace)
	}
	return pods
}

// autoscaledDNS installs the built-in CoreDNS with deletionPolicy Delete, and has the real autoscaler scale it to 3.
func (h *harness) autoscaledDNS() *testAddon {
	h.t.Helper()
	dns := h.install(nil, withName("coredns"), withBuiltin("coredns"), withSpec("deletionPolicy: Delete"),
		withValues("autoscaler: {min: 3}"))
	h.check(h.dnsAutoscaler("kube-dns-autoscaler").Poll())
	h.object("Deployment", "coredns").waitField(".status.readyReplicas", "3")
	dns.waitFinalizer()
	return dns
}

func TestIncidentDoesNotHappenUnderTheChart(t *testing.T) {
	h := exclusive(t)
	operator := h.installOperator()
	operator.start()
	playIncident(h, operator)

	mark := h.mark()
	h.run(h.historyUnaided("history", "coredns")).wantCode(0).wantOutput("Repaired", "kubectl-set")
	if len(h.audited(mark).By(h.name).Mentioning("/portforward")) == 0 {
		t.Error("history did not come through a port-forward")
	}
	h.wantEmpty("requests that the chart's RBAC refused", h.audited(h.began).By(operator.User.Name).Where(func(r audit.Request) bool { return r.Code == http.StatusForbidden }))
	h.uninstallOperator()
}

func TestUninstallLeavesAddonsRunningAndNothingToHang(t *testing.T) {
	h := isolated(t)
	system := h.in("kube-system")
	operator := h.installOperator()
	operator.start()
	dns := system.autoscaledDNS()
	generated := h.install(chartFiles{"templates/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: generated}, stringData: {a: "{{ randAlphaNum 9 }}"}}`},
		withSpec("deletionPolicy: Delete"))
	generated.waitFinalizer()
	h.settle()
	counts, pods := system.object("Deployment", "coredns").watchReplicas(), system.podIdentities()

	mark := h.mark()
	h.uninstallOperator().wantOutput("Removed the operator", "2 Addons")
	if left := h.in(ballast.Namespace).list("Pod", ""); len(left) > 0 {
		t.Error("uninstall returned while the operator still had a pod")
	}
	var order []string
	for _, write := range h.ownWrites(mark) {
		order = append(order, write.Resource)
	}
	// An operator that still ran, or still had its rights, would put the finalizers back.
	wantSame(h, "what uninstall wrote to", order, []string{
		"deployments", "clusterrolebindings", "clusterroles", "clusterroles", "clusterroles", "serviceaccounts",
		"validatingadmissionpolicybindings", "validatingadmissionpolicybindings", "validatingadmissionpolicybindings",
		"validatingadmissionpolicies", "validatingadmissionpolicies", "validatingadmissionpolicies", "addons", "addons",
	})
	h.addonctl("install").wantCode(0)
	operator.becomePod()
	operator.start()
	dns.waitFinalizer()
	generated.waitFinalizer()
	h.addonctl("wait", "--all", "--allow-unverified").wantCode(0)
	h.wantNoObjectWrites(mark)
	dns.waitRevision(1)

	// A deletion that begins while no operator runs is left for uninstall to end.
	operator.stop()
	generated.delete()
	h.addonctl("uninstall").wantCode(0).wantOutput("Addon " + generated.name + " was being deleted")
	generated.waitGone()
	h.kubectl("delete", "crd/addons.ballast.sh", "--timeout="+patience.String())
	h.addonctl("uninstall").wantCode(0).wantOutput("There is no operator")

	counts.wantNoDips()
	wantSame(h, "the addon's pods", system.podIdentities(), pods)
	if !h.object("Secret", "generated").exists() {
		t.Error("an addon's Secret is gone")
	}
	for _, write := range h.ownWrites(mark) {
		if write.Namespace != ballast.Namespace && !strings.Contains(write.Group+write.Name, "ballast") {
			t.Errorf("addonctl wrote to %s", write.URI)
		}
	}
}
