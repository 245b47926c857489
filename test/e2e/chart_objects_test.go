package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/audit"
)

func TestAnotherOrderOrOtherCommentsApplyNothing(t *testing.T) {
	h := shared(t)
	first, second := chartConfigMap("first", "a: b, c: d"), chartConfigMap("second", "")
	a := h.install(chartOf(first, second))
	mark := h.settle()
	a.setChart(chartFiles{
		"templates/1.yaml": "# now first\n" + second + "---\n---\nnull\n---\n# the end",
		"templates/2.yaml": "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: first}, data: {c: d, a: b}}]}",
	})
	a.waitReady()
	h.wantNoObjectWrites(mark)
}

func TestAnObjectTwiceOrAnEmptyRenderStallsAndWritesNothing(t *testing.T) {
	h := shared(t)
	settings := chartConfigMap("settings", "a: b")
	a := h.install(chartOf(settings))
	mark := h.settle()
	a.setChart(chartFiles{"templates/one.yaml": settings, "templates/two.yaml": chartConfigMap("settings", "a: c")})
	a.waitStalled("RenderFailed", "ConfigMap "+h.name+"/settings", "one.yaml", "two.yaml")
	a.setChart(chartOf("{{ if .Values.enabled }}" + settings + "{{ end }}"))
	a.waitStalled("EmptyRender", "no objects")
	h.wantNoObjectWrites(mark)
	h.object("ConfigMap", "settings").wantField(".data.a", "b")
}

func TestAwkwardObjectsAreQuietAfterOneApply(t *testing.T) {
	h := shared(t)
	const ports = "[{name: tcp, %[1]s: 53}, {name: udp, %[1]s: 53, protocol: UDP}]"
	documents := []string{
		workload{name: "absent", container: "ports: " + fmt.Sprintf(ports, "containerPort")}.yaml(),
		workload{name: "nothing", container: "resources: null, env: [{name: A, value: '1'}, {name: B, value: $(A)}, {name: A, value: '2'}]"}.yaml(),
		workload{name: "empty", container: "resources: {}"}.yaml(),
		workload{name: "no-limits", container: "resources: {limits: {}, requests: null}"}.yaml(),
		workload{kind: "StatefulSet", name: "claims", spec: `replicas: 0, volumeClaimTemplates: [{metadata: {name: data, annotations: null},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]`}.yaml(),
		"{apiVersion: v1, kind: Service, metadata: {name: dns, annotations: {}}, spec: {ports: " + fmt.Sprintf(ports, "port") + "}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: nobody, labels: null}, subjects: [], roleRef: {kind: Role, name: r}}",
	}
	a := h.install(chartOf(append(documents, chartSetting)...))
	h.object("Service", "dns").wantField(".spec.ports[*].protocol", "TCP UDP")
	h.object("Deployment", "absent").wantField(firstContainer+".ports[*].protocol", "TCP UDP")
	h.object("Deployment", "nothing").wantField(firstContainer+".env", `[{"name":"B","value":"1"},{"name":"A","value":"2"}]`)

	a.upgrade(withValues("setting: new"))
	h.wantNoRequests(h.settle())
	writes := h.objectWrites(h.began).Where(func(r audit.Request) bool { return r.Name != "settings" })
	if len(writes) != len(documents) {
		h.fail("%d objects took these writes:\n%v", len(documents), writes)
	}
}

func TestAKeyThatLeavesStringDataIsGone(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf("apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {{ toJson .Values }}"), withValues("{a: a, b: b}"))
	a.upgrade(withValues("{a: a, c: c}"))
	h.object("Secret", "s").wantField(".data", `{"a":"YQ==","c":"Yw=="}`)
}

