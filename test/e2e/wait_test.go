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

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/process"
)

func TestExitCodesTellTheOutcomesApart(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	h.addonctl("status").wantCode(1).wantOutput("no Addons")
	h.addonctl("status", "-o", "json").wantCode(1).wantOutput(`"items": []`)
	h.gateWait("--all").wantCode(1).wantOutput("no Addons")

	h.createAddon(gateChart(), withName("good"))
	h.createAddon(gateChart(), withName("bad"), withValues("refuse: no thanks"))
	h.createAddon(gateChart(), withName("slow"), withValues("image: web:broken"))
	h.gateWait("good").wantCode(0)
	h.gateWait("bad").wantCode(1).wantOutput("RenderFailed", "no thanks")
	h.gateWait("--all").wantCode(1).wantOutput("bad failed", "slow")
	h.gateWait("good", "god").wantCode(2).wantOutput(`"god"`, "bad, good, slow")
	h.addon("slow").waitCondition(v1.ConditionReconciling, "", "Deployment")
	h.addonctl("wait", "good", "slow", "--timeout=0").wantCode(3).wantOutput("Waiting for slow", "Deployment "+h.namespace+"/slow")
	for name, code := range map[string]int{"good": 0, "bad": 1, "slow": 1, "god": 2} {
		h.addonctl("status", name).wantCode(code)
	}

	gone := "--kubeconfig=" + h.gateFleet("gone")
	h.addonctl("wait", "good", "--timeout=1s", gone).wantCode(4)
	h.addonctl("status", gone).wantCode(4).wantOutput("connection refused")
	h.addonctl("suspend", "good", gone).wantCode(4)
}

func TestAnUnreachableClusterIsARowAndNeverAPass(t *testing.T) {
	h := shared(t)
	h.install(gateChart())
	fleet, report := "--kubeconfig="+h.gateFleet("eu", "gone", "us"), filepath.Join(t.TempDir(), "report.xml")
	rows := regexp.MustCompile(`(?ms)^eu +` + h.name + ` +Ready .*^gone +- +Unknown `)
	for _, args := range [][]string{{"status"}, {"wait", "--timeout=0", "--junit", report}} {
		args = append(args, h.name, fleet)
		h.addonctl(append(args, "--contexts=eu,us")...).wantCode(0)
		if result := h.addonctl(append(args, "--all-contexts")...).wantCode(4); !rows.MatchString(result.Stdout) {
			t.Errorf("want a row for each cluster, but %v", result.Result)
		}
	}
	if got := h.gateJUnit(report); got.Tests != 3 || got.Errors != 1 || got.Failures != 0 || len(got.Suites) != 3 {
		t.Errorf("the report is %+v, want 3 suites and 1 error", got)
	}
}

func TestMarkupInAMessageStaysText(t *testing.T) {
	h := shared(t)
	h.createAddon(gateChart(), dependingOn("<b>&amp;]]>\x1b[2J"))
	const want = `<b>&amp;]]>\x1b[2J`
	report := filepath.Join(t.TempDir(), "report.xml")
	for _, result := range []commandResult{h.gateWait(h.name, "--junit", report), h.addonctl("status", h.name)} {
		if result.wantCode(1).wantOutput(want); strings.Contains(result.Stdout+result.Stderr, "\x1b") {
			t.Errorf("a raw escape in %q", result.Stdout+result.Stderr)
		}
	}
	if got := h.gateJUnit(report); got.Failures != 1 || !strings.Contains(got.Suites[0].Failure, want) {
		t.Errorf("the report is %+v, want a failure that says %s", got, want)
	}
}

func TestWaitIgnoresWhatAPausedOperatorSaidBefore(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	// The paused operator's own history would keep each wait for ten seconds.
	noHistory := httptest.NewServer(http.NotFoundHandler())
	defer noHistory.Close()
	setValues := func(kind, name, values string) {
		field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
		h.apply("user", fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}, %s: {values.yaml: %q}}", kind, name, field, values))
	}
	setValues("Secret", "values", "colour: red")
	a := h.install(gateChart(), withSpec("valuesFrom: [{kind: Secret, name: values}, {kind: ConfigMap, name: late, optional: true}]"))
	for _, step := range []struct {
		change func()
		unseen string
		code   int
	}{
		{func() { a.update(withValues("unused: true")) }, "generation 2", 0},
		{func() { setValues("Secret", "values", "colour: green") }, "Secret " + h.namespace + "/values", 0},
		{func() { setValues("ConfigMap", "late", "refuse: stop") }, "ConfigMap " + h.namespace + "/late", 1},
		{func() { setValues("ConfigMap", "late", "colour: pink") }, "ConfigMap " + h.namespace + "/late", 0},
	} {
		operator.Signal(syscall.SIGSTOP)
		step.change()
		h.addonctl("wait", h.name, "--timeout=0", "--history-url", noHistory.URL).wantCode(3).wantOutput("has not yet seen", step.unseen, "could not be read")
		operator.Signal(syscall.SIGCONT)
		h.gateWait(h.name).wantCode(step.code)
	}
	h.object("ConfigMap", h.name).wantField(".data.colour", "pink")
}

func TestAnOldRolloutsStatusIsNotReady(t *testing.T) {
	h := shared(t)
	a, web := h.install(gateChart()), h.object("Deployment", h.name)
	lift := web.gateDeny("deployments/status", "false", func(*unstructured.Unstructured) {})

	a.update(withSpec(gateFixed))
	web.waitField(gateImage, "web:2")
	a.waitCondition(v1.ConditionReconciling, "", "Deployment")
	h.consistently("the addon not being Ready", func() error {
		if result := h.addonctl("wait", h.name, "--timeout=0"); result.Code != 3 {
			return fmt.Errorf("%v", result.Result)
		}
		return nil
	})
	web.wantField(".status.observedGeneration", "1")
	web.wantField(".status.readyReplicas", "1")

	lift()
	web.patch("test", "metadata: {labels: {wake: up}}") // The Deployment's controller has been backing off.
	h.gateWait(h.name).wantCode(0)
}

