package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/proxy"
)

func TestExitCodesTellTheOutcomesApart(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	h.addonctl("status").wantCode(1).wantOutput("no Addons")
	h.addonctl("status", "-o", "json").wantCode(1).wantOutput(`"items": []`)
	h.addonctlWait("--all").wantCode(1).wantOutput("no Addons")

	h.createAddon(namedChart(), withName("good"))
	h.createAddon(namedChart(), withName("bad"), withValues("refuse: no thanks"))
	h.createAddon(namedChart(), withName("slow"), withValues("image: web:broken"))
	h.addonctlWait("good").wantCode(0)
	h.addonctlWait("bad").wantCode(1).wantOutput("RenderFailed", "no thanks")
	h.addonctlWait("--all").wantCode(1).wantOutput("bad failed", "slow")
	h.addonctlWait("good", "god").wantCode(2).wantOutput(`"god"`, "bad, good, slow")
	h.addon("slow").waitCondition(v1.ConditionReconciling, "", "Deployment")
	h.addonctl("wait", "good", "slow", "--timeout=0").wantCode(3).wantOutput("Waiting for slow", "Deployment "+h.namespace+"/slow")
	for name, code := range map[string]int{"good": 0, "bad": 1, "slow": 1, "god": 2} {
		h.addonctl("status", name).wantCode(code)
	}

	gone := "--kubeconfig=" + h.fleetKubeconfig("gone")
	h.addonctl("wait", "good", "--timeout=1s", gone).wantCode(4)
	h.addonctl("status", gone).wantCode(4).wantOutput("connection refused")
	h.addonctl("suspend", "good", gone).wantCode(4)
}

func TestAnUnreachableClusterIsARowAndNeverAPass(t *testing.T) {
	h := shared(t)
	h.install(namedChart())
	fleet, report := "--kubeconfig="+h.fleetKubeconfig("eu", "gone", "us"), filepath.Join(t.TempDir(), "report.xml")
	rows := regexp.MustCompile(`(?ms)^eu +` + h.name + ` +Ready .*^gone +- +Unknown `)
	for _, args := range [][]string{{"status"}, {"wait", "--timeout=0", "--junit", report}} {
		args = append(args, h.name, fleet)
		h.addonctl(append(args, "--contexts=eu,us")...).wantCode(0)
		if result := h.addonctl(append(args, "--all-contexts")...).wantCode(4); !rows.MatchString(result.Stdout) {
			t.Errorf("want a row for each cluster, but %v", result.Result)
		}
	}
	if got := h.readJUnit(report); got.Tests != 3 || got.Errors != 1 || got.Failures != 0 || len(got.Suites) != 3 {
		t.Errorf("the report is %+v, want 3 suites and 1 error", got)
	}
}

func TestMarkupInAMessageStaysText(t *testing.T) {
	h := shared(t)
	h.createAddon(namedChart(), dependingOn("<b>&amp;]]>\x1b[2J"))
	const want = `<b>&amp;]]>\x1b[2J`
	report := filepath.Join(t.TempDir(), "report.xml")
	for _, result := range []commandResult{h.addonctlWait(h.name, "--junit", report), h.addonctl("status", h.name)} {
		if result.wantCode(1).wantOutput(want); strings.Contains(result.Stdout+result.Stderr, "\x1b") {
			t.Errorf("a raw escape in %q", result.Stdout+result.Stderr)
		}
	}
	if got := h.readJUnit(report); got.Failures != 1 || !strings.Contains(strings.Join(got.Suites[0].Failures, "\n"), want) {
		t.Errorf("the report is %+v, want a failure that says %s", got, want)
	}
}

