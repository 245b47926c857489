package e2e

import (
	"fmt"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func TestDeletedWorkloadComesBackWhileARolloutIsStuck(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	config, web := h.object("ConfigMap", "web"), h.object("Deployment", "web")
	config.patch("someone", "metadata: {finalizers: [example.com/hold]}")
	config.delete()
	a.update(withValues("{colour: blue, image: 'web:2'}"))
	a.waitCondition(v1.ConditionReconciling, "", "waiting to apply ConfigMap")
	web.wantField(firstImage, "web:1")

	web.delete()
	web.waitExists()

	config.patch("someone", "[{op: remove, path: /metadata/finalizers}]")
	a.waitRevision(2)
}

func TestInstallWaitsForAnotherInstallersObjectToGo(t *testing.T) {
	h := shared(t)
	h.apply("someone", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, finalizers: [example.com/hold]}}")
	config := h.object("ConfigMap", "web")
	config.delete()
	a := h.createAddon(webChart())
	a.waitCondition(v1.ConditionReconciling, "", "being deleted")

	config.patch("someone", "[{op: remove, path: /metadata/finalizers}]")
	a.waitReady()
}

func TestHookThatEndsDuringASuspensionIsNotRunAgain(t *testing.T) {
	h := shared(t)
	release, job := h.holdJobs(), h.object("Job", "migrate")
	a := h.createAddon(chartOf(chartSetting, jobYAML("migrate", "app", "annotations: {helm.sh/hook: pre-install}", "ttlSecondsAfterFinished: 0")))
	job.waitExists()
	h.addonctl("suspend", a.name).wantCode(0)
	release()
	job.waitField(".status.succeeded", "1")
	job.wantField(".spec.ttlSecondsAfterFinished", "")

	h.addonctl("resume", a.name).wantCode(0)
	a.waitReady()
	job.waitGone()
	wantSame(h, "the hook's starts", len(a.history(store.HookStarted)), 1)
}

func TestNewAPIKeepsWhatAChartMakesOnlyOnce(t *testing.T) {
	h := shared(t)
	a := h.install(chartFiles{"templates/all.yaml": fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: apis}, data: {served: '{{ .Capabilities.APIVersions.Has "%s/v1alpha1" }}'} }
{{- if not (lookup "v1" "Secret" .Release.Namespace "once") }}
---
{apiVersion: v1, kind: Secret, metadata: {name: once}, stringData: {password: {{ randAlphaNum 12 }} } }
{{- end }}
`, h.apiGroup())})
	password := h.object("Secret", "once").field(".data.password")

	h.apply("admin", crdYAML(h.apiGroup(), "Gadget", "v1alpha1"))
	a.waitRevision(2)

	h.object("ConfigMap", "apis").wantField(".data.served", "true")
	h.object("Secret", "once").wantField(".data.password", password)
}
