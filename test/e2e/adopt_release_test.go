package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ballast.sh/ballast/store"
)

// adoptableChart generates a password, has its checksum in the pod template, and has an install hook.
var adoptableChart = chartFiles{
	"values.yaml": "{replicas: 1, tag: v1, token: '', extra: true}",
	"templates/all.yaml": `
{{- $password := randAlphaNum 20 }}
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: {{ $password | quote }}, token: {{ .Values.token | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  kept: "1"
  {{- if .Values.extra }}
  dropped: "2"
  {{- end }}
---
` + workload{
		image: "web:{{ .Values.tag }}", spec: "replicas: {{ .Values.replicas }}",
		podMetadata: "annotations: {checksum: {{ sha256sum $password | quote }}}", container: "resources: {requests: {cpu: 1000m}}",
	}.yaml(),
	"templates/hook.yaml": `
apiVersion: v1
kind: ConfigMap
metadata:
  name: install-hook
  annotations: {helm.sh/hook: "pre-install,post-install", helm.sh/hook-delete-policy: hook-succeeded}
`,
}

func TestAdoptSaysThatItUndoesAPostRenderer(t *testing.T) {
	h := shared(t)
	script := filepath.Join(t.TempDir(), "post-renderer")
	h.check(os.WriteFile(script, []byte("#!/bin/sh\nsed 's/priority: 0/hostname: added/'\n"), 0o700))
	chart := h.helmInstall(chartOf(workload{pod: "priority: 0"}.yaml()), "--post-renderer", script)
	h.addonctl("adopt", h.name, "--repository", chart.Repository).wantCode(0).wantOutput(".spec.template.spec.hostname", "restarts its pods")
}

func TestAdoptsAHelmReleaseWithoutDisturbingIt(t *testing.T) {
	const token = "s3cret-t0ken"
	h := shared(t)
	chart := h.helmInstall(adoptableChart, "--set", "token="+token)
	deployment, secret := h.object("Deployment", "web"), h.object("Secret", "web")
	deployment.scale("some-autoscaler", 3)
	before, password, watch := h.runningOf("web", "app=web"), secret.field(".data"), deployment.watchReplicas()
	start := h.mark()

	a := h.createAddon(nil, withChart(chart))
	a.waitStalled("ObjectHeld", "adopt")
	h.wantEmpty("writes without adopt", h.objectWrites(start))

	h.addonctl("adopt", h.name).wantCode(2).wantOutput("--repository")
	_, result := h.adopt(h.name, "--repository", chart.Repository, "--save-values")
	result.wantOutput("No pod would restart", "helm uninstall")
	if strings.Contains(result.Stdout+result.Stderr, token) {
		t.Error("--save-values printed a value")
	}
	a.waitReady()
	h.wantStillRunning(before, "web", "app=web")
	secret.wantField(".data", password)
	if hooks := h.requests(start).Writes().Named("install-hook"); len(hooks) > 0 || h.object("ConfigMap", "install-hook").exists() {
		t.Errorf("the install hook ran:\n%v", hooks)
	}

	h.waitNoHelmRecord()
	start = h.mark()
	h.run(h.command("helm", "uninstall", h.name)).wantCode(1).wantOutput("not found")
	h.wantEmpty("deletions by helm uninstall", h.audited(start).In(h.namespace).Verb("delete"))

	a.upgrade(withValues("tag: v2"))
	deployment.wantField(firstImage, "web:v2")
	watch.wantNoDips()
}

func TestAdoptedReleaseGoesBackToHelm(t *testing.T) {
	h := shared(t)
	chart := h.helmInstall(adoptableChart.With(chartFiles{
		"templates/all.yaml": strings.Replace(adoptableChart["templates/all.yaml"], "randAlphaNum 20", `"fixed"`, 1),
	}), "--set", "tag=v7")
	deployment := h.object("Deployment", "web")
	deployment.scale("some-autoscaler", 3)
	before, watch := h.runningOf("web", "app=web"), deployment.watchReplicas()
	a, _ := h.adopt(h.name, "--repository", chart.Repository)
	a.waitReady()

	values := h.kubectl("get", "ballast", a.name, "-o", "jsonpath={.spec.values}").Stdout
	a.delete()
	a.waitGone()
	h.pipe(values, h.command("helm", "upgrade", "--install", h.name, chart.Name, "--repo", chart.Repository, "--version", chart.Version,
		"--take-ownership", "--no-hooks", "-f", "-", "--set", "replicas=3")).wantCode(0).wantOutput("STATUS: deployed")
	h.wantStillRunning(before, "web", "app=web")
	watch.wantNoDips()
}

func TestAdoptedConfigMapLosesTheKeyThatARevisionDrops(t *testing.T) {
	t.Parallel()
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {kept: '1', dropped: '2'}}"
	for installer, install := range map[string]func(*harness){
		"kubectl":             func(h *harness) { h.kubectlApply(manifest) },
		"kubectl server-side": func(h *harness) { h.kubectlApply(manifest, "--server-side") },
		"Helm 3":              func(h *harness) { h.helmInstall(adoptableChart, "--set", "replicas=0") },
		"as Helm 4 applies":   func(h *harness) { h.apply("helm", manifest) },
	} {
		t.Run(installer, func(t *testing.T) {
			h := shared(t)
			install(h)
			configMap := h.object("ConfigMap", "web")
			configMap.patch("someone", "{metadata: {labels: {theirs: a}}, data: {theirs: '3'}}")

			a := h.install(adoptableChart, withSpec("adopt: true"), withValues("replicas: 0"))
			configMap.wantField(".data", `{"dropped":"2","kept":"1","theirs":"3"}`)
			a.upgrade(withValues("{replicas: 0, extra: false}"))
			configMap.wantField(".data", `{"kept":"1","theirs":"3"}`)
			configMap.wantField(".metadata.labels.theirs", "a")
		})
	}
}

