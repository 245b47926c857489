package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// installManager makes a Deployment whose program has kubebuilder's default name, and which may update one resource of the namespace.
func (h *harness) installManager(name, resource string) {
	h.t.Helper()
	h.create("kubectl", workload{name: name, spec: "replicas: 0", pod: "serviceAccountName: " + name, container: "command: [/manager]"}.yaml()+
		fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s}, rules: [{apiGroups: ["", apps], resources: [%[2]s], verbs: [update]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s}]}`, name, resource))
}

func TestAFightOverAFieldThatTheChartDoesNotSetIsNamed(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	web := h.object("Deployment", "web")
	round := func() {
		web.patch("injector", "spec: {template: {metadata: {annotations: {mesh: 'on'}}}}")
		web.patch("policy", "spec: {template: {metadata: {annotations: {mesh: 'off'}}}}")
	}
	mark := h.settle()
	for range 6 {
		round()
	}
	a.waitCondition(v1.ConditionContested, "", "injector and policy keep changing .spec.template.metadata.annotations.mesh of Deployment")
	a.waitReady()
	h.addonctl("status", h.name, "--strict").wantCode(1).wantOutput("Contested", "injector and policy")
	wantSame(h, "the Contested events", len(a.history(store.Contested)), 1)
	h.kubectl("rollout", "status", "deployment/web")
	quiet := h.settle()
	h.before(store.FightWindow).wantNoRequests(quiet)
	h.wantEmpty("writes to managed objects", h.objectWrites(mark))

	h.addonctl("retry", h.name).wantCode(0)
	a.waitNot(v1.ConditionContested)
	round()
	a.waitCondition(v1.ConditionContested, "", "injector and policy")
}

func TestContestedNamesTheWorkloadsThatMayWriteTheObject(t *testing.T) {
	h := shared(t)
	h.installManager("old-operator", "configmaps")
	h.installManager("bystander", "services")
	a := h.install(webChart())
	for i := range 4 {
		h.object("ConfigMap", "web").patch("manager", "data: {colour: pink}")
		a.waitEvents(store.Repaired, min(i+1, 3))
	}
	candidate := "manager may be Deployment " + h.namespace + "/old-operator"
	if message := a.waitCondition(v1.ConditionContested, "", candidate).Message; strings.Contains(message, "bystander") {
		h.fail("a workload that may not write the ConfigMap is named: %s", message)
	}
	h.addonctl("history", h.name, "--type", "Contested").wantOutput("/old-operator")
	h.addonctl("status", h.name).wantOutput("/old-operator")
}

func TestIgnoringAContestedPathEndsTheFightAtOnce(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- {name: a.example.com, failurePolicy: Ignore, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: none, name: none}}}`, h.name)))
	for i := range 4 {
		h.object("ValidatingWebhookConfiguration", h.name).patch("controller", "[{op: replace, path: /webhooks/0/failurePolicy, value: Fail}]")
		a.waitEvents(store.Repaired, min(i+1, 3))
	}
	a.waitCondition(v1.ConditionContested, "", "failurePolicy")

	a.update(withSpec(`ignore: [{target: {kind: ValidatingWebhookConfiguration}, paths: ['.webhooks[name="a.example.com"].failurePolicy']}]`))
	addon := a.waitFor("the yield", func(addon *v1.Addon) bool { return len(addon.Status.Yielded) > 0 })
	if condition := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionContested); condition != nil {
		h.fail("the field is still contested: %s", condition.Message)
	}
}
