package e2e

import (
	"strings"
	"testing"
)

// passwordChart puts values into Secrets as they are, within text, encoded, and through a hook. No key's name gives one away.
var passwordChart = chartOf(`
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  plain: {{ .Values.db.plain | quote }}
  url: {{ printf "db://app:%s@db" (urlquery .Values.db.escaped) | quote }}
  pin: {{ .Values.pin | quote }}
  users: {{ toJson .Values.users | quote }}
---
{apiVersion: v1, kind: Secret, metadata: {name: setup, annotations: {helm.sh/hook: pre-install}}, stringData: {first: {{ .Values.first }} }}
`, workload{image: "web:{{ .Values.tag }}"}.yaml())

const passwordValues = `{tag: v7, pin: 731942, first: hook-w0rd, db: {plain: pl41n, escaped: "a b&c/d", port: 5432}, users: [{word: l1sted}]}`

var passwords = []string{"731942", "hook-w0rd", "pl41n", "a b&c/d", "l1sted"}

func TestAdoptPrintsNoPasswordAndLosesNone(t *testing.T) {
	h := shared(t)
	chart := h.helmInstall(passwordChart, "-f", h.writeFiles(map[string]string{"values.yaml": passwordValues})+"/values.yaml")
	secret := h.object("Secret", "web")
	data, before := secret.field(".data"), h.runningOf("web", "app=web")

	h.addonctl("adopt", h.name, "--repository", chart.Repository).wantCode(0)
	a, result := h.adopt(h.name, "--repository", chart.Repository)
	result.wantOutput("tag: v7", "port: 5432")
	for _, password := range passwords {
		if strings.Contains(result.Stdout+result.Stderr, password) {
			t.Errorf("adopt printed %q", password)
		}
	}
	a.waitReady()
	h.wantStillRunning(before, "web", "app=web")
	a.setValues(`{"tag": "v8"}`)
	a.waitRevision(2)
	secret.wantField(".data", data)
}

func TestAdoptShowsSecretsWhenAsked(t *testing.T) {
	h := shared(t)
	chart := h.helmInstall(passwordChart, "-f", h.writeFiles(map[string]string{"values.yaml": passwordValues})+"/values.yaml")
	h.addonctl("adopt", h.name, "--repository", chart.Repository, "--show-secrets").wantCode(0).wantOutput(passwords...)
	if h.object("Secret", h.name+"-secret-values").exists() {
		t.Error("--show-secrets wrote to the cluster")
	}
}

func TestAdoptRefusesToOverwriteARotatedPassword(t *testing.T) {
	h := shared(t)
	chart := h.helmInstall(adoptableChart, "--set", "token=first-token,replicas=0")
	h.object("Secret", "web").patch("kubectl-edit", "stringData: {token: second-token}")
	h.addonctl("adopt", h.name, "--repository", chart.Repository).wantCode(1).wantOutput(".data.token", "Secret "+h.namespace+"/web")
}

func TestAdoptPrintsNoCredentialOfARunningAddon(t *testing.T) {
	const env = "env: [{name: AWS_SECRET_ACCESS_KEY, value: cl0ud-key}]"
	h := shared(t)
	h.kubectlApply(workload{name: "cluster-autoscaler", container: "args: [--cloud-provider=aws, '--nodes=1:2:pool'], " + env}.yaml())
	result := h.addonctl("adopt", "cluster-autoscaler", "-n", h.namespace).wantCode(0).wantOutput("No pod would restart")
	if strings.Contains(result.Stdout+result.Stderr, "cl0ud-key") {
		t.Errorf("adopt printed the key:\n%s", result.Stdout)
	}
	h.object("Secret", "cluster-autoscaler-secret-values").waitExists()

	// This chart has no value for variables, and a patch cannot come from a Secret.
	h.kubectlApply(strings.ReplaceAll(workload{name: "metrics-server", container: "ports: [{name: https, containerPort: 443}], " + env}.yaml(), "app:", "k8s-app:"))
	result = h.addonctl("adopt", "metrics-server", "-n", h.namespace).wantCode(1).wantOutput("--show-secrets")
	wantSame(h, "what is piped to kubectl", result.Stdout, "")
}
