package e2e

import (
	"fmt"
	"testing"

	"ballast.sh/ballast/store"
)

func TestAVolumeThatHasGrownKeepsItsSize(t *testing.T) {
	h := shared(t)
	h.apply("admin", fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: example.com/none, allowVolumeExpansion: true}", h.name))
	a := h.install(chartOf(chartSetting, fmt.Sprintf(`apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec: {storageClassName: %[1]s, capacity: {storage: 2Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {setting: "{{ .Values.setting }}"}}
spec: {storageClassName: %[1]s, volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size | default "2Gi" }} }}}`, h.name)))
	claim, volume := h.object(pvc, "data"), h.object("PersistentVolume", h.name)
	const size = ".spec.resources.requests.storage"

	a.update(withValues("size: 1Gi"))
	a.waitStalled("Refused", "it holds data")
	a.upgrade(withValues("size: 2Gi"))

	claim.patch("resizer", "spec: {resources: {requests: {storage: 5Gi}}}")
	volume.patch("csi-resizer", "spec: {capacity: {storage: 5Gi}}")
	a.update(withValues("setting: new"))
	wantSame(h, "Ready after an upgrade", addonIsReady(a.waitFor("Ready or Stalled", addonHasEnded)), true)
	wantSame(h, "who has the size", a.waitYieldedFor(size, "Grown"), "resizer")
	a.upgrade(withValues("size: 3Gi"))
	h.addonctl("rollback", a.name).wantCode(0)
	claim.wantField(size, "5Gi")
	volume.wantField(".spec.capacity.storage", "5Gi")

	a.upgrade(withValues("size: 8Gi"))
	claim.wantField(size, "8Gi")
	h.addonctl("rollback", a.name).wantCode(0)
	a.upgrade(withValues("{size: 2Gi, setting: newer}"))
	claim.wantField(size, "8Gi")
	wantSame(h, "the repairs", len(a.history(store.Repaired)), 0)
}

func TestWhatThePlatformFillsInOrAddsToAListIsLeftToIt(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: empty, labels: {setting: "{{ .Values.setting }}"}}, imagePullSecrets: []}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: own, labels: {setting: "{{ .Values.setting }}"}}, imagePullSecrets: {{ .Values.secrets }} }`,
		`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {address: ""}}, spec: {ports: [{port: 80}], externalIPs: null}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, rules: []}`,
		workload{pod: "tolerations: [{key: own, operator: Exists}], nodeSelector: {}", container: "args: [a]"}.yaml(),
	).With(chartFiles{"values.yaml": "secrets: '[{name: a}, {name: b}]'"}))
	empty, own := h.object("ServiceAccount", "empty"), h.object("ServiceAccount", "own")
	service, role, web := h.object("Service", "web"), h.object("Role", "web"), h.object("Deployment", "web")
	const secrets = ".imagePullSecrets[*].name"

	empty.patch("platform", "imagePullSecrets: [{name: registry}]")
	own.patch("platform", "imagePullSecrets: [{name: a}, {name: b}, {name: registry}]")
	service.patch("platform", "{metadata: {annotations: {address: here}}, spec: {externalIPs: [192.0.2.1]}}")
	web.patch("platform", "spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: own, operator: Exists}, {key: spot, operator: Exists}]}}}")
	// Arguments and rights are never the platform's to add to.
	web.patch("platform", "spec: {template: {spec: {containers: [{name: web, args: [a, b]}]}}}")
	role.patch("platform", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]")
	web.waitField(firstContainer+".args[*]", "a")
	role.waitField(".rules[*]", "")

	a.upgrade(withValues("setting: new"))
	empty.wantField(secrets, "registry")
	own.wantField(secrets, "a b registry")
	service.wantField(".metadata.annotations.address", "here")
	service.wantField(".spec.externalIPs[*]", "192.0.2.1")
	web.wantField(podSpec+".tolerations[*].key", "own spot")
	web.wantField(podSpec+".nodeSelector", `{"kubernetes.io/os":"linux"}`)
	wantSame(h, "who has the tolerations", a.waitYieldedFor(podSpec+".tolerations", "Grown"), "platform")

	// The chart can still take an item of its own away, and a person's edit is still drift.
	a.upgrade(withValues("secrets: '[{name: a}]'"))
	own.wantField(secrets, "a")
	own.patch("kubectl-edit", "imagePullSecrets: [{name: a}, {name: mine}]")
	own.waitField(secrets, "a")
}
