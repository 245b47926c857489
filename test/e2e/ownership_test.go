package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ballast.sh/ballast/store"
)

func TestDroppingReplicasKeepsTheCountOfASilentHPA(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "ReplicationController", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			h := shared(t)
			web := h.object(kind, "web")
			watch := web.watchReplicas()
			a := h.install(chartFiles{"values.yaml": "{replicas: 5, image: 'web:1'}", "templates/web.yaml": webWorkload(kind).yaml()})
			h.apply("admin", webHPA(workloadAPIVersion(kind), kind))
			a.waitYieldedFor(".spec.replicas", "HorizontalPodAutoscaler")

			a.setChart(chartFiles{"values.yaml": "{image: 'web:2'}", "templates/web.yaml": webWorkload(kind).yaml()})
			a.waitRevision(2)
			a.upgrade(withValues("{replicas: 2, image: 'web:3'}"))

			web.wantField(firstImage, "web:3")
			web.wantField(".spec.replicas", "5")
			wantSame(h, "the count's moves", len(watch.moves()), 0)
		})
	}
}

func TestKEDATargetStaysAtZero(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	h.apply("admin", crdYAML("keda.sh", "ScaledObject", "v1alpha1"))
	h.apply("admin", "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}}}")
	a.waitYieldedFor(".spec.replicas", "ScaledObject")
	web := h.object("Deployment", "web")
	web.scale("keda", 0)
	watch := web.watchReplicas()

	a.upgrade(withValues("{image: 'web:2', replicas: 3}"))
	a.upgrade(withValues("{image: 'web:3', replicas: 0}")) // the template then drops the field

	web.wantField(firstImage, "web:3")
	web.wantField(".spec.replicas", "0")
	wantSame(h, "the count's moves", len(watch.moves()), 0)
}

func TestHPAOfACustomKindYieldsItsOwnCountField(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(
		"{apiVersion: scale.example.com/v1, kind: Pool, metadata: {name: web}, spec: {size: {{ .Values.size }}, colour: {{ .Values.colour }} } }",
		webHPA("scale.example.com/v1", "Pool"),
	).With(chartFiles{
		"values.yaml":    "{size: 4, colour: red}",
		"crds/pool.yaml": crdYAML("scale.example.com", "Pool", "v1, subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}"),
	}))
	a.upgrade(withValues("{size: 1, colour: blue}"))
	pool := h.object("Pool.scale.example.com", "web")
	pool.wantField(".spec.colour", "blue")
	pool.wantField(".spec.size", "4")
}

func TestSoakAutoscalerIsNeverOverwrittenDuringUpgrades(t *testing.T) {
	h := shared(t)
	h.apply("admin", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: no-pods}, spec: {hard: {pods: '0'}}}")
	web := h.object("Deployment", "web")
	a := h.createAddon(webChart())
	web.waitExists()
	watch := web.watchReplicas()

	// No HPA announces this autoscaler, so the first upgrade races its first write.
	stop := web.keepScaling("scaler", 20*time.Millisecond, func(count int) int { return count + 1 })
	for i := range soakCount(10, 50) {
		before := web.field(".spec.replicas")
		a.update(withValues(fmt.Sprintf("{replicas: 1, colour: c%d, image: 'web:%d'}", i, i%2+2)))
		web.waitField(firstImage, fmt.Sprintf("web:%d", i%2+2))
		h.eventually("the autoscaler to move", func() error {
			if web.field(".spec.replicas") == before {
				return fmt.Errorf("it is still %s", before)
			}
			return nil
		})
	}

	web.wantField(".spec.replicas", strconv.Itoa(stop()))
	for _, move := range watch.moves() {
		if move.Manager != "scaler" || move.To < move.From {
			h.fail("the count was overwritten: %+v", move)
		}
	}
}

func TestResizedContainerKeepsItsResources(t *testing.T) {
	h := shared(t)
	resized := webWorkload("Deployment")
	resized.sidecar = "{name: nanny, image: addon-resizer:1, command: [/pod_nanny, --deployment=web, --container=web, --cpu=10m], resources: {requests: {cpu: 5m}}}"
	a := h.install(webChart().With(chartFiles{"templates/deployment.yaml": resized.yaml()}))
	web := h.object("Deployment", "web")
	web.patch("pod_nanny", "spec: {template: {spec: {containers: [{name: web, resources: {requests: {cpu: 70m}, limits: {cpu: 90m}}}]}}}")
	web.patch("kubectl-edit", "spec: {template: {spec: {containers: [{name: nanny, resources: {requests: {cpu: 6m}}}]}}}")

	web.waitField(".spec.template.spec.containers[1].resources.requests.cpu", "5m")
	a.upgrade(withValues("image: web:2"))

	web.wantField(firstImage, "web:2")
	web.wantField(firstContainer+".resources", `{"limits":{"cpu":"90m"},"requests":{"cpu":"70m"}}`)
	wantSame(h, "who resized it", a.waitChange(store.Scaled, `.spec.template.spec.containers[name="web"].resources`).Manager, "pod_nanny")
}

