package e2e

import (
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"

	v1 "ballast.sh/ballast/addons/api/v1"
)

const webImagePath = ".spec.template.spec.containers[0].image"

// webWorkload is a workload named web, whose count and image come from the values.
func webWorkload(kind string) string {
	apiVersion, selector := "apps/v1", "{matchLabels: {app: web-"+kind+"}}"
	if kind == "ReplicationController" {
		apiVersion, selector = "v1", "{app: web-"+kind+"}"
	}
	return fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: web}
spec:
  {{- with .Values.replicas }}
  replicas: {{ . }}
  {{- end }}
  selector: %s
  template:
    metadata: {labels: {app: web-%[2]s}}
    spec:
      containers:
      - name: web
        image: {{ .Values.image }}
        resources: {requests: {cpu: 10m}}
`, apiVersion, kind, selector)
}

// webChart is a Deployment and a ConfigMap, both named web.
func webChart() chartFiles {
	return chartFiles{
		"values.yaml":               "{replicas: 1, image: 'web:1', colour: red, shape: round}",
		"templates/deployment.yaml": webWorkload("Deployment"),
		"templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {colour: {{ .Values.colour }}, shape: {{ .Values.shape }} }
`,
	}
}

func webHPA(kind string) string {
	apiVersion := "apps/v1"
	if kind == "ReplicationController" {
		apiVersion = "v1"
	}
	return fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: %s, kind: %s, name: web}}
`, apiVersion, kind)
}

// waitYieldedFor waits until the status yields a path for a reason, and returns to whom.
func (a *testAddon) waitYieldedFor(path, reason string) string {
	a.h.t.Helper()
	matches := func(y v1.YieldedField) bool { return y.Path == path && y.Reason == reason }
	yielded := a.waitFor(path+" yielded as "+reason, func(addon *v1.Addon) bool {
		return slices.ContainsFunc(addon.Status.Yielded, matches)
	}).Status.Yielded
	return yielded[slices.IndexFunc(yielded, matches)].To
}

func wantSame[T any](h *harness, what string, got, want T) {
	h.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.fail("%s (-want +got):\n%s", what, diff)
	}
}
