package e2e

import (
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestEachSourceOfValuesPrintsAsHelmsValuesFile(t *testing.T) {
	h := shared(t)
	const numbers = "[999999, 1000000, 9007199254740993]"
	chart := chartOf(chartConfigMap("settings", `all: "{{ .Values }}"`)).With(chartFiles{
		"Chart.yaml":  "{apiVersion: v2, name: " + h.name + ", version: 1.0.0}",
		"values.yaml": "defaults: {kept: 1, a: 1, b: 1}",
	})
	h.valuesIn("Secret", "values", "values.yaml", "\ufeffsecret: &n "+numbers+"\r\nalias: *n\r\ndefaults: {a: null}\r\n")
	h.valuesIn("ConfigMap", "values", "more.yaml", "configMap: "+numbers)
	h.valuesIn("ConfigMap", "comments", "values.yaml", "# nothing yet")
	h.install(chart, withValues("values: "+numbers), withValuesYAML("valuesYAML: "+numbers+"\ndefaults: {b: null}"), withSpec(`valuesFrom:
- {kind: Secret, name: values}
- {kind: ConfigMap, name: values, key: more.yaml}
- {kind: ConfigMap, name: comments}
- {kind: ConfigMap, name: absent, optional: true}`))

	folder := h.writeFiles(chart.With(chartFiles{
		"given.yaml": "{secret: &n " + numbers + ", alias: *n, configMap: *n, values: *n, valuesYAML: *n, defaults: {a: null, b: null}}",
	}))
	var helms struct{ Data struct{ All string } }
	h.check(yaml.Unmarshal([]byte(h.helm("template", folder, "--values", filepath.Join(folder, "given.yaml")).wantOutput("1e+06").Stdout), &helms))
	h.object("ConfigMap", "settings").wantField(".data.all", helms.Data.All)
}

func TestValuesFromIsWatchedAndItsMistakesAreNamed(t *testing.T) {
	h := shared(t)
	a := h.createAddon(chartOf(chartSetting), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
	a.waitStalled("SourceMissing", "ConfigMap "+h.name+"/values")
	h.valuesIn("ConfigMap", "values", "values.yml", "setting: one")
	a.waitStalled("SourceMissing", "values.yaml", "values.yml")
	h.valuesIn("ConfigMap", "values", "values.yaml", "setting:\n\tone")
	a.waitStalled("ValuesInvalid", "line 2", "tab")
	h.valuesIn("ConfigMap", "values", "values.yaml", "setting: one")
	a.waitRevision(1)
	h.valuesIn("ConfigMap", "values", "values.yaml", "setting: two")
	a.waitRevision(2)
	h.object("ConfigMap", "settings").wantField(".data.setting", "two")

	mark := h.settle()
	h.valuesIn("ConfigMap", "values", "values.yaml", "# the same\nsetting: 'two'")
	version := h.object("ConfigMap", "values").field(".metadata.resourceVersion")
	a.waitFor("the source to be seen", func(a *v1.Addon) bool { return a.Status.Sources[0].ResourceVersion == version })
	h.wantNoObjectWrites(mark)
	a.waitRevision(2)
}

func TestAPasswordFromLookupIsKeptThroughUpgrades(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartSetting, `{{ $live := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login, labels: {found: "{{ (lookup "v1" "Namespace" "ignored" "default").metadata.name }}{{ len (lookup "absent.example.com/v1" "None" "" "") }}"}}
data: {password: {{ ($live.data).password | default (randAlphaNum 16 | b64enc) }} }`))
	login := h.object("Secret", "login")
	login.wantField(".metadata.labels.found", "default0")
	password := login.field(".data.password")
	for _, values := range []string{"setting: two", "setting: three"} {
		a.upgrade(withValues(values))
		login.wantField(".data.password", password)
	}

	// No object can have this name, so the request fails without finding it absent.
	a.setChart(chartOf(chartSetting, `{{ $_ := lookup "v1" "Secret" .Release.Namespace "a/b" }}`))
	a.waitStalled("RenderFailed", "lookup")
	login.wantField(".data.password", password)
}