func TestWaitIgnoresWhatAPausedOperatorSaidBefore(t *testing.T) {
	h := exclusive(t)
	// With a copy of history, whether wait finds any events would depend on how soon the operator is paused.
	operator := h.startOperator("--history-copy-size=0")
	// The paused operator's own history would keep each wait for ten seconds.
	noHistory := httptest.NewServer(http.NotFoundHandler())
	defer noHistory.Close()
	h.valuesIn("Secret", "values", "values.yaml", "colour: red")
	a := h.install(namedChart(), withSpec("valuesFrom: [{kind: Secret, name: values}, {kind: ConfigMap, name: late, optional: true}]"))
	for _, step := range []struct {
		change func()
		unseen string
		code   int
	}{
		{func() { a.update(withValues("unused: true")) }, "generation 2", 0},
		{func() { h.valuesIn("Secret", "values", "values.yaml", "colour: green") }, "Secret " + h.namespace + "/values", 0},
		{func() { h.valuesIn("ConfigMap", "late", "values.yaml", "refuse: stop") }, "ConfigMap " + h.namespace + "/late", 1},
		{func() { h.valuesIn("ConfigMap", "late", "values.yaml", "colour: pink") }, "ConfigMap " + h.namespace + "/late", 0},
	} {
		operator.Signal(syscall.SIGSTOP)
		step.change()
		h.addonctl("wait", h.name, "--timeout=0", "--history-url", noHistory.URL).wantCode(3).wantOutput("has not yet seen", step.unseen, "could not be read")
		operator.Signal(syscall.SIGCONT)
		h.addonctlWait(h.name).wantCode(step.code)
	}
	h.object("ConfigMap", h.name).wantField(".data.colour", "pink")
}

func TestAnOldRolloutsStatusIsNotReady(t *testing.T) {
	h := shared(t)
	a, web := h.install(namedChart()), h.object("Deployment", h.name)
	lift := web.denyUpdates("deployments/status", "false", func(*unstructured.Unstructured) {})

	a.update(withSpec(soundUpgrade))
	web.waitField(firstImage, "web:2")
	a.waitCondition(v1.ConditionReconciling, "", "Deployment")
	h.before(defaultTimeout).passTimers()
	h.addonctl("wait", h.name, "--timeout=0").wantCode(3)
	web.wantField(".status.observedGeneration", "1")
	web.wantField(".status.readyReplicas", "1")

	lift()
	web.patch("test", "metadata: {labels: {wake: up}}") // The Deployment's controller has been backing off.
	h.addonctlWait(h.name).wantCode(0)
}

func TestWaitRidesThroughErrorsAndOutages(t *testing.T) {
	h := shared(t)
	h.rulePods(allPods(node.Hold))
	h.valuesIn("ConfigMap", "values", "values.yaml", "colour: red")
	h.createAddon(namedChart(), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	p, user := h.proxy()
	waiting := h.background(h.command("addonctl", "wait", h.name, "--kubeconfig", user.Kubeconfig))
	h.waitPrinted(waiting, "Waiting for "+h.name)

	// Every kind of read that a verdict needs meets every fault, once the addon is Ready.
	faults := []int{http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests, http.StatusInternalServerError, 0}
	met := map[string]*atomic.Int32{"addons": {}, "version": {}, "values": {}}
	p.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if count := met[filepath.Base(r.URL.Path)]; count != nil && r.URL.Query().Get("watch") == "" {
			if n := int(count.Add(1)); n <= len(faults) && faults[n-1] != 0 {
				http.Error(w, "injected", faults[n-1])
				return
			} else if n <= len(faults) {
				panic(http.ErrAbortHandler)
			}
		}
		apiServer.ServeHTTP(w, r)
	})
	p.Cut()
	h.rulePods(nil)
	if code := waiting.ExitCode(); code != 0 || !strings.Contains(waiting.Output(), "Trying again") {
		h.fail("wait exited %d:\n%s", code, waiting.Output())
	}
	for path, count := range met {
		if int(count.Load()) <= len(faults) {
			t.Errorf("wait passed without having read %s", path)
		}
	}
}

func TestWaitNeedsToReadOnlyAddonsAndTheirSources(t *testing.T) {
	h := shared(t)
	h.valuesIn("Secret", "values", "values.yaml", "colour: red")
	h.install(namedChart(), withSpec("valuesFrom: [{kind: Secret, name: values}]"))
	user, err := h.cluster.User(h.name + "-pipeline")
	h.check(err)
	grant := func(kind string, rule ...string) {
		h.kubectl(append([]string{"create", kind, h.name}, rule...)...)
		h.kubectl("create", kind+"binding", h.name, "--"+kind, h.name, "--user", user.Name)
	}
	grant("clusterrole", "--verb=list,watch", "--resource=addons.ballast.sh")
	h.eventually("status to be allowed", func() error {
		if result := h.addonctl("status", h.name, "--kubeconfig", user.Kubeconfig); result.Code != 0 || !strings.Contains(result.Stderr, "may not read the operator's Lease") {
			return fmt.Errorf("%v", result.Result)
		}
		return nil
	})
	h.addonctl("wait", h.name, "--kubeconfig", user.Kubeconfig).wantCode(0).wantOutput("Secret " + h.namespace + "/values")
	h.addonctl("wait", h.name, "--strict", "--timeout=0", "--kubeconfig", user.Kubeconfig).wantCode(4).wantOutput("Secret "+h.namespace+"/values", "forbidden")

	grant("role", "--verb=get", "--resource=secrets", "--resource-name=values")
	h.addonctlWait(h.name, "--strict", "--kubeconfig", user.Kubeconfig).wantCode(0)
}

