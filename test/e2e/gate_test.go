package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/port"
)

// This file holds what the tests of addonctl as a pipeline's gate have in common.

const (
	gateImage = ".spec.template.spec.containers[0].image"
	// gateBroken is an upgrade that fails soon, and gateFixed one that has all the time it needs.
	gateBroken = `{timeout: 3s, values: {image: "web:broken"}}`
	gateFixed  = `{timeout: 5m, values: {image: "web:2"}}`
)

// gateChart has a ConfigMap and a Deployment, both named after the release.
func gateChart() chartFiles {
	return chartFiles{
		"values.yaml": `{image: "web:1", colour: blue}`,
		"templates/all.yaml": `
{{- with .Values.refuse }}{{ fail . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {colour: {{ .Values.colour }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 1
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec: {containers: [{name: web, image: {{ .Values.image | quote }}}]}
`,
	}
}

// gateWait runs addonctl wait with time to spare.
func (h *harness) gateWait(args ...string) commandResult {
	h.t.Helper()
	return h.addonctl(append([]string{"wait", "--timeout=" + patience.String()}, args...)...)
}

// gateFleet writes a kubeconfig in which the context "gone" has no server, and the others are the test's cluster.
func (h *harness) gateFleet(contexts ...string) string {
	h.t.Helper()
	config, err := clientcmd.LoadFromFile(h.Kubeconfig)
	h.check(err)
	address, err := port.Reserve()
	h.check(err)
	working := config.Contexts[config.CurrentContext]
	config.Clusters["gone"] = &clientcmdapi.Cluster{Server: "https://" + address}
	config.Contexts, config.CurrentContext = map[string]*clientcmdapi.Context{}, contexts[0]
	for _, name := range contexts {
		config.Contexts[name] = working.DeepCopy()
		if name == "gone" {
			config.Contexts[name].Cluster = "gone"
		}
	}
	path := filepath.Join(h.t.TempDir(), "kubeconfig")
	h.check(clientcmd.WriteToFile(*config, path))
	return path
}

// gateDeny has an admission policy refuse the namespace's updates of a resource unless a CEL expression holds.
// It returns once the policy refuses the object's update after the change.
func (o *testObject) gateDeny(resource, expression string, change func(*unstructured.Unstructured)) (lift func()) {
	h := o.h
	h.t.Helper()
	h.apply("admin", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: [%[2]s]}]
  validations: [{expression: %[3]q, message: forbidden by policy}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, h.name, resource, expression))
	refuses := func(want bool) func() error {
		return func() error {
			object := o.get()
			change(object)
			_, err := o.client().Update(h.ctx, object, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}, strings.Split(resource, "/")[1:]...)
			if refused := err != nil && strings.Contains(err.Error(), "forbidden by policy"); refused != want || !refused && err != nil {
				return fmt.Errorf("refused: %t (error: %w)", refused, err)
			}
			return nil
		}
	}
	h.eventually("the policy to take effect", refuses(true))
	return func() {
		h.object("ValidatingAdmissionPolicyBinding", h.name).delete()
		h.eventually("the policy to end", refuses(false))
	}
}

type gateReport struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Suites   []struct {
		Name    string `xml:"name,attr"`
		Failure string `xml:"testcase>failure"`
	} `xml:"testsuite"`
}

func (h *harness) gateJUnit(path string) gateReport {
	h.t.Helper()
	data, err := os.ReadFile(path)
	h.check(err)
	var report gateReport
	if err := xml.Unmarshal(data, &report); err != nil {
		h.fail("%v in:\n%s", err, data)
	}
	return report
}

// gateAddonYAML is an Addon as a pipeline keeps it.
func gateAddonYAML(name, namespace string, chart v1.Chart, values string) string {
	return fmt.Sprintf(`apiVersion: ballast.sh/v1
kind: Addon
metadata: {name: %s}
spec:
  namespace: %s
  chart: {name: %s, repository: %q, version: %s}
  values: %s
`, name, namespace, chart.Name, chart.Repository, chart.Version, values)
}