func TestAdoptionIsRefusedWhileSomeoneElseHoldsTheObject(t *testing.T) {
	t.Parallel()
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, %s}, data: {owner: %s}}"
	for name, test := range map[string]struct{ manager, metadata, holder, key string }{
		// With no namespace, there is no telling whether the Kustomization is gone.
		"Flux":    {"kustomize-controller", "labels: {kustomize.toolkit.fluxcd.io/name: shop}", "Flux", "shop"},
		"Argo CD": {"argocd-controller", "annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:ns/web'}", "Argo CD", "shop"},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			h.apply(test.manager, fmt.Sprintf(manifest, test.metadata, "theirs"))
			start := h.mark()
			a := h.createAddon(chartFiles{"templates/a.yaml": fmt.Sprintf(manifest, "", "ours")}, withSpec("adopt: true"))
			a.waitStalled("ObjectHeld", "ConfigMap "+h.namespace+"/web", test.holder, test.key)
			h.wantEmpty("the operator's writes", h.objectWrites(start))

			// The guide's way to make them let go.
			h.object("ConfigMap", "web").patch("kubectl-label", "metadata: {labels: null, annotations: null}")
			h.addonctl("retry", a.name).wantCode(0)
			a.waitReady()
			h.object("ConfigMap", "web").wantField(".data.owner", "ours")
		})
	}
	t.Run("an Addon", func(t *testing.T) {
		h := shared(t)
		first := h.install(chartFiles{"templates/a.yaml": fmt.Sprintf(manifest, "", "first")}, withName(h.name+"-first"))
		second := h.createAddon(chartFiles{"templates/a.yaml": fmt.Sprintf(manifest, "", "second")}, withSpec("adopt: true"))
		second.waitStalled("ObjectHeld", "Addon "+first.name)
		h.object("ConfigMap", "web").wantField(".data.owner", "first")
	})
}

func TestAnOrphanThatFluxHasTakenIsNotTakenBack(t *testing.T) {
	h := shared(t)
	// A mark that the chart itself sets shows no other holder.
	a := h.install(chartOf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {argocd.argoproj.io/instance: shop}}}"))
	chart, web := a.get().Spec.Chart, h.object("ConfigMap", "web")
	a.delete()
	a.waitEvents(store.Deleted, 1)
	web.patch("kustomize-controller", "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: shop}}")

	a = h.createAddon(nil, withChart(chart))
	a.waitStalled("ObjectHeld", "ConfigMap "+h.namespace+"/web", "Flux Kustomization shop")

	web.patch("kubectl-label", "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: null}}")
	h.addonctl("retry", a.name).wantCode(0)
	a.waitReady()
}

func TestAdoptCommandSaysWhatItCannotMatch(t *testing.T) {
	h := shared(t)
	h.addonctl("adopt", h.name).wantCode(2).wantOutput("no Helm release", "no built-in chart")
	h.addonctl("adopt", "coredns", "-n", h.namespace).wantCode(2).wantOutput("no Deployment " + h.namespace + "/coredns")

	chart := h.helmInstall(adoptableChart, "--set", "replicas=0")
	adopt := []string{"adopt", h.name, "--repository", chart.Repository}
	h.object("Deployment", "web").patch("kubectl-set", "spec: {template: {spec: {containers: [{name: web, image: web:by-hand}]}}}")
	h.addonctl(adopt...).wantCode(0).wantOutput("update Deployment", "restarts its pods")

	h.create("someone", "{apiVersion: v1, kind: Secret, metadata: {name: "+h.name+"-values}, stringData: {mine: a}}")
	h.addonctl(append(adopt, "--save-values")...).wantCode(1).wantOutput("already exists with other values")
	h.object("Secret", h.name+"-values").wantField(".data", `{"mine":"YQ=="}`)

	h.run(h.command("helm", "upgrade", h.name, chart.Name, "--repo", chart.Repository, "--set", "replicas=-1")).wantCode(1)
	h.addonctl(adopt...).wantCode(1).wantOutput("revision 2", "is failed")
}

// Like Grafana's, this chart's first checksum is of another password than the one it stores.
func TestAdoptionKeepsWhatAChartGeneratedBeforeItCouldLookItUp(t *testing.T) {
	h := shared(t)
	const password = `(dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "web") | b64dec | default (randAlphaNum 20))`
	template := strings.NewReplacer("randAlphaNum 20", password, "sha256sum $password", "sha256sum "+password).Replace(adoptableChart["templates/all.yaml"])
	chart := h.helmInstall(adoptableChart.With(chartFiles{"templates/all.yaml": template}))
	secret := h.object("Secret", "web")
	secret.patch("someone", "stringData: {password: rotated}")
	before := h.runningOf("web", "app=web")

	a, result := h.adopt(h.name, "--repository", chart.Repository)
	result.wantOutput("changes nothing")
	a.waitReady()
	h.wantStillRunning(before, "web", "app=web")
	secret.wantField(".data.password", "cm90YXRlZA==")
}