func TestAnInjectedCABundleSurvivesUpgrades(t *testing.T) {
	h := shared(t)
	// With no rules, the webhook is never called.
	a := h.install(chartOf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Name }} }
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: {{ .Values.timeout }}
  clientConfig: {service: {namespace: {{ .Release.Namespace }}, name: none}, caBundle: "{{ .Values.ca }}"}`), withValues("timeout: 5"))
	webhook := h.object("ValidatingWebhookConfiguration", h.name)
	webhook.patch("injector", "webhooks: [{name: check.example.com, clientConfig: {caBundle: aW5qZWN0ZWQ=}}]")
	a.upgrade(withValues("timeout: 6"))
	webhook.wantField(".webhooks[0]['timeoutSeconds', 'clientConfig.caBundle']", "6 aW5qZWN0ZWQ=")
	a.upgrade(withValues("{timeout: 6, ca: b3du}"))
	webhook.wantField(".webhooks[0].clientConfig.caBundle", "b3du")
}

func TestAnAggregatedRoleKeepsItsRules(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(`apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Name }}, labels: {setting: "{{ .Values.setting }}"}}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: {{ .Release.Name }} }}]}
rules: []`, `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Name }}-part, labels: {part-of: {{ .Release.Name }} }}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`))
	role := h.object("ClusterRole", h.name)
	role.waitField(".rules[0].resources[0]", "pods")
	mark := h.settle()
	// The aggregation controller would soon refill an emptied role, and the audit log leaves that controller out.
	changes, err := role.client().Watch(h.ctx, metav1.SingleObject(metav1.ObjectMeta{Name: h.name, ResourceVersion: role.get().GetResourceVersion()}))
	h.check(err)
	defer changes.Stop()
	a.upgrade(withValues("setting: new"))
	role.wantField(".metadata.labels.setting", "new")
	upgraded, ok := (<-changes.ResultChan()).Object.(*unstructured.Unstructured)
	if !ok {
		h.fail("the watch of the role ended")
	}
	if rules, _, _ := unstructured.NestedSlice(upgraded.Object, "rules"); len(rules) == 0 {
		h.fail("the upgrade emptied the role's rules")
	}
	h.settle()
	role.wantField(".rules[0].resources[0]", "pods")
	if writes := h.audited(mark).Resource("clusterroles").Named(h.name).Writes(); len(writes) != 1 {
		h.fail("want the upgrade's one write, got:\n%v", writes)
	}
}

func TestAStrategyCanBecomeRecreateInPlace(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(workload{}.yaml()))
	web := h.object("Deployment", "web")
	uid := web.field(".metadata.uid")
	a.setChart(chartOf(workload{spec: "strategy: {type: Recreate}"}.yaml()))
	a.waitReady()
	web.wantField(".spec.strategy", `{"type":"Recreate"}`)
	web.wantField(".metadata.uid", uid)
}

func TestAChangedSelectorWritesNothingUnlessRecreateAllowsIt(t *testing.T) {
	h := shared(t)
	web := strings.ReplaceAll(workload{}.yaml(), "app: web", "app: {{ .Values.setting }} ")
	a := h.install(chartOf(chartSetting, web), withValues("setting: old"))
	mark := h.settle()
	a.update(withValues("setting: new"))
	a.waitStalled("Refused", "Deployment "+h.name+"/web", "spec.selector")
	h.wantNoObjectWrites(mark)

	a.upgrade(withSpec("recreate: [{kind: Deployment, name: web}]"))
	h.object("Deployment", "web").wantField(".spec.selector.matchLabels.app", "new")
	h.object("ConfigMap", "settings").wantField(".data.setting", "new")
}

func TestPatchesAreAppliedAndTakenBack(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(workload{image: "app"}.yaml()), withSpec(`patches:
- {target: {kind: Deployment}, patch: "spec: {template: {spec: {containers: [{name: web, workingDir: /srv}]}}}"}
- {target: {name: web}, patch: "[{op: add, path: /spec/revisionHistoryLimit, value: 3}]"}`))
	web := h.object("Deployment", "web")
	web.wantField(firstContainer+"['image', 'workingDir']", "app /srv")
	web.wantField(".spec.revisionHistoryLimit", "3")
	a.upgrade(func(addon *v1.Addon) { addon.Spec.Patches = nil })
	web.wantField(firstContainer+".workingDir", "")
}

func TestAKeptObjectIsNeverPruned(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, chartConfigMap("plain", ""), chartConfigMap("kept, annotations: {helm.sh/resource-policy: keep}", "")))
	a.setChart(chartOf(chartSetting))
	a.waitReady()
	if pruned := a.waitEvents(store.Pruned, 1); h.object("ConfigMap", "plain").exists() || !h.object("ConfigMap", "kept").exists() {
		h.fail("want only ConfigMap plain pruned, got %+v", pruned)
	}
}
