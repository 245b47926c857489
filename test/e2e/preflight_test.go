package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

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
	return chartOf(fmt.Sprintf(`apiVersion: %s
kind: PodDisruptionBudget
metadata: {name: {{ .Release.Name }}}
spec: {%s, selector: {matchLabels: {app: {{ .Release.Name }}}}}`, apiVersion, rule),
		workload{name: releaseName, spec: fmt.Sprintf("replicas: %d", replicas)}.yaml())
}

// It is exclusive because preflight looks at every Addon in the cluster.
func TestPreflightBlocksWhatWouldBreakAndPassesTheRest(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	wantSame(h, "the results", h.preflight(1, "", "--kube-version=1.35"), map[string]string{"": "Blocked[{Blocker NoAddons}]"})

	const pick = `{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}policy/v1{{ else }}policy/v1beta1{{ end }}`
	h.install(preflightBudget(pick, "maxUnavailable: 1", 1), withName("picks"))
	wantSame(h, "the results", h.preflight(0, "", "--kube-version=1.35"), map[string]string{"picks": "Passed[]"})
	h.addonctl("preflight", "--kube-version=1.99").wantCode(0).wantOutput("newer than this build knows")
	h.addonctl("preflight", "--kube-version=next").wantCode(2)

	const hostile = "<b>]]>\x1b"
	files := h.addonYAML("coredns", v1.Chart{Name: "coredns"}, func(a *v1.Addon) { a.Spec.Namespace = "" })
	for name, chart := range map[string]chartFiles{
		"always":  preflightBudget("policy/v1beta1", "maxUnavailable: 1", 1),
		"lone":    preflightBudget("policy/v1", "minAvailable: 1", 1),
		"pair":    preflightBudget("policy/v1", "minAvailable: 1", 2),
		"rounded": preflightBudget("policy/v1", "minAvailable: 60%", 2),
		"old":     {"Chart.yaml": "{apiVersion: v2, name: old, version: 1.0.0, kubeVersion: <1.35.0-0}", "templates/c.yaml": ""},
		"fails":   {"templates/x.yaml": fmt.Sprintf(`{{ if eq .Capabilities.KubeVersion.Minor "35" }}{{ fail %q }}{{ end }}`, hostile)},
		"dated":   {"templates/x.yaml": "{apiVersion: v1, kind: Endpoints, metadata: {name: e}}"},
	} {
		files += "---\n" + h.addonYAML(name, h.publish(name, chart))
	}
	kubeadm := func(disabled bool) {
		h.in("kube-system").apply("kubeadm", fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: kubeadm-config}, data: {ClusterConfiguration: 'dns: {disabled: %v}'}}", disabled))
	}
	kubeadm(false)
	report := filepath.Join(t.TempDir(), "junit.xml")
	wantSame(h, "the results", h.preflight(1, files, "--kube-version=v1.35.1", "--junit", report), map[string]string{
		"always": "Blocked[{Blocker APIRemoved}]", "picks": "Passed[]", "dated": "Passed[{Warning APIDeprecated}]",
		"lone": "Blocked[{Blocker BudgetBlocksDrain}]", "rounded": "Blocked[{Blocker BudgetBlocksDrain}]", "pair": "Passed[]",
		"old": "Blocked[{Blocker RenderFailed}]", "fails": "Blocked[{Blocker RenderFailed}]",
		"coredns": "Blocked[{Blocker KubeadmOverwrites}]",
	})

	var failures []string
	for _, suite := range h.readJUnit(report).Suites {
		failures = append(failures, suite.Failures...)
	}
	if all := strings.Join(failures, "\n"); len(failures) != 6 || len(missingFrom(all, []string{"<b>]]>", "use policy/v1", "<1.35.0-0"})) > 0 {
		t.Errorf("the report's failures are:\n%s", all)
	}

	kubeadm(true)
	if got := h.preflight(1, files, "--kube-version=1.20"); got["coredns"] == "" || strings.Contains(got["coredns"], "KubeadmOverwrites") ||
		got["picks"] != "Passed[]" || got["always"] != "Passed[]" {
		t.Errorf("on a version that has only policy/v1beta1, with kubeadm told to keep off: %v", got)
	}
	h.pipe(files, h.command("addonctl", "preflight", "-f-", "--kube-version=1.35")).wantCode(1).wantPlainColumns().wantOutput("coredns  not known")

	fleet := "--kubeconfig=" + h.fleetKubeconfig("up", "down")
	wantSame(h, "the results", h.preflight(4, "", "--kube-version=1.35", "--all-contexts", fleet), map[string]string{"uppicks": "Passed[]", "down": "Unknown[{Unknown NoAnswer}]"})
	items := h.diff(h.addonYAML("picks", h.addon("picks").get().Spec.Chart), "--contexts=up,down", "-o", "json", fleet).wantCode(4).diffItems()
	wantSame(h, "a fleet's diff", items, []diffItem{{Context: "up", Name: "picks", Result: "Unchanged"}, {Context: "down", Result: "Unknown"}})
}
