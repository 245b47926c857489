package e2e

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// restore deletes the object and creates it again without its managedFields, as a backup tool does. The tool then owns every field.
func (o *testObject) restore(manager string) {
	o.h.t.Helper()
	backup := o.get()
	for _, key := range []string{"uid", "resourceVersion", "managedFields"} {
		unstructured.RemoveNestedField(backup.Object, "metadata", key)
	}
	o.delete()
	o.waitGone()
	_, err := o.client().Create(o.h.ctx, backup, metav1.CreateOptions{FieldManager: manager})
	o.h.check(err)
}

func TestAFieldThatTheChartDropsGoesThoughOthersOwnItToo(t *testing.T) {
	t.Parallel()
	full := chartOf(chartConfigMap("web", "kept: a, dropped: b, changed: c"), workload{
		podMetadata: "annotations: {dropped: a}",
		container:   "env: [{name: KEPT, value: a}, {name: DROPPED, value: b}], livenessProbe: {httpGet: {port: 80}}, resources: {requests: {cpu: 0.5}}",
		sidecar:     "{name: sidecar, image: 'sidecar:1'}",
		pod:         "volumes: [{name: data, emptyDir: {}}]",
	}.yaml())
	lean := chartOf(chartConfigMap("web", "kept: a"), workload{container: "env: [{name: KEPT, value: a}]", pod: "volumes: [{name: data, configMap: {name: web}}]"}.yaml())

	// Where drift is only reported, Ballast owns nothing of the restored objects when the upgrade comes.
	for _, drift := range []string{"Repair", "Report"} {
		t.Run(drift, func(t *testing.T) {
			h := shared(t)
			a, web, settings := h.install(full, withSpec("drift: Report")), h.object("Deployment", "web"), h.object("ConfigMap", "web")
			web.restore("backup")
			settings.restore("backup")
			web.patch("injector", "spec: {template: {metadata: {annotations: {added: a}}, spec: {containers: [{name: web, env: [{name: ADDED, value: a}]}]}}}")
			a.upgrade(withSpec("drift: " + drift))
			if drift == "Repair" {
				a.waitEvents(store.Repaired, 2)
			}
			a.upgrade(withSpec("ignore: [{paths: [.data.changed]}]"))
			settings.patch("tuner", "data: {changed: tuned}")

			next := h.publish(a.name, lean)
			h.diff(h.addonYAML(a.name, next)).wantOutput(`.env[name="DROPPED"]`, ".livenessProbe", ".data.dropped")
			a.upgrade(withChart(next))
			web.wantField(firstContainer+".env[?(@.name=='DROPPED')]", "")
			web.wantField(firstContainer+".env[?(@.name=='ADDED')].value", "a")
			web.wantField(firstContainer+".livenessProbe", "")
			web.wantField(firstContainer+".resources", "{}")
			web.wantField(podSpec+".containers[*].name", "web")
			web.wantField(podSpec+".volumes[0].emptyDir", "")
			web.wantField(".spec.template.metadata.annotations", `{"added":"a"}`)
			settings.wantField(".data", `{"changed":"tuned","kept":"a"}`)
			a.waitChange(store.Applied, ".data.dropped")
		})
	}
}

func TestAFieldThatTheChartDropsGoesThoughTheServerWouldCarryItOver(t *testing.T) {
	h := shared(t)
	chart := func(service, pod string) chartFiles {
		return chartOf("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], "+service+"}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}", workload{pod: pod}.yaml())
	}
	a, service := h.install(chart("clusterIP: None", "serviceAccountName: web")), h.object("Service", "web")

	t.Run("a pod's account", func(t *testing.T) {
		a.setChart(chart("clusterIP: None", ""))
		a.waitReady()
		h.with(t).object("Deployment", "web").wantField(podSpec+"['serviceAccount', 'serviceAccountName']", "")
	})

	a.setChart(chart("", ""))
	wantSame(h, "Ready without recreate", addonIsReady(a.waitFor("Ready or Stalled", addonHasEnded)), false)
	a.waitStalled("Refused", "Service", "spec.clusterIP", "spec.recreate")
	a.upgrade(withSpec("recreate: [{kind: Service}]"))
	if service.field(".spec.clusterIP") == "None" {
		h.fail("the Service is still headless")
	}
	h.addonctl("rollback", a.name).wantCode(0)
	service.wantField(".spec.clusterIP", "None")
}

func addonHasEnded(addon *v1.Addon) bool {
	return addonIsReady(addon) || meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionStalled)
}
