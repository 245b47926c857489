package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestARolloutToADistantClusterMakesOneRevisionOfEachAddon(t *testing.T) {
	h := shared(t)
	chart := h.publish(h.name, chartOf(chartConfigMap(releaseName, `pair: "{{ .Values.inline }} {{ .Values.setting }}"`)))
	names := []string{h.name + "-a", h.name + "-b", h.name + "-c", h.name + "-d"}
	files := func(value string) string {
		var documents []string
		for _, name := range names {
			from := withSpec("valuesFrom: [{kind: ConfigMap, name: " + name + "-values}]")
			documents = append(documents, h.addonYAML(name, chart, from, withValues("inline: "+value)),
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"-values}, data: {values.yaml: 'setting: "+value+"'}}")
		}
		return strings.Join(documents, "\n---\n")
	}
	h.rolloutOf(files("one")).wantCode(0)

	// One after another, these writes would take longer than the operator waits for the rest of a change.
	distant, user := h.proxy()
	distant.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.Method == http.MethodPut {
			time.Sleep(time.Second)
		}
		apiServer.ServeHTTP(w, r)
	})
	h.rolloutOf(files("two"), "--kubeconfig", user.Kubeconfig, "--no-review").wantCode(0)

	for _, name := range names {
		h.object("ConfigMap", name).wantField(".data.pair", "two two")
		h.kubectl("get", "ballast", name, "-o", "jsonpath=revision {.status.revision}.").wantOutput("revision 2.")
	}
}