func TestANewServerVersionMakesOneRevision(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	p.ReportVersion("v1.33.4")
	operator.start()
	through := "--kubeconfig=" + operator.User.Kubeconfig
	autoscaler := h.install(nil, withName("autoscaler"), withBuiltin("cluster-autoscaler"),
		withValues("{cloud: aws, clusterName: test, minReadySeconds: 0}"))
	generating := h.install(chartFiles{"templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: generated}
data: {password: {{ randAlphaNum 16 | quote }}, minor: {{ .Capabilities.KubeVersion.Minor | quote }}}
`}, withName("generating"))
	indifferent := h.install(namedChart())
	demanding := h.createAddon(chartFiles{"templates/all.yaml": `
{{- if eq .Capabilities.KubeVersion.Minor "33" }}{{ fail "too old" }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: demanding}}
`}, withName("demanding"))
	demanding.waitStalled("RenderFailed", "too old")
	generated := h.object("ConfigMap", "generated")
	password := generated.field(".data.password")

	operator.Signal(syscall.SIGSTOP)
	p.ReportVersion("v1.34.0")
	waiting := h.background(h.command("addonctl", "wait", "--all", "--allow-unverified", through))
	h.waitPrinted(waiting, "the server runs Kubernetes v1.34.0")
	var asked atomic.Int32
	p.Intercept(proxy.Rewriting("/version", func(_ *http.Request, body []byte) []byte {
		if strings.Contains(string(body), "v1.33.4") {
			asked.Add(1)
		}
		return body
	}))
	for i := range int32(3) {
		p.ReportVersion("v1.33.4")
		h.waitCount("wait to ask again while an old server answers", &asked, i+1)
	}
	wantSame(h, "whether wait is running", waiting.Running(), true)
	operator.Signal(syscall.SIGCONT)

	var read atomic.Pointer[string]
	read.Store(new("nothing"))
	p.Intercept(proxy.Rewriting("/version", func(r *http.Request, body []byte) []byte {
		if strings.HasPrefix(r.UserAgent(), "addon-operator") {
			read.Store(new(string(body)))
		}
		return body
	}))
	for _, version := range []string{"v1.34.0", "v1.33.4", "v1.34.0"} {
		p.ReportVersion(version)
		h.eventually("the operator to read "+version, func() error {
			if last := *read.Load(); !strings.Contains(last, version) {
				return fmt.Errorf("it last read %s", last)
			}
			return nil
		})
	}
	if code := waiting.ExitCode(); code != 0 {
		h.fail("wait exited %d:\n%s", code, waiting.Output())
	}
	h.addonctlWait("--all", "--allow-unverified", through).wantCode(0)
	for a, want := range map[*testAddon]int64{autoscaler: 2, generating: 2, indifferent: 1, demanding: 1} {
		if got := a.get().Status.Revision; got != want {
			t.Errorf("%s is at revision %d, want %d", a.name, got, want)
		}
	}
	if image := h.object("Deployment", "cluster-autoscaler").field(firstImage); !strings.Contains(image, ":v1.34.") {
		t.Errorf("the autoscaler's image is %s, want one for 1.34", image)
	}
	generated.wantField(".data.minor", "34")
	generated.wantField(".data.password", password)
}

func TestKubectlPrintsAStallThatQuotesControlCharacters(t *testing.T) {
	h := shared(t)
	a := h.createAddon(chartFiles{"templates/x.yaml": `{{ fail "a\x7f\u009b\a\uffff é" }}`})
	a.waitStalled("RenderFailed")
	h.kubectl("get", "ballast", a.name, "-o", "yaml").wantCode(0)
	h.kubectl("get", "ballast", a.name, "-o", "jsonpath={.status.conditions[*].message}").wantOutput(`a\x7f\u009b\a\uffff é`)
}
