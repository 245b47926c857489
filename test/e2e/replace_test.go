package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// databaseChart has a StatefulSet whose claims go with it, and with each pod that is scaled away.
func databaseChart() chartFiles {
	set := workload{kind: "StatefulSet", spec: `serviceName: web, {{ with .Values.replicas }}replicas: {{ . }},{{ end }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: {{ .Values.whenScaled }} },
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size }} }}}}]`}.yaml()
	set = strings.NewReplacer("app: web", "app: {{ .Values.app }} ", "metadata: {name: web}", "metadata: {name: {{ .Values.name }} }").Replace(set)
	return chartOf(set).With(chartFiles{"values.yaml": "{name: web, app: web, size: 1Gi, whenScaled: Delete}"})
}

// uidsOf lists the objects of a kind that are not being deleted.
func (h *harness) uidsOf(kind string) map[string]string {
	uids := map[string]string{}
	for _, object := range h.list(kind, "") {
		if object.GetDeletionTimestamp() == nil {
			uids[object.GetName()] = string(object.GetUID())
		}
	}
	return uids
}

const (
	pvc       = "PersistentVolumeClaim"
	ownerKind = ".metadata.ownerReferences[0].kind"
)

func TestAReplacedStatefulSetKeepsItsClaims(t *testing.T) {
	h := shared(t)
	a, web := h.install(databaseChart(), withSpec("recreate: [{kind: StatefulSet}]")), h.object("StatefulSet", "web")
	// The chart sets no count, and losing this one would delete a claim.
	web.patch("kubectl-edit", "spec: {replicas: 2}")
	web.waitField(".status.readyReplicas", "2")
	h.object(pvc, "data-web-1").waitField(ownerKind, "StatefulSet")
	claims, pods := h.uidsOf(pvc), h.uidsOf("Pod")
	const size = ".spec.volumeClaimTemplates[0].spec.resources.requests.storage"

	a.upgrade(withValues("size: 2Gi"))
	web.wantField(size, "2Gi")
	web.wantField(".spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Delete")
	wantSame(h, "the claims", h.uidsOf(pvc), claims)
	wantSame(h, "the pods", h.uidsOf("Pod"), pods)

	h.addonctl("rollback", a.name).wantCode(0)
	a.waitRolledBack()
	web.wantField(size, "1Gi")
	wantSame(h, "the claims after a rollback", h.uidsOf(pvc), claims)
	wantSame(h, "the pods after a rollback", h.uidsOf("Pod"), pods)

	a.upgrade(withValues("app: other"))
	wantSame(h, "the pods under another selector", h.podNames("app=other"), []string{"web-0", "web-1"})
	wantSame(h, "the claims under another selector", h.uidsOf(pvc), claims)
}

func TestARenamedStatefulSetLeavesItsClaimsAndAnUninstallDoesNot(t *testing.T) {
	h := shared(t)
	a := h.install(databaseChart(), withValues("{replicas: 2, whenScaled: Retain}"), withSpec("deletionPolicy: Delete"))
	h.object(pvc, "data-web-1").waitField(ownerKind, "StatefulSet")
	a.upgrade(withValues("{replicas: 1, whenScaled: Retain}"))
	h.object("Pod", "web-1").waitGone()

	a.upgrade(withValues("{name: db, app: db}"))
	h.object("Pod", "web-0").waitGone()
	for _, name := range []string{"data-web-0", "data-web-1"} {
		h.object(pvc, name).wantField(".metadata['deletionTimestamp', 'ownerReferences']", "")
	}

	h.object(pvc, "data-db-0").waitField(ownerKind, "StatefulSet")
	a.delete()
	h.object(pvc, "data-db-0").waitGone()
}

func TestAReplacedWorkloadKeepsThePodsThatItsSelectorPicks(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			h := shared(t)
			narrow := strings.ReplaceAll(workload{kind: kind}.yaml(), "app: web", "app: web, tier: front")
			a := h.install(chartOf(narrow), withSpec("recreate: [{kind: "+kind+"}]"))
			pods := h.uidsOf("Pod")
			a.setChart(chartOf(strings.Replace(narrow, ", tier: front", "", 1)))
			a.waitReady()
			h.object(kind, "web").wantField(".spec.selector.matchLabels", `{"app":"web"}`)
			wantSame(h, "the pods", h.uidsOf("Pod"), pods)
		})
	}
}

func TestAReplacedCustomResourceKeepsWhatItOwns(t *testing.T) {
	h := shared(t)
	h.apply("admin", h.strictGadgetCRD(`colour: {type: string, x-kubernetes-validations: [{rule: "self == oldSelf"}]}`))
	h.gadgetDefinition().waitField(`.status.conditions[?(@.type=="Established")].status`, "True")
	a := h.install(chartOf(h.gadgetWith("db", "colour: red")), withSpec("recreate: [{kind: Gadget}]"))
	gadget := h.gadget("db").get()
	h.create("gadget-operator", fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: data, ownerReferences: [{apiVersion: %s, kind: Gadget, name: db, uid: %s}]},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, gadget.GetAPIVersion(), gadget.GetUID()))

	a.setChart(chartOf(h.gadgetWith("db", "colour: blue")))
	a.waitReady()
	h.gadget("db").wantField(".spec.colour", "blue")
	h.object(pvc, "data").wantField(".metadata['deletionTimestamp', 'ownerReferences']", "")
}

func TestAVolumeWithDataIsNeitherReplacedNorPruned(t *testing.T) {
	h := shared(t)
	volume := func(name, policy, path string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-%s}, spec: {storageClassName: %[1]s,
  persistentVolumeReclaimPolicy: %[3]s, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: %[4]s}}}`, h.name, name, policy, path)
	}
	a := h.install(chartOf(chartSetting, volume("data", "Delete", "/tmp/old"), volume("spare", "Retain", "/tmp/spare")),
		withSpec("recreate: [{kind: PersistentVolume}]"))
	a.setChart(chartOf(chartSetting, volume("data", "Delete", "/tmp/new")))
	a.waitStalled("Refused", "it holds data")

	a.setChart(chartOf(chartSetting))
	a.waitReady()
	h.object("PersistentVolume", h.name+"-spare").waitGone()
	h.object("PersistentVolume", h.name+"-data").wantField(".metadata.deletionTimestamp", "")
}

func TestAnUninstallThatWasDeferredDeletesTheClaimsAsTheChartAsks(t *testing.T) {
	h := shared(t)
	a := h.install(databaseChart(), withSpec("deletionPolicy: Delete"))
	claim := h.object(pvc, "data-web-0")
	claim.waitField(ownerKind, "StatefulSet")
	h.addonctl("freeze", a.name).wantCode(0)
	h.kubectl("delete", "addons.ballast.sh", a.name, "--wait=false")
	a.waitCondition(v1.ConditionReconciling, "Deferred", "frozen")

	h.addonctl("unfreeze", a.name).wantCode(0)
	h.eventually("the claim to go", func() error {
		if left := h.uidsOf(pvc); len(left) > 0 {
			return fmt.Errorf("%v are left", left)
		}
		return nil
	})
}
