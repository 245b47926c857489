package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
)

// Paths for field and its kin.
const (
	podSpec        = ".spec.template.spec"
	firstContainer = podSpec + ".containers[0]"
	firstImage     = firstContainer + ".image"
)

// releaseName stands for the Addon's name in a chart.
const releaseName = "{{ .Release.Name }}"

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// chartOf is a chart whose one template has these documents.
func chartOf(documents ...string) chartFiles {
	return chartFiles{"templates/all.yaml": strings.Join(documents, "\n---\n")}
}

// chartConfigMap takes the members of its data.
func chartConfigMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {%s}\n", name, data)
}

// chartSetting is a ConfigMap that makes any change of the value "setting" an upgrade.
var chartSetting = chartConfigMap("settings", `setting: "{{ .Values.setting }}"`)

// workload is a manifest whose pods are labelled app: NAME, and have a container named web.
// The zero value is the Deployment web, with the image web:1.
type workload struct {
	kind, name, image string
	// These are more members, in YAML's flow style, for the spec, the pod's metadata, its spec and its container.
	spec, podMetadata, pod, container string
	// sidecar is a second container.
	sidecar string
}

func (w workload) yaml() string {
	kind, name := cmp.Or(w.kind, "Deployment"), cmp.Or(w.name, "web")
	labels := "{app: " + name + "}"
	selector := "{matchLabels: " + labels + "}"
	if kind == "ReplicationController" {
		selector = labels
	}
	return fmt.Sprintf(`apiVersion: %s
kind: %s
metadata: {name: %s}
spec: {
  selector: %s,
  template: {
    metadata: {labels: %s, %s},
    spec: {containers: [{name: web, image: "%s", %s}, %s], %s}},
  %s}
`, workloadAPIVersion(kind), kind, name, selector, labels, w.podMetadata, cmp.Or(w.image, "web:1"), w.container, w.sidecar, w.pod, w.spec)
}

func workloadAPIVersion(kind string) string {
	if kind == "ReplicationController" {
		return "v1"
	}
	return "apps/v1"
}

// webWorkload takes its count and its image from the values.
func webWorkload(kind string) workload {
	return workload{
		kind: kind, image: "{{ .Values.image }}", container: "resources: {requests: {cpu: 10m}}",
		spec: "{{ with .Values.replicas }}replicas: {{ . }}{{ end }}",
	}
}

// webChart is a Deployment and a ConfigMap, both named web.
func webChart() chartFiles {
	return chartFiles{
		"values.yaml":               "{replicas: 1, image: 'web:1', colour: red, shape: round}",
		"templates/deployment.yaml": webWorkload("Deployment").yaml(),
		"templates/config.yaml":     chartConfigMap("web", "colour: {{ .Values.colour }}, shape: {{ .Values.shape }}"),
	}
}

// namedChart is a ConfigMap and a Deployment, both named after the Addon, so that several fit in one namespace.
// The value "refuse" makes its render fail.
func namedChart() chartFiles {
	return chartOf(
		"{{ with .Values.refuse }}{{ fail . }}{{ end }}",
		chartConfigMap(releaseName, "colour: {{ .Values.colour }}"),
		workload{name: releaseName, image: "{{ .Values.image }}", spec: "replicas: 1"}.yaml(),
	).With(chartFiles{"values.yaml": `{image: "web:1", colour: blue}`})
}

// Specs for namedChart: an upgrade that fails soon, and one that has all the time it needs.
const (
	brokenUpgrade = `{timeout: 3s, values: {image: "web:broken"}}`
	soundUpgrade  = `{timeout: 5m, values: {image: "web:2"}}`
)

// jobYAML takes more members for its metadata and for its spec.
func jobYAML(name, image, metadata, spec string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: %s, %s}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: "%s"}]}}, %s}
`, name, metadata, image, spec)
}

// chartHookJob takes the events, which more annotations may follow.
func chartHookJob(name, image, events string) string {
	return jobYAML(name, image, "annotations: {helm.sh/hook: "+events+"}", "backoffLimit: 0")
}

// webHPA scales the object of this kind that is named web.
func webHPA(apiVersion, kind string) string {
	return fmt.Sprintf(`apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: %s, kind: %s, name: web}}
`, apiVersion, kind)
}

// crdYAML defines a namespaced kind that takes any field. It serves these versions, and stores the last.
// More members may follow a version's name.
func crdYAML(group, kind string, versions ...string) string {
	text := fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
`, group, kind, strings.ToLower(kind)+"s")
	for i, version := range versions {
		text += fmt.Sprintf("  - {name: %s, served: true, storage: %v, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n",
			version, i == len(versions)-1)
	}
	return text
}

// apiGroup is the test's own.
func (h *harness) apiGroup() string { return h.name + ".example.com" }
