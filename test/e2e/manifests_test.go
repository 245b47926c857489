package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// manifestsAt serves documents as one file, and returns the chart that names it.
func (h *harness) manifestsAt(version string, documents ...string) v1.Chart {
	data := []byte(strings.Join(documents, "\n---\n"))
	url := h.repo.Put(version+"/install.yaml", data)
	return v1.Chart{Name: "plain", Format: v1.FormatManifests, Version: version, URL: url, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data))}
}

func TestManifestsGetAllThatAChartGets(t *testing.T) {
	h := shared(t)
	settings, web := h.object("ConfigMap", "settings"), h.object("Deployment", "web")
	first := []string{chartConfigMap("settings", `rule: "{{ $labels.pod }}"`), workload{spec: "replicas: 1"}.yaml(), chartConfigMap("old", "")}
	h.kubectlApply(strings.Join(first, "\n---\n"))
	web.waitField(".status.readyReplicas", "1")
	pods := h.podNames("app=web")

	patch := withSpec(`{adopt: true, patches: [{target: {kind: ConfigMap, name: settings}, patch: "data: {site: here}"}]}`)
	addon := h.install(nil, withChart(h.manifestsAt("v1", first...)), patch)
	settings.wantField(".data", `{"rule":"{{ $labels.pod }}","site":"here"}`)
	wantSame(h, "the pods after the adoption", h.podNames("app=web"), pods)
	settings.patch("kubectl-edit", "data: {rule: edited}")
	addon.waitChange(store.Repaired, ".data.rule")

	web.scale("autoscaler", 3)
	second := h.manifestsAt("v2", first[0], workload{image: "web:2", spec: "replicas: 1"}.yaml())
	h.diff(h.addonYAML(h.name, second, patch)).wantCode(1).wantOutput("web:1 → web:2", "prune ConfigMap "+h.namespace+"/old")
	addon.upgrade(withChart(second))
	web.wantField(".spec.replicas", "3")
	h.object("ConfigMap", "old").waitGone()
	h.wantNoRequests(h.settle())

	swapped := h.manifestsAt("v3", first[0])
	h.manifestsAt("v3", first[1])
	addon.update(withChart(swapped))
	addon.waitStalled("", swapped.Digest)
	swapped.Digest = ""
	addon.update(withChart(swapped))
	addon.waitStalled("InvalidSpec", "spec.chart.url needs digest")
	addon.update(withChart(h.manifestsAt("v4", "a: b\nc: d: e")))
	addon.waitStalled("RenderFailed", "line 2")
	web.wantField(firstImage, "web:2")

	h.addonctl("rollback", h.name).wantCode(0)
	web.wantField(firstImage, "web:1")
}

func TestManifestsInAConfigMapFollowItsEdits(t *testing.T) {
	h := shared(t)
	h.valuesIn("ConfigMap", "source", "manifests.yaml", chartConfigMap("made", "colour: red"))
	chart := v1.Chart{Name: "plain", Format: v1.FormatManifests, From: &v1.ChartSource{Kind: "ConfigMap", Name: "source"}}
	addon := h.install(nil, withChart(chart))
	h.valuesIn("ConfigMap", "source", "manifests.yaml", chartConfigMap("made", "colour: blue"))
	addon.waitRevision(2)
	h.object("ConfigMap", "made").wantField(".data.colour", "blue")

	addon.update(withSpec("chart: {format: Helm, from: {key: manifests.yaml}}"))
	addon.waitStalled("ChartUnavailable", "set chart.format to Manifests")
}

func TestManifestsManageACRDThatAChartCarriesTooWhicheverComesFirst(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"manifests first", "chart first"} {
		t.Run(order, func(t *testing.T) {
			h := shared(t)
			crd := func(versions ...string) string { return crdYAML(h.apiGroup(), "Gateway", versions...) }
			plain, live := h.addon(h.name+"-plain"), h.object("CustomResourceDefinition", "gateways."+h.apiGroup())
			installs := []func(){
				func() { h.install(nil, withName(plain.name), withChart(h.manifestsAt("v1", crd("v1")))) },
				func() { h.install(chartOf(chartSetting).With(chartFiles{"crds/gateway.yaml": crd("v1")})) },
			}
			if order == "chart first" {
				slices.Reverse(installs)
			}
			installs[0]()
			installs[1]()
			plain.upgrade(withChart(h.manifestsAt("v2", crd("v2", "v1"))))
			h.addon(h.name).upgrade(withValues("setting: new"))
			h.wantNoRequests(h.settle())
			live.wantField(".spec.versions[*].name", "v2 v1")
			live.wantField(`.metadata.labels.ballast\.sh/addon`, plain.name)
		})
	}
}