func TestIgnoredFieldIsSetOnceAndTakenBackWhenNoLongerIgnored(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withSpec(`ignore: [{target: {kind: ConfigMap}, paths: [.data.colour]}]`))
	config := h.object("ConfigMap", "web")

	a.upgrade(withValues("{colour: green, shape: square}"))
	config.wantField(".data", `{"colour":"red","shape":"square"}`)
	config.patch("someone", "data: {colour: pink}")
	a.upgrade(withValues("{colour: green, shape: flat}"))
	config.wantField(".data", `{"colour":"pink","shape":"flat"}`)

	a.upgrade(withSpec("ignore: []"))
	config.waitField(".data.colour", "green")
}

func TestCountStaysAfterItsHPAGoesUntilTheNextRevision(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	h.apply("admin", webHPA("apps/v1", "Deployment"))
	a.waitYieldedFor(".spec.replicas", "HorizontalPodAutoscaler")
	web := h.object("Deployment", "web")
	web.scale("kube-controller-manager", 3)
	a.waitEvents(store.Scaled, 1)

	h.object("HorizontalPodAutoscaler", "web").delete()
	a.waitYieldedFor(".spec.replicas", "Lapsed")
	h.passTimers()
	web.wantField(".spec.replicas", "3")

	status := a.upgrade(withValues("colour: blue")).Status
	web.wantField(".spec.replicas", "1")
	wantSame(h, "the yielded fields", len(status.Yielded), 0)
}

func TestDeletedWorkloadComesBackAtItsCount(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	web := h.object("Deployment", "web")
	web.scale("scaler", 3)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")

	web.delete()
	a.waitEvents(store.Repaired, 1)
	web.wantField(".spec.replicas", "3")
	a.upgrade(withValues("image: web:2"))
	web.wantField(".spec.replicas", "3")
}

// The API does not document this, and Ballast relies on it never to take an object by accident.
func TestApplyWithVersionOneOnlyCreates(t *testing.T) {
	h := shared(t)
	apply := func() error {
		_, err := h.object("ConfigMap", "one").client().Patch(h.ctx, "one", types.ApplyPatchType,
			[]byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: one, resourceVersion: "1"}}`), metav1.PatchOptions{FieldManager: "test", Force: new(true)})
		return err
	}
	h.check(apply())
	if err := apply(); err == nil || !strings.Contains(err.Error(), "has been modified") {
		t.Errorf("the second apply gave %v, want a conflict", err)
	}
}

func TestLostLogKeepsAYieldAndInventsNoMove(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a := h.install(webChart())
	h.object("Deployment", "web").scale("scaler", 3)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")
	operator.loseLog()

	a.upgrade(withValues("image: web:2"))
	h.object("Deployment", "web").wantField(".spec.replicas", "3")
	wantSame(h, "the moves and yields in the new log", len(a.history(store.Scaled, store.Yielded)), 0)
}

func TestAnEmptyValueThatAControllerFillsIsLeftToIt(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(
		`{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: cert}, data: {tls.crt: "{{ .Values.crt }}", tls.key: null, kept: eA==}}`,
		chartConfigMap("trust", `ca.crt: "", extra: "", setting: "{{ .Values.setting }}"`)))
	cert, trust := h.object("Secret", "cert"), h.object("ConfigMap", "trust")
	cert.patch("manager", "stringData: {tls.crt: issued, tls.key: private}")
	trust.patch("injector", "data: {ca.crt: root}")
	wantSame(h, "who has the key", a.waitYieldedFor(`.data["tls.key"]`, "Placeholder"), "manager")

	// Other edits are still repaired.
	cert.patch("manager", "stringData: {kept: edited}")
	trust.patch("kubectl-edit", "data: {extra: edited}")
	cert.waitField(".data.kept", "eA==")
	trust.waitField(".data.extra", "")
	a.upgrade(withValues("setting: new"))
	cert.wantField(`.data.tls\.crt`, base64Of("issued"))
	trust.wantField(`.data.ca\.crt`, "root")

	a.upgrade(withValues("crt: " + base64Of("given")))
	cert.wantField(`.data.tls\.crt`, base64Of("given"))
	cert.wantField(`.data.tls\.key`, base64Of("private"))
	a.upgrade(withValues("crt: ''"))
	cert.wantField(`.data.tls\.crt`, "")
}
