package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/tools"
)

// fluxChart has a Secret, a ConfigMap that a value turns off, and a Deployment that tells false from "false".
var fluxChart = chartFiles{
	"values.yaml": "{tag: v1, password: '', debug: true, extra: true, colour: none}",
	"templates/all.yaml": `
{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: "{{ .Values.password }}"}}
---
{{ if .Values.extra }}{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}{{ end }}
---
` + workload{
		image: "web:{{ .Values.tag }}", podMetadata: "annotations: {colour: {{ .Values.colour }}, log: {{ if .Values.debug }}debug{{ else }}info{{ end }}}",
	}.yaml(),
}

const fluxPatch = `{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/template/spec/hostname", "value": "patched"}]'}`

// installAsFlux leaves what helm-controller does: a release named for both namespace and HelmRelease, objects that are patched and
// labelled, and a record in the storage namespace.
func (h *harness) installAsFlux(helmRelease, home, storage string, flags ...string) v1.Chart {
	h.t.Helper()
	dir := h.writeFiles(map[string]string{
		"kustomization.yaml": fmt.Sprintf("resources: [all.yaml]\npatches: [%s]\n"+
			"labels: [{pairs: {helm.toolkit.fluxcd.io/name: %s, helm.toolkit.fluxcd.io/namespace: %s}}]", fluxPatch, helmRelease, home),
		"patch": "#!/bin/sh\ncd \"${0%/*}\" && cat >all.yaml && " + h.program("kubectl") + " kustomize .\n",
	})
	h.check(os.Chmod(dir+"/patch", 0o700))
	chart, release := h.publish(h.name, fluxChart), h.namespace+"-"+helmRelease
	h.helm(append([]string{"install", release, chart.Name, "--repo", chart.Repository, "--post-renderer", dir + "/patch"}, flags...)...)

	var record corev1.Secret
	stored := h.object("Secret", "sh.helm.release.v1."+release+".v1")
	stored.into(&record)
	stored.delete()
	record.ObjectMeta = metav1.ObjectMeta{Namespace: storage, Name: record.Name, Labels: record.Labels}
	h.check(h.Client.Create(h.ctx, &record))
	return chart
}

func (h *harness) waitNoHelmRecord() {
	h.t.Helper()
	h.eventually("Helm's record to go", func() error {
		if records := h.list("Secret", "owner=helm"); len(records) > 0 {
			return fmt.Errorf("%s is there", records[0].GetName())
		}
		return nil
	})
}

func (r commandResult) wantNoOutput(h *harness, texts ...string) {
	h.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Stdout+r.Stderr, text) {
			h.t.Errorf("the output has %q:\n%s%s", text, r.Stderr, r.Stdout)
		}
	}
}

