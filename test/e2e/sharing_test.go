package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

const (
	addonLabel       = `.metadata.labels.ballast\.sh/addon`
	gadgetProperties = ".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties"
)

// chartWithCRD has the CRD of Gadgets in its crds folder, and one Gadget.
func (h *harness) chartWithCRD(properties, spec string) chartFiles {
	return chartOf(h.gadgetWith(releaseName, spec)).With(chartFiles{"crds/gadgets.yaml": h.strictGadgetCRD(properties)})
}

func TestTwoChartsShareACRD(t *testing.T) {
	h := shared(t)
	crd, both := h.gadgetDefinition(), colourProperty+sizeProperty
	first := h.install(h.chartWithCRD(both, "colour: red"), withName(h.name+"-a"))
	second := h.install(h.chartWithCRD(both+"shine: {type: string}", "size: 2, shine: high"), withName(h.name+"-b"))
	wantSame(h, "who has the CRD", second.waitYieldedFor(".spec", "Shared"), "Addon "+first.name)
	h.wantNoRequests(h.settle())

	// The first may add to it, and may not take away.
	first.setChart(h.chartWithCRD(both+"age: {type: integer}", "colour: red"))
	first.waitReady()
	crd.wantField(gadgetProperties+".age.type", "integer")
	first.setChart(h.chartWithCRD(colourProperty, "colour: red"))
	first.waitReady()
	h.gadget(second.name).wantField(".spec.size", "2")

	// It goes ahead once the second no longer needs the field either.
	second.setChart(h.chartWithCRD(colourProperty, "colour: red"))
	crd.waitField(gadgetProperties+".size", "")
	first.waitChange(store.Applied, ".spec.versions")
	wantSame(h, "the repairs", len(first.history(store.Repaired)), 0)

	// Once the first has gone, a revision of the second that loses nothing takes it over.
	first.delete()
	first.waitGone()
	second.setChart(h.chartWithCRD(both+"age: {type: integer}, shine: {type: string}", "size: 2, shine: high"))
	wantSame(h, "the yielded fields", len(second.waitReady().Status.Yielded), 0)
	crd.wantField(addonLabel, second.name)
	h.gadget(second.name).wantField(".spec.shine", "high")

	// An upgrade may drop a field that no other chart has.
	third := h.install(h.chartWithCRD(colourProperty, "colour: red"), withName(h.name+"-c"))
	second.setChart(h.chartWithCRD(both, "size: 2"))
	second.waitReady()
	crd.wantField(gadgetProperties+".age", "")

	third.setChart(chartOf(chartSetting))
	wantSame(h, "the yielded fields, once the chart has dropped the CRD", len(third.waitReady().Status.Yielded), 0)
}

func TestACRDThatAnotherInstallerHasExtendedLosesNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		adopt, installedFirst bool
	}{"found": {}, "adopted": {adopt: true}, "extended later": {installedFirst: true}} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			chart := h.chartWithCRD(colourProperty, "colour: red")
			if test.installedFirst {
				h.install(chart)
			}
			h.apply("kubectl", h.strictGadgetCRD(colourProperty+sizeProperty))
			if !test.installedFirst {
				h.install(chart, withSpec(fmt.Sprint("adopt: ", test.adopt)))
			}
			wantSame(h, "who has the CRD", h.addon(h.name).waitYieldedFor(".spec", "Shared"), "kubectl")
			h.wantNoRequests(h.settle())
			h.gadgetDefinition().wantField(gadgetProperties+".size.type", "integer")

			h.gadgetDefinition().delete()
			h.gadgetDefinition().waitField(addonLabel, h.name)
		})
	}
}

func TestObjectsMoveBetweenAddonsWithNoRestart(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"dropped first", "adopted first", "adopted by a dependent", "adopted by a new Addon", "uninstalled"} {
		t.Run(order, func(t *testing.T) {
			h := shared(t)
			own := chartConfigMap(releaseName, "")
			moving := []string{
				own, h.gadgetCRD("v1"), strings.ReplaceAll(workload{}.yaml(), "{app: web}", "{app: web, release: "+releaseName+"}"),
				"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, " +
					"spec: {storageClassName: " + h.name + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
			}
			h.apply("admin", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: "+h.name+"}, "+
				"provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}")
			from, to := h.install(chartOf(moving...), withName(h.name+"-from"), withSpec("deletionPolicy: Delete")), h.addon(h.name+"-to")
			before, uid := h.runningOf("web", "app=web"), h.object("Deployment", "web").field(".metadata.uid")
			adopt := withSpec("adopt: true")
			if order != "adopted by a new Addon" {
				h.install(chartOf(own), withName(to.name))
			}

			switch order {
			case "dropped first":
				from.setChart(chartOf(own))
				to.setChart(chartOf(moving...), adopt)
			case "adopted by a new Addon":
				from.setChart(chartOf(own))
				h.createAddon(chartOf(moving...), withName(to.name), adopt)
			case "adopted by a dependent":
				from.setChart(chartOf(own))
				to.setChart(chartOf(moving...), adopt, dependingOn(from.name))
			case "adopted first":
				to.setChart(chartOf(moving...), adopt)
				to.waitStalled("ObjectHeld", "Addon "+from.name)
				from.setChart(chartOf(own))
			case "uninstalled":
				to.setChart(chartOf(moving...), adopt)
				to.waitStalled("ObjectHeld", "Addon "+from.name)
				from.delete()
				from.waitGone()
			}
			to.waitReady()
			for _, moved := range []*testObject{h.gadgetDefinition(), h.object("PersistentVolumeClaim", "data"), h.object("Deployment", "web")} {
				moved.wantField(addonLabel, to.name)
			}
			h.object("Deployment", "web").wantField(".metadata.uid", uid)
			h.wantStillRunning(before, "web", "app=web")
			h.wantNoRequests(h.settle())
		})
	}
}

