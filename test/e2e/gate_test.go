package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestDiffSaysWhatIsSoAndFailsOnWhatItIsToldTo(t *testing.T) {
	h := shared(t)
	label, selector := withLabel("team", h.name), "-l=team="+h.name
	a := h.install(namedChart(), label)
	gone := h.install(namedChart(), withName(h.name+"-gone"), label, withSpec("deletionPolicy: Delete"))
	chart := a.get().Spec.Chart
	files := func(spec string) string { return h.addonYAML(h.name, chart, label, withSpec(spec)) }
	want := func(manifests, result string, codes map[string]int, args ...string) {
		t.Helper()
		for gate, code := range codes {
			items := h.diff(manifests, append(args, "-o", "json", "--fail-on="+gate)...).wantCode(code).diffItems()
			wantSame(h, "the result", items[len(items)-1].Result, result)
		}
	}
	want(files(soundUpgrade), "Changed", map[string]int{"": 1, "stall,warning": 0, "change": 1})
	want(files("values: {refuse: never}"), "Stalls", map[string]int{"": 1, "stall": 1, "none": 0})
	want(files("{}"), "Deleted", map[string]int{"": 1, "stall": 0}, "--prune", selector)
	h.diff(files("{}"), "--prune", selector).wantOutput("prune Deployment " + h.namespace + "/" + gone.name)
	h.diff(files("{}")).wantCode(0)
	h.diff(files("{}"), "--fail-on=stalls").wantCode(2)

	h.valuesIn("ConfigMap", "values", "values.yaml", "{}")
	gone.upgrade(withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	want(files("{}")+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: "+h.namespace+"}, data: {values.yaml: '{}'}}", "NotInFiles", map[string]int{"": 0})

	a.update(withSpec(brokenUpgrade))
	a.waitRolledBack()
	want(files(brokenUpgrade), "RolledBack", map[string]int{"": 0, "stall": 1})
	a.upgrade(withSpec(soundUpgrade))
	h.diff(files(brokenUpgrade), "--fail-on=warning").wantCode(1).wantOutput("RolledBackBefore", "this same change")
	h.diff(files(brokenUpgrade), "--fail-on=warning", "--waive", h.name+"/RolledBackBefore=the image is there now").wantCode(0).wantOutput("Waived")
}

func TestDiffAndPreflightWarnOfWhatHasCausedOutages(t *testing.T) {
	h := shared(t)
	chart := chartOf(
		workload{container: "resources: {limits: {memory: {{ .Values.memory }}}}", pod: "nodeSelector: { {{ .Values.label }}: '' }", spec: "replicas: 0"}.yaml(),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+h.name+`}, rules: [{apiGroups: [""], resources: [pods, {{ .Values.more }}], verbs: [get]}]}`,
		"{{ if .Values.risky }}\n"+workload{kind: "DaemonSet", name: "proxy", image: "registry.example.com/kube-proxy:v1.28.3"}.yaml(),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: `+h.name+`},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: `+h.name+`}, subjects: [{kind: ServiceAccount, name: web, namespace: x}]}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: `+h.name+`}, webhooks: [
  {{- range $name, $more := dict "closed" "" "open" "failurePolicy: Ignore" "spares" "namespaceSelector: {matchLabels: {k: v}}" }}
  {name: {{ $name }}.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"},
   rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}], {{ $more }} },{{ end }}]}`+"\n{{ end }}",
	).With(chartFiles{"values.yaml": "{memory: 256Mi, label: kubernetes.io/os, more: ''}"})
	published := h.install(chart).get().Spec.Chart
	h.diff(h.addonYAML(h.name, published, withValues("memory: 1Gi")), "--fail-on=warning").wantCode(0)

	risky := h.addonYAML(h.name, published, withValues("{risky: true, memory: 64Mi, label: node-role.kubernetes.io/master, more: secrets}"))
	warnings := []string{
		"memory limit of web, from 256Mi to 64Mi", "get secrets", "to ServiceAccount web", `whenever it is down: closed.example.com"`,
		"RetiredNodeLabel", "KubeProxySkew",
	}
	h.diff(risky, "--fail-on=warning", "-o", "json").wantCode(1).wantOutput(warnings...).wantOutput("1.28 against the API server's")
	h.pipe(risky, h.command("addonctl", "preflight", h.name, "-f-", "--kube-version=1.35", "-o", "json")).wantCode(1).wantOutput(warnings...)
}