func TestWaitRidesThroughErrorsAndOutages(t *testing.T) {
	h := shared(t)
	h.rulePods(func(*corev1.Pod) node.Fate { return node.Hold })
	h.apply("user", `{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "colour: red"}}`)
	h.createAddon(gateChart(), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	proxy, user := h.proxy()
	waiting := h.background(h.command("addonctl", "wait", h.name, "--kubeconfig", user.Kubeconfig))
	h.gateAwaitOutput(waiting, "Waiting for "+h.name)

	// Every kind of read that a verdict needs meets every fault, once the addon is Ready.
	faults := []int{http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests, http.StatusInternalServerError, 0}
	met := map[string]*atomic.Int32{"addons": {}, "version": {}, "values": {}}
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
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
	proxy.Cut()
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
	h.apply("user", `{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {values.yaml: "colour: red"}}`)
	h.install(gateChart(), withSpec("valuesFrom: [{kind: Secret, name: values}]"))
	user, err := h.cluster.User(h.name + "-pipeline")
	h.check(err)
	grant := func(kind string, rule ...string) {
		h.kubectl(append([]string{"create", kind, h.name}, rule...)...)
		h.kubectl("create", kind+"binding", h.name, "--"+kind, h.name, "--user", user.Name)
	}
	grant("clusterrole", "--verb=list,watch", "--resource=addons.ballast.sh")
	h.eventually("status to be allowed", func() error {
		if result := h.addonctl("status", h.name, "--kubeconfig", user.Kubeconfig); result.Code != 0 || result.Stderr != "" {
			return fmt.Errorf("%v", result.Result)
		}
		return nil
	})
	h.addonctl("wait", h.name, "--timeout=0", "--kubeconfig", user.Kubeconfig).wantCode(4).wantOutput("Secret "+h.namespace+"/values", "forbidden")

	grant("role", "--verb=get", "--resource=secrets", "--resource-name=values")
	h.gateWait(h.name, "--kubeconfig", user.Kubeconfig).wantCode(0)
}

func TestANewServerVersionMakesOneRevision(t *testing.T) {
	h := exclusive(t)
	proxy, user := h.proxy()
	proxy.ReportVersion("v1.33.4")
	operator := h.newOperator(ballast.Options{User: user})
	operator.start()
	through := "--kubeconfig=" + user.Kubeconfig
	autoscaler := h.install(nil, withName("autoscaler"), withChart(v1.Chart{Name: "cluster-autoscaler"}), withValues("{cloud: aws, clusterName: test}"))
	generating := h.install(chartFiles{"templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: generated}
data: {password: {{ randAlphaNum 16 | quote }}, minor: {{ .Capabilities.KubeVersion.Minor | quote }}}
`}, withName("generating"))
	indifferent := h.install(gateChart())
	demanding := h.createAddon(chartFiles{"templates/all.yaml": `
{{- if eq .Capabilities.KubeVersion.Minor "33" }}{{ fail "too old" }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: demanding}}
`}, withName("demanding"))
	demanding.waitStalled("RenderFailed", "too old")
	generated := h.object("ConfigMap", "generated")
	password := generated.field(".data.password")

	operator.Signal(syscall.SIGSTOP)
	proxy.ReportVersion("v1.34.0")
	waiting := h.background(h.command("addonctl", "wait", "--all", through))
	h.gateAwaitOutput(waiting, "the server runs Kubernetes v1.34.0")
	proxy.ReportVersion("v1.33.4")
	h.consistently("wait blocking while an old server answers", func() error {
		if !waiting.Running() {
			return fmt.Errorf("it exited:\n%s", waiting.Output())
		}
		return nil
	})
	operator.Signal(syscall.SIGCONT)

	var reads atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path == "/version" && strings.HasPrefix(r.UserAgent(), "addon-operator") {
			defer reads.Add(1)
		}
		apiServer.ServeHTTP(w, r)
	})
	for _, version := range []string{"v1.34.0", "v1.33.4", "v1.34.0"} {
		proxy.ReportVersion(version)
		before := reads.Load()
		h.eventually("the operator to read "+version, func() error {
			if reads.Load() == before {
				return fmt.Errorf("it has read the version %d times", before)
			}
			return nil
		})
	}
	if code := waiting.ExitCode(); code != 0 {
		h.fail("wait exited %d:\n%s", code, waiting.Output())
	}
	h.gateWait("--all", through).wantCode(0)
	for a, want := range map[*testAddon]int64{autoscaler: 2, generating: 2, indifferent: 1, demanding: 1} {
		if got := a.get().Status.Revision; got != want {
			t.Errorf("%s is at revision %d, want %d", a.name, got, want)
		}
	}
	if image := h.object("Deployment", "cluster-autoscaler").field(gateImage); !strings.Contains(image, ":v1.34.") {
		t.Errorf("the autoscaler's image is %s, want one for 1.34", image)
	}
	generated.wantField(".data.minor", "34")
	generated.wantField(".data.password", password)
}

func (h *harness) gateAwaitOutput(p *process.Process, text string) {
	h.t.Helper()
	h.eventually(fmt.Sprintf("%q to be printed", text), func() error {
		if !strings.Contains(p.Output(), text) {
			return fmt.Errorf("the output is:\n%s", p.Output())
		}
		return nil
	})
}
