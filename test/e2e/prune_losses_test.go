package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// serviceYAML selects the pods of the zero workload, and takes more members for its spec.
func serviceYAML(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: web}, ports: [{port: 80}], %s}}", name, spec)
}

func readerRole(name, resource string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s}, rules: [{apiGroups: [""], resources: [%[2]s], verbs: [get]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: ServiceAccount, name: web}]`, name, resource)
}

func TestDiffWarnsOfWhatAPruneTakesAway(t *testing.T) {
	h := shared(t)
	web := workload{pod: "serviceAccountName: web, volumes: [{name: a, configMap: {name: mounted}}]", container: "envFrom: [{secretRef: {name: env}}]"}.yaml()
	account := "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}"
	h.install(chartOf(web, account, serviceYAML("front", ""), readerRole("lost", "pods"), readerRole("renamed", "services"),
		chartConfigMap("mounted", ""), chartConfigMap("borrowed", ""), chartConfigMap("unused", ""), "{apiVersion: v1, kind: Secret, metadata: {name: env}}"))
	h.kubectlApply(workload{name: "neighbour", container: "envFrom: [{configMapRef: {name: borrowed}}]"}.yaml())

	next := h.publish(h.name, chartOf(web, account, readerRole("successor", "services")))
	var list struct {
		Items []struct {
			Findings []struct{ Reason, Message string }
		}
	}
	h.diff(h.addonYAML(h.name, next), "--fail-on", "warning", "-o", "json").wantCode(1).decode(&list)
	warned := map[string]string{}
	for _, finding := range list.Items[0].Findings {
		_, rest, _ := strings.Cut(finding.Message, "/")
		warned[strings.Fields(rest)[0]] = finding.Reason
	}
	wantSame(h, "the warnings", warned, map[string]string{
		"front": "AddressPruned", "lost": "PrunedInUse", "mounted": "PrunedInUse", "borrowed": "PrunedInUse", "env": "PrunedInUse",
	})
}
