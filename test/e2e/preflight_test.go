package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// preflight returns each addon's result and findings on one line.
func (h *harness) preflight(code int, manifests string, args ...string) map[string]string {
	h.t.Helper()
	if manifests != "" {
		args = append(args, "-f", "-")
	}
	var list struct {
		Items []struct {
			Context, Name, Result string
			Findings              []struct{ Severity, Reason string }
		}
	}
	h.pipe(manifests, h.command("addonctl", append([]string{"preflight", "-o", "json"}, args...)...)).wantCode(code).decode(&list)
	results := map[string]string{}
	for _, item := range list.Items {
		results[item.Context+item.Name] = fmt.Sprint(item.Result, item.Findings)
	}
	return results
}

func preflightBudget(apiVersion, rule string, replicas int) chartFiles {
	return chartFiles{"templates/all.yaml": fmt.Sprintf(`
apiVersion: %s
kind: PodDisruptionBudget
metadata: {name: {{ .Release.Name }}}
spec: {%s, selector: {matchLabels: {app: {{ .Release.Name }}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: %d
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec: {containers: [{name: web, image: web}]}`, apiVersion, rule, replicas)}
}

// It is exclusive because preflight looks at every Addon in the cluster.
func TestPreflightBlocksWhatWouldBreakAndPassesTheRest(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	wantResults := func(want, got map[string]string) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	wantResults(map[string]string{"": "Blocked[{Blocker NoAddons}]"}, h.preflight(1, "", "--kube-version=1.35"))

	const pick = `{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}policy/v1{{ else }}policy/v1beta1{{ end }}`
	h.install(preflightBudget(pick, "maxUnavailable: 1", 1), withName("picks"))
	wantResults(map[string]string{"picks": "Passed[]"}, h.preflight(0, "", "--kube-version=1.35"))
	h.addonctl("preflight", "--kube-version=1.99").wantCode(0).wantOutput("newer than this build knows")
	h.addonctl("preflight", "--kube-version=next").wantCode(2)

	const hostile = "<b>]]>\x1b"
	files := h.diffManifest("coredns", v1.Chart{Name: "coredns"}, func(a *v1.Addon) { a.Spec.Namespace = "" })
	for name, chart := range map[string]chartFiles{
		"always":  preflightBudget("policy/v1beta1", "maxUnavailable: 1", 1),
		"lone":    preflightBudget("policy/v1", "minAvailable: 1", 1),
		"pair":    preflightBudget("policy/v1", "minAvailable: 1", 2),
		"rounded": preflightBudget("policy/v1", "minAvailable: 60%", 2),
		"old":     {"Chart.yaml": "{apiVersion: v2, name: old, version: 1.0.0, kubeVersion: <1.35.0-0}", "templates/c.yaml": ""},
		"fails":   {"templates/x.yaml": fmt.Sprintf(`{{ if eq .Capabilities.KubeVersion.Minor "35" }}{{ fail %q }}{{ end }}`, hostile)},
		"dated":   {"templates/x.yaml": "{apiVersion: v1, kind: Endpoints, metadata: {name: e}}"},
	} {
		files += "---\n" + h.diffManifest(name, h.publish(name, chart))
	}
	kubeadm := func(disabled bool) {
		h.in("kube-system").apply("kubeadm", fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: kubeadm-config}, data: {ClusterConfiguration: 'dns: {disabled: %v}'}}", disabled))
	}
	kubeadm(false)
	report := filepath.Join(t.TempDir(), "junit.xml")
	wantResults(map[string]string{
		"always": "Blocked[{Blocker APIRemoved}]", "picks": "Passed[]", "dated": "Passed[{Warning APIDeprecated}]",
		"lone": "Blocked[{Blocker BudgetBlocksDrain}]", "rounded": "Blocked[{Blocker BudgetBlocksDrain}]", "pair": "Passed[]",
		"old": "Blocked[{Blocker RenderFailed}]", "fails": "Blocked[{Blocker RenderFailed}]", "coredns": "Blocked[{Blocker KubeadmOverwrites}]",
	}, h.preflight(1, files, "--kube-version=v1.35.1", "--junit", report))

	var junit struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	data, err := os.ReadFile(report)
	h.check(err)
	h.check(xml.Unmarshal(data, &junit))
	if all := strings.Join(junit.Failures, "\n"); len(junit.Failures) != 6 || len(missingFrom(all, []string{"<b>]]>", "use policy/v1", "<1.35.0-0"})) > 0 {
		t.Errorf("the report's failures are:\n%s", all)
	}

	kubeadm(true)
	if got := h.preflight(1, files, "--kube-version=1.20"); got["coredns"] == "Blocked[{Blocker KubeadmOverwrites}]" || got["picks"] != "Passed[]" || got["always"] != "Passed[]" {
		t.Errorf("on a version that has only policy/v1beta1, with kubeadm told to keep off: %v", got)
	}
	h.pipe(files, h.command("addonctl", "preflight", "-f-", "--kube-version=1.35")).wantCode(1).wantPlainColumns().wantOutput("coredns  Passed")

	fleet := "--kubeconfig=" + h.preflightFleet()
	wantResults(map[string]string{"uppicks": "Passed[]", "down": "Unknown[{Unknown NoAnswer}]"}, h.preflight(4, "", "--kube-version=1.35", "--all-contexts", fleet))
	items := h.diff(h.diffManifest("picks", h.addon("picks").get().Spec.Chart), "--contexts=up,down", "-o", "json", fleet).wantCode(4).diffItems()
	if diff := cmp.Diff([]diffItem{{Context: "up", Name: "picks", Result: "Unchanged"}, {Context: "down", Result: "Unknown"}}, items); diff != "" {
		t.Errorf("a fleet's diff (-want +got):\n%s", diff)
	}
}

// preflightFleet returns a kubeconfig with the contexts "up" and "down". The latter's server is the test's own chart repository.
func (h *harness) preflightFleet() string {
	config, err := clientcmd.LoadFromFile(h.Kubeconfig)
	h.check(err)
	config.Clusters["down"] = &clientcmdapi.Cluster{Server: h.publish("none", chartFiles{}).Repository}
	config.Contexts = map[string]*clientcmdapi.Context{"up": config.Contexts[config.CurrentContext], "down": {Cluster: "down"}}
	config.CurrentContext = "up"
	path := filepath.Join(h.t.TempDir(), "kubeconfig")
	h.check(clientcmd.WriteToFile(*config, path))
	return path
}