func TestAnObjectThatAnAdopterWaitsForOutlastsItsRepository(t *testing.T) {
	h := shared(t)
	from := h.install(chartOf(chartSetting, workload{}.yaml()), withName(h.name+"-from"))
	to := h.createAddon(chartOf(workload{}.yaml()), withName(h.name+"-to"), withSpec("adopt: true"))
	to.waitStalled("ObjectHeld")
	h.repo.Close()
	from.update(withSpec(`patches: [{patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, $patch: delete}"}]`))
	from.waitRevision(2)
	h.object("Deployment", "web").wantField(".metadata.deletionTimestamp", "")
}

func TestAdoptionKeepsAnEmptyValueThatTheInstallerFilled(t *testing.T) {
	h := shared(t)
	h.create("helm", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: given}}")
	h.install(chartOf(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: ""}}`), withSpec("adopt: true"))
	h.wantNoRequests(h.settle())
	h.object("Secret", "login").wantField(".data.password", base64Of("given"))
}

func TestAdoptionKeepsWhatAControllerNamedManagerWrote(t *testing.T) {
	h := shared(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: cert}, stringData: {config: given}}"
	h.create("helm", secret)
	h.object("Secret", "cert").patch("manager", "stringData: {tls.key: private}")
	h.install(chartOf(secret), withSpec("adopt: true"))
	h.object("Secret", "cert").wantField(`.data.tls\.key`, base64Of("private"))
}

func TestAnUpgradeRemovesWhatAProgramBuiltOnHelmInstalled(t *testing.T) {
	h := shared(t)
	h.create("terraform-provider-helm_v2.13.0_x5",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: web, annotations: {meta.helm.sh/release-name: web}}, data: {a: x, b: x}}")
	web := h.object("ConfigMap", "web")
	web.patch("terraform-provider-helm_v2.17.0_x5", "data: {c: x}")
	web.patch("someone", "data: {theirs: x}")
	a := h.install(chartOf(chartConfigMap("web", "a: x, b: x, c: x")), withSpec("adopt: true"))
	a.setChart(chartOf(chartConfigMap("web", "a: x")))
	a.waitReady()
	web.wantField(".data", `{"a":"x","theirs":"x"}`)
}

const fluxLabel = "labels: {helm.toolkit.fluxcd.io/name: shop}"

func TestNothingThatAGitOpsToolManagesIsDeleted(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, chartConfigMap("taken", ""), workload{}.yaml()), withSpec("{adopt: true, recreate: [{kind: Deployment}]}"))
	h.object("ConfigMap", "taken").patch("helm-controller", "metadata: {"+fluxLabel+"}")
	a.setChart(chartOf(chartSetting, workload{}.yaml()))
	a.waitReady()
	h.object("ConfigMap", "taken").wantField(".metadata.deletionTimestamp", "")

	web := h.object("Deployment", "web")
	web.patch("helm-controller", "metadata: {"+fluxLabel+"}")
	a.setChart(chartOf(chartSetting, strings.ReplaceAll(workload{}.yaml(), "app: web", "name: web")))
	a.waitStalled("ObjectHeld", "Deployment", "Flux")
	web.wantField(".spec.selector.matchLabels.app", "web")

	h.apply("argocd-controller", "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {argocd.argoproj.io/tracking-id: shop}}, data: {owner: argo}}")
	a.setChart(chartOf(chartSetting, workload{}.yaml(), "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}"))
	a.waitStalled("ObjectHeld", "ConfigMap", "Argo CD")
	h.object("ConfigMap", "hook").wantField(".data.owner", "argo")
}

func TestEveryHeldObjectIsNamedAtOnce(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	objects := []string{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: one, %s}}",
		"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: two, %s}, spec: {podSelector: {}}}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: three, %s}, value: 1}",
	}
	manifest := strings.Join(objects, "\n---\n")
	h.apply("helm-controller", strings.ReplaceAll(manifest, "%s", fluxLabel))
	chart := h.publish(h.name, chartOf(strings.ReplaceAll(manifest, "%s", "")))
	all := []string{"ConfigMap " + h.namespace + "/one", "NetworkPolicy " + h.namespace + "/two", "PriorityClass three"}
	for _, spec := range []string{"adopt: false", "adopt: true"} {
		h.diff(h.addonYAML(h.name, chart, withSpec(spec)), "-o", "json").wantOutput(all...)
	}
	a := h.createAddon(nil, withChart(chart), withSpec("adopt: true"))
	a.waitCondition(v1.ConditionStalled, "ObjectHeld", all...)

	kinds := strings.Fields(h.kubectl("api-resources", "--verbs=list,patch", "-o", "name").Stdout)
	h.kubectl("label", strings.Join(kinds, ","), "--namespace=", "-A", "-l", "helm.toolkit.fluxcd.io/name=shop", "helm.toolkit.fluxcd.io/name-")
	h.addonctl("retry", a.name).wantCode(0)
	a.waitReady()
	wantSame(h, "the adoptions", len(a.history(store.Adopted)), len(objects))
}