func TestAHelmReleaseIsAdoptedOnceItIsKnownToBeGone(t *testing.T) {
	h := exclusive(t)
	operator, proxy := h.newProxiedOperator()
	home := h.in(h.name + "-flux")
	h.createNamespace(home.namespace)
	h.apply("user", crdYAML("helm.toolkit.fluxcd.io", "HelmRelease", "v2"))
	h.apply("user", strings.ReplaceAll(crdYAML("source.toolkit.fluxcd.io", "HelmRepository", "v1beta2"), "repositorys", "repositories"))
	h.kubectl("wait", "--for=condition=Established", "crd/helmreleases.helm.toolkit.fluxcd.io", "crd/helmrepositories.source.toolkit.fluxcd.io")
	operator.start()
	chart := h.installAsFlux("web", home.namespace, home.namespace, "--set", "tag=v2,password=s3cret-word,debug=false,colour=red")
	home.valuesIn("ConfigMap", "settings", "values.yaml", "tag: v2")
	home.apply("user", "{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {word: s3cret-word, debug: 'false'}}")
	home.kubectlApply(fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1beta2
kind: HelmRepository
metadata: {name: charts}
spec: {url: %q}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  targetNamespace: %s
  maxHistory: 3
  chart: {spec: {chart: %s, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {colour: red, password: placeholder}
  valuesFrom:
  - {kind: ConfigMap, name: settings}
  - {kind: Secret, name: private, valuesKey: word, targetPath: password}
  - {kind: Secret, name: private, valuesKey: debug, targetPath: debug}
  - {kind: Secret, name: absent, optional: true}
  postRenderers: [{kustomize: {patches: [%s]}}]
`, chart.Repository, h.namespace, chart.Name, fluxPatch))
	before := h.runningOf("web", "app=web")

	plain := h.publish("plain", chartOf(chartConfigMap("plain", "")))
	h.helm("install", "plain", plain.Name, "--repo", plain.Repository)
	h.addonctl("adopt", "--all", "-n", h.namespace).wantCode(1).wantOutput("  name: web\n", "give --repository", "incomplete")
	h.addonctl("adopt", "--all", "-n", h.namespace, "--repository", plain.Repository).wantCode(0).wantOutput("  name: web\n", "  name: plain\n")

	start := h.mark()
	h.addonctl("adopt", "web", "--repository", chart.Repository+"/absent", "--repository", chart.Repository).wantCode(0).
		wantOutput("repository: "+chart.Repository+"\n", "ballast.sh/helm-storage-namespace: "+home.namespace)
	a, result := h.adopt("web")
	h.kubectl("annotate", "ballast", a.name, "ballast.sh/helm-storage-namespace-") // Flux's labels show it too.
	result.wantOutput("changes nothing", "flux suspend helmrelease web -n "+home.namespace, "no equivalent of maxHistory", "value .debug is fixed")
	result.wantNoOutput(h, "s3cret-word", "placeholder", ".password is fixed", "debug: false", "tag: v2", "helm upgrade", "toolkit.fluxcd.io/name")
	a.waitStalled("ObjectHeld", "HelmRelease "+home.namespace+"/web", "suspend")

	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if !strings.Contains(r.URL.Path, "/helmreleases/") {
			apiServer.ServeHTTP(w, r)
			return
		}
		http.NotFound(w, r) // This is a proxy's word, and not the server's.
	})
	home.kubectl("delete", "helmrelease", "web")
	h.addonctl("adopt", "web").wantCode(2).wantOutput("--release " + h.namespace + "-web")
	h.addonctl("adopt", "web", "--release", h.namespace+"-web", "--repository", chart.Repository, "--show-secrets").wantCode(0).
		wantOutput("ballast.sh/helm-storage-namespace: "+home.namespace, "If Flux runs in another").wantNoOutput(h, "To stop", "toolkit.fluxcd.io/name")
	h.waitPrinted(operator.Process, "cannot read HelmRelease")
	h.wantEmpty("writes while the HelmRelease may exist", h.objectWrites(start))

	proxy.Intercept(nil)
	a.waitReady()
	h.wantStillRunning(before, "web", "app=web")
	h.object("Deployment", "web").wantField(".metadata.labels", `{"ballast.sh/addon":"web"}`)
	home.waitNoHelmRecord()
	h.wantNoRequests(h.settle())

	home.valuesIn("ConfigMap", "settings", "values.yaml", "tag: v3")
	h.object("Deployment", "web").waitField(firstImage, "web:v3")
}

// The shared cluster has none of Flux's CRDs, as after `flux uninstall`.
func TestAReleaseThatFluxHasLeftIsPrunedAndRetiredLikeAnyOther(t *testing.T) {
	h := shared(t)
	storage := h.in(h.name + "-records")
	h.createNamespace(storage.namespace)
	chart := h.installAsFlux("w", "flux-system", storage.namespace)
	before := h.runningOf("web", "app=web")

	a := h.createAddon(nil, withChart(chart), withValues("extra: false"),
		withSpec(fmt.Sprintf("{releaseName: %s-w, patches: [%s]}", h.namespace, fluxPatch)),
		func(addon *v1.Addon) {
			metav1.SetMetaDataAnnotation(&addon.ObjectMeta, "ballast.sh/helm-storage-namespace", storage.namespace)
		})
	a.waitStalled("ObjectHeld", "HelmRelease flux-system/w", "spec.adopt")

	a.upgrade(withSpec("adopt: true"))
	h.wantStillRunning(before, "web", "app=web")
	h.object("ConfigMap", "extra").waitGone()
	storage.waitNoHelmRecord()
}

func TestTheWaysBackToHelmRunAsPrinted(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../docs/guides/migrate.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(guide), "### To Helm")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	for i, version := range []string{"Helm 3", "Helm 4"} {
		t.Run(version, func(t *testing.T) {
			h := shared(t)
			helm := h.program("helm")
			if version == "Helm 4" {
				var err error
				helm, err = tools.Helm4(h.ctx)
				h.check(err)
			}
			h.valuesIn("Secret", "private", "values.yaml", "{password: s3cret-word, tag: v2}")
			a := h.install(fluxChart, withSpec("{valuesFrom: [{kind: Secret, name: private}], patches: ["+fluxPatch+"]}"))
			before := h.runningOf("web", "app=web")
			chart := a.get().Spec.Chart

			pull := fmt.Sprintf("helm pull %s --repo %s && mv ./*.tgz chart.tgz\n", chart.Name, chart.Repository)
			const upgrade = `helm upgrade "$RELEASE" chart.tgz -n "$NAMESPACE" -f values.yaml --set tag=v3`
			dir := t.TempDir()
			run := func(script string) {
				cmd := h.command("/bin/sh", "-ec", script)
				path := []string{filepath.Dir(helm), filepath.Dir(h.program("addonctl")), filepath.Dir(h.program("kubectl")), os.Getenv("PATH")}
				cmd.Dir = dir
				cmd.Env = append(cmd.Env, "PATH="+strings.Join(path, ":"), "ADDON="+a.name, "RELEASE="+a.name, "NAMESPACE="+h.namespace)
				h.run(cmd).wantCode(0).wantOutput("STATUS: deployed")
			}
			run(pull + blocks[0][1] + blocks[1+i][1])
			h.wantStillRunning(before, "web", "app=web")
			h.object("Secret", "web").wantField(".data.password", base64Of("s3cret-word"))

			run(upgrade)
			h.object("Deployment", "web").wantField(firstImage, "web:v3")
		})
	}
}