func TestAnUnrelatedBudgetBlocksNeitherPreflightNorARollout(t *testing.T) {
	h := shared(t)
	const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}}"
	strict := h.install(chartOf(workload{image: "{{ .Values.image }}"}.yaml(), budget), withName(h.name+"-strict"), withValues("image: 'web:1'"))
	a := h.install(namedChart())
	preflight := func(args ...string) commandResult {
		return h.addonctl(append([]string{"preflight", "--kube-version=1.35"}, args...)...)
	}
	waiver := "--waive=" + strict.name + "/BudgetBlocksDrain=it is drained by hand"
	preflight(a.name).wantCode(0)
	preflight(a.name, strict.name).wantCode(1).wantOutput("BudgetBlocksDrain")
	preflight(a.name, strict.name, waiver).wantCode(0).wantOutput("because it is drained by hand")
	preflight(strict.name, "--waive="+strict.name+"/BudgetBlocksDrain").wantCode(2)
	preflight(h.name + "-typo").wantCode(2)

	rollout := func(strictImage string, args ...string) commandResult {
		dir := h.writeFiles(map[string]string{
			"a.yaml":      h.addonYAML(a.name, a.get().Spec.Chart, withValues("colour: green")),
			"strict.yaml": h.addonYAML(strict.name, strict.get().Spec.Chart, withValues("image: '"+strictImage+"'")),
		})
		return h.addonctl(append([]string{"rollout", "-f", dir}, args...)...)
	}
	rollout("web:2").wantCode(1).wantOutput("wrote nothing", "Blocked")
	wantSame(h, "the generation", a.get().Generation, 1)
	rollout("web:1").wantCode(0)
	rollout("web:2", waiver).wantCode(0)
	wantSame(h, "the revisions", []int64{a.get().Status.Revision, strict.get().Status.Revision}, []int64{2, 2})
}

func TestWaitingForFilesCannotPassOnTheCommitBefore(t *testing.T) {
	h := shared(t)
	chart := h.publish(h.name, namedChart())
	commit := func(image, colour string) string {
		return filepath.Join(h.writeFiles(map[string]string{"all.yaml": strings.Join([]string{
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'colour: " + colour + "'}}",
			"{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: " + h.name + "}, spec: {namespace: " + h.namespace + ", timeout: 300s, " +
				"chart: {name: " + chart.Name + ", repository: '" + chart.Repository + "'}, valuesFrom: [{kind: ConfigMap, name: values}], " +
				"values: {image: '" + image + "', refuse: null}}}",
		}, "\n---\n")}), "all.yaml")
	}
	once := func(file string) commandResult { return h.addonctl("wait", "-f", file, "--timeout=0") }
	first := commit("web:1", "red")
	once(first).wantCode(3).wantOutput("NotApplied")
	h.kubectl("apply", "-f", first)
	h.addonctlWait("-f", first).wantCode(0)
	once(commit("web:2", "red")).wantCode(3).wantOutput("spec.values")
	once(commit("web:1", "green")).wantCode(3).wantOutput("ConfigMap")

	// This operator holds no Lease, so it has to answer a request at the end of the soak.
	second := commit("web:2", "green")
	waiting := h.background(h.command("addonctl", "wait", "-f", second, "--soak=2s"))
	h.waitPrinted(waiting, "does not have the files' version")
	h.kubectl("apply", "-f", second)
	h.waitPrinted(waiting, "Ready")
	if addon := h.addon(h.name).get(); addon.Status.Acknowledged.Check == "" || addon.Annotations[v1.CheckAnnotation] == "" {
		h.fail("the operator was not asked for a sign of life")
	}
	h.object("Deployment", h.name).wantField(firstImage, "web:2")
}
