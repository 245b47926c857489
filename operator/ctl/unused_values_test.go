package ctl

import (
	"strings"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// withValuesChart adds a chart that reads its values in the ways that real ones do.
func withValuesChart(files map[string]string) map[string]string {
	files["web/Chart.yaml"] = `{apiVersion: v2, name: web, version: 1.0.0,
  dependencies: [{name: db, alias: cache, version: 1.0.0, condition: cache.wanted, tags: [storage]}]}`
	files["web/values.yaml"] = `{replicaCount: 1, image: {tag: v1}, labels: {}, config: {level: info}, server: {port: 80}, probe: {path: /}, stale: 1,
  monitor: {enabled: false, limits: {cpu: 1}, interval: 1s}}`
	files["web/templates/a.yaml"] = `apiVersion: v1
kind: ConfigMap
metadata: {name: web, labels: {{ toJson .Values.labels }} }
data:
  random: {{ randAlphaNum 20 | quote }}
  plain: "{{ .Values.replicaCount }} {{ $.Values.image.tag }} {{ .Values.server.port }} {{ .Values.unlisted }} {{ .Values.config.level }}"
  config: {{ tpl (toJson .Values.config) . | quote }}
  {{- with .Values.probe }}
  probe: "{{ .path }} {{ .scheme }} {{ index . "by-index" }}"
  {{- end }}
  {{- if .Values.monitor.enabled }}
  monitor: {{ toJson .Values.monitor.limits | quote }}{{ .Values.monitor.interval }}{{ .Values.monitor.timeout }}
  {{- end }}`
	files["web/charts/db/Chart.yaml"] = "{apiVersion: v2, name: db, version: 1.0.0}"
	files["web/charts/db/values.yaml"] = "{memory: 1}"
	files["web/charts/db/templates/a.yaml"] = `{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {a: "{{ .Values.memory }} {{ .Values.global.registry }}"}}`
	return files
}

func TestLintWarnsOfAValueThatChangesNothing(t *testing.T) {
	const unread = " changes nothing, since the chart does not read it"
	for spec, want := range map[string]string{
		"values:\n    image: {tag: v2}\n    replicaCont: 2":       ":9: warning: Addon a: spec.values.replicaCont" + unread + "; did you mean replicaCount?",
		"valuesYAML: |\n    # Pinned.\n    image:\n      Tag: v2": ":10: warning: Addon a: spec.valuesYAML.image.Tag" + unread + "; did you mean tag?",
		"values: {replicas: 2}":                                   "spec.values.replicas" + unread + "; did you mean replicaCount?",
		"values: {port: 81}":                                      "spec.values.port" + unread + "; did you mean server.port?",
		"values: {ingress: {a: 1, b: 2}}":                         "spec.values.ingress" + unread,
		"values: {probe: {paht: /ready}}":                         "spec.values.probe.paht" + unread + "; did you mean path?",
		"values: {monitor: {enable: true}}":                       "spec.values.monitor.enable" + unread + "; did you mean enabled?",
		"values: {cache: {memroy: 2}}":                            "spec.values.cache.memroy" + unread + "; did you mean memory?",
		"values: {global: {regstry: a}}":                          "spec.values.global.regstry" + unread + "; did you mean registry?",
		"values: {config: {levels: all}, replicaCont: 2}":         "spec.values.replicaCont" + unread + "; did you mean replicaCount?",
		"valuesFrom: [{kind: ConfigMap, name: values}]":           "image.tags in ConfigMap a/values key values.yaml" + unread + "; did you mean tag?",
		"valuesFrom: [{kind: Secret, name: values}]":              "a value in Secret a/values key values.yaml" + unread + "; did you mean replicaCount?",
	} {
		inFolder(t, withValuesChart(map[string]string{"a.yaml": webAddon("a", spec) + `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "image: {tags: v2}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {values.yaml: "{replicaCont: hunter2, hunter2: true}"}}`}))
		if out := wantRun(t, "lint -f a.yaml --chart web", exit.Yes, want+"\n"); strings.Count(out, "\n") != 1 || strings.Contains(out, "hunter2") {
			t.Errorf("for %s, want one warning and no secret:\n%s", spec, out)
		}
	}
}

func TestLintIsSilentOnValuesThatAChartMayRead(t *testing.T) {
	for _, spec := range []string{
		"values: {replicaCount: 1, image: {tag: v1}, stale: 2}",
		"values: {labels: {team: a}, config: {levels: all, more: {a: 1}}}",
		"values: {unlisted: '', probe: {scheme: '', by-index: ''}}",
		"values: {monitor: {interval: 2s, timeout: 1s, limits: {gpu: 1, memory: 1}}}",
		"values: {cache: {wanted: false, memory: 2, global: {registry: b}}, tags: {storage: true}, global: {registry: a, forOtherCharts: 1}}",
		"values: {own: a, monitor: {limits: {cpu: '{{ .Values.own }}'}}}",
		"values: {image: null}\n  valuesYAML: 'image: {tag: v3}'",
		"valuesYAML: |\n    shared: {labels: &labels {team: a}}\n    labels: *labels",
	} {
		inFolder(t, withValuesChart(map[string]string{"a.yaml": webAddon("a", spec)}))
		wantRun(t, "lint -f a.yaml --chart web", exit.Yes, "nothing wrong")
	}
}
