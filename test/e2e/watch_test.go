package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ballast.sh/ballast/test/internal/dnsautoscaler"
	"ballast.sh/ballast/test/internal/oldoperator"
	"ballast.sh/ballast/test/internal/process"
)

// startWatch returns once addonctl watch follows the objects.
func (h *harness) startWatch(args ...string) *process.Process {
	h.t.Helper()
	watch := h.background(h.command("addonctl", append([]string{"watch"}, args...)...))
	h.waitPrinted(watch, "Following")
	return watch
}

// interrupt presses Ctrl-C, and returns the output with its lines unwrapped.
func (h *harness) interrupt(watch *process.Process) commandResult {
	watch.Signal(syscall.SIGINT)
	code := watch.ExitCode()
	return commandResult{h: h, Result: process.Result{Code: code, Stdout: strings.Join(strings.Fields(watch.Output()), " ")}}
}

func TestWatchFindsTheIncidentWithOnlyTheViewRoleAndNoBallast(t *testing.T) {
	h := isolated(t).in("kube-system")
	h.setNodes(6)
	manifests, err := oldoperator.Manifests(h.ctx, `{"replicas": 1}`)
	h.check(err)
	loop, err := oldoperator.Install(h.ctx, h.cluster, manifests)
	h.check(err)
	h.check(h.cluster.Apply(h.ctx, "kubectl", "", oldoperator.Workload))
	autoscaler := h.dnsAutoscaler("kube-dns-autoscaler")
	user, err := h.cluster.User("viewer")
	h.check(err)
	h.kubectl("create", "clusterrolebinding", user.Name, "--clusterrole=view", "--user", user.Name)
	viewer := person{h, user.Name, user.Kubeconfig}
	viewer.until(0, "", "auth", "can-i", "watch", "deployments")

	mark := h.mark()
	one := h.startWatch("deploy/coredns", "-n", "kube-system", "--kubeconfig", user.Kubeconfig)
	everything := h.startWatch("-A", "-o", "json", "--kubeconfig", user.Kubeconfig)
	for range 5 {
		h.eventually("the autoscaler to scale", autoscaler.Poll)
		h.object("Deployment", "coredns").waitField(".status.replicas", "2")
		h.check(loop.Reconcile(h.ctx))
		h.object("Deployment", "coredns").waitField(".status.replicas", "1")
	}
	h.waitPrinted(one, "Found a fight")
	h.interrupt(one).wantCode(1).wantOutput("Saw 1 fight", ".spec.replicas of Deployment kube-system/coredns It goes back and forth every",
		dnsautoscaler.Manager+" sets it to 2. Very likely Deployment kube-system/kube-dns-autoscaler",
		"manager sets it to 1. Likely Deployment pf9-addons/pf9-addon-operator", "Leave the count to the autoscaler", "RBAC could not be read")

	h.waitPrinted(everything, "Found a fight")
	result := h.interrupt(everything).wantCode(1).wantOutput("Passed over", "Secret, ", "ClusterRole, ")
	var report struct {
		Items []struct {
			Path          string
			PeriodSeconds float64
			Writers       []struct{ Value int }
		}
	}
	h.check(json.Unmarshal([]byte(result.Stdout[strings.Index(result.Stdout, `{ "verdict"`):]), &report))
	if items := report.Items; len(items) != 1 || items[0].PeriodSeconds <= 0 || fmt.Sprint(items[0].Path, items[0].Writers) != ".spec.replicas[{2} {1}]" {
		h.fail("the fights are %+v", items)
	}

	afterwards := viewer.addonctl("watch", "deploy", "-n", "kube-system", "--for=1ms").wantCode(0)
	afterwards.wantOutput("Deployment kube-system/coredns has had", "times in", "Scaled down", "manager owns", "Saw no fight")
	viewer.addonctl("watch", "deploy,secrets", "-n", "kube-system", "--for=1ms").wantCode(4).wantOutput("Passed over", "Secret")
	viewer.addonctl("watch", "secrets", "-A").wantCode(4).wantOutput("forbidden")
	viewer.addonctl("watch", "deploy/coredns").wantCode(2).wantOutput("no Deployment coredns in namespace default")
	viewer.addonctl("watch", "deploy", "coredns").wantCode(2).wantOutput("KIND/NAME")
	requests := h.audited(mark).By(user.Name)
	if len(requests) == 0 {
		h.fail("the audit log has none of the viewer's requests")
	}
	h.wantEmpty("the viewer's writes", requests.Writes())
}

func TestWatchChecksRightsAndShowsNoSecretOrEscape(t *testing.T) {
	h := shared(t)
	h.installManager("rotator", "secrets")
	h.installManager("onlooker", "services")
	h.create("kubectl", "{apiVersion: v1, kind: Secret, metadata: {name: login}}\n---\n"+chartConfigMap("settings", "a: b"))
	// An object that is made with no fields has no managedFields, and the server then records no writer.
	h.create("kubectl", chartConfigMap("untracked", ""))
	watch := h.startWatch("secret/login", "cm", "-n", h.namespace)
	for range 3 {
		for i, manager := range []string{"manager", "vault"} {
			h.object("Secret", "login").patch(manager, fmt.Sprintf("stringData: {pin: hunter%d}", i))
			h.object("ConfigMap", "untracked").patch(manager, fmt.Sprintf("data: {mode: mode%d}", i))
			h.object("ConfigMap", "settings").patch("twin", fmt.Sprintf("data: {mode: mode%d}", i))
			h.object("ConfigMap", "settings").patch(manager, fmt.Sprintf(`data: {text: "\e[2J\u202e%d", password: hunter%[1]d}`, i))
		}
	}
	h.waitPrinted(watch, "changing .data.pin")
	h.waitPrinted(watch, "changing .data.text")
	result := h.interrupt(watch).wantCode(1).wantOutput("Saw 3 fights", "sets it to masked:", "twin moves .data.mode", "unknown moves .data.mode",
		"Deployment "+h.namespace+"/rotator: it runs a program named manager, and its ServiceAccount rotator may write this object")
	for _, text := range []string{"hunter", base64Of("hunter"), "\x1b", "\u202e", "onlooker"} {
		if strings.Contains(result.Stdout, text) {
			h.fail("the output has %q", text)
		}
	}
}
