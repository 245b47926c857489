package e2e

import (
	"fmt"
	"testing"
)

func TestImagesListsWhatAnAddonRunsFromTheClusterOrFromFiles(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	pod := `{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: "%s"}]}}`
	chart := h.install(chartFiles{
		"values.yaml":         "tag: default",
		"templates/pod.yaml":  fmt.Sprintf(pod, "main", "example.com/main:{{ .Values.tag }}"),
		"templates/hook.yaml": fmt.Sprintf(pod, "hook, annotations: {helm.sh/hook: pre-delete}", "example.com/hook:{{ .Capabilities.KubeVersion.Minor }}"),
	}).get().Spec.Chart
	h.addonctl("images").wantCode(0).wantOutput("example.com/main:default\n", "example.com/hook:", "/coredns:", "make image")

	addon := fmt.Sprintf(`{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: next},
  spec: {chart: {name: %s, repository: "%s"}, valuesFrom: [{kind: ConfigMap, name: mine}]}}`, chart.Name, chart.Repository)
	values := "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {values.yaml: 'tag: mine'}}"
	dir := h.writeFiles(map[string]string{"addon.yaml": addon, "values.yaml": values})
	mark := h.mark()
	h.addonctl("images", "--kube-version=1.29", "-f", dir+"/addon.yaml").wantCode(2).wantOutput("ConfigMap kube-system/mine")
	listed := h.addonctl("images", "--kube-version=1.29", "-f", dir).wantCode(0).Stdout
	wantSame(h, "the files' images", listed, "example.com/hook:29\nexample.com/main:mine\n")
	h.wantEmpty("requests to the cluster", h.audited(mark).By(h.name))
}
