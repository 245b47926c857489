package addons_test

import (
	"strings"
	"testing"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

const flowObject = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`

// lossyObjects are documents of which a parser would drop a part, with the words that the error must have.
var lossyObjects = map[string][]string{
	configMap("a", "{}") + configMap("b", "{}"):                                                                             {"line 5", "apiVersion", "---"},
	configMap("a", "\n  "+secret+": one\n  "+secret+": two"):                                                                {"line 6", "line 5"},
	configMap("a", "{}") + "selector: {matchLabels: {a: b},\n  matchLabels: {c: d}}":                                        {"line 6"},
	configMap("a", "{x: one}") + "data: {z: two}":                                                                           {"line 5", "line 4"},
	configMap("a", "\n  yes: one\n  on: two"):                                                                               {"line 6", "line 5"},
	"# two\n" + flowObject + "\n" + flowObject:                                                                              {"line 3", "---"},
	configMap("a", "{}") + "...\n" + configMap("b", "{}"):                                                                   {"no ---"},
	strings.TrimSuffix(flowObject, "}") + ",\n\"metadata\": {\"name\": \"b\"}}":                                             {"line 2"},
	"kind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {name: a}\n  kind: ConfigMap\n  metadata: {name: b}": {"line 6"},
}

func TestNoPartOfAnObjectIsDroppedInSilence(t *testing.T) {
	for text, words := range lossyObjects {
		for where, in := range map[string]addons.Input{
			"manifests": manifests(t, text), "a template": template(text).input(t), "crds": files{"crds/a.yaml": text}.input(t),
		} {
			t.Run(where, func(t *testing.T) { expectNoSecret(t, expectRenderError(t, in, "RenderFailed", words...)) })
		}
	}
}

func TestAChartMayOverrideItsOwnLabelsAndAnnotations(t *testing.T) {
	const text = `apiVersion: v1
kind: Service
metadata:
  name: a
  annotations:
  labels: {app: first, tier: dns, app: last}
  annotations: {note: first, note: last}
spec:
  selector: {app: first, app: last}
`
	expectField(t, mustRender(t, template(text).input(t)).Objects[0].JSON, "",
		"{apiVersion: v1, kind: Service, metadata: {name: a, namespace: ns, labels: {app: last, tier: dns}, annotations: {note: last}}, spec: {selector: {app: last}}}")
	expectRenderError(t, manifests(t, text), "RenderFailed", "line 7", "line 5")
}

func TestARepeatedKeyInATestThatNeverRunsIsHarmless(t *testing.T) {
	hook := configMap("test, annotations: {helm.sh/hook: test}", "{a: one, a: two}")
	expect(t, names(mustRender(t, template(configMap("a", "{}")+"---\n"+hook).input(t)).Objects), []string{"ConfigMap ns/a"})
	expectRenderError(t, template(configMap("a", "{}")+hook).input(t), "RenderFailed", "line 5", "---")
}

func TestARepeatThatLosesNothingIsAccepted(t *testing.T) {
	for _, data := range []string{"{a: one, b: two, a: one}", "{<<: {a: one, b: default}, b: two}"} {
		for _, in := range []addons.Input{manifests(t, configMap("a", data)), template(configMap("a", data)).input(t)} {
			expectField(t, mustRender(t, in).Objects[0].JSON, "data", "{a: one, b: two}")
		}
		expect(t, merge(t, valuesFile(data), v1.AddonSpec{}), `{"a":"one","b":"two"}`)
	}
}

func TestNoValueIsDroppedInSilence(t *testing.T) {
	for text, words := range map[string][]string{
		"image: {tag: a}\nport: 1\nimage: {name: b}":              {"line 3", "line 1"},
		"a: 1\n---\nb:\n  " + secret + ": 1\n  " + secret + ": 2": {"line 5", "line 4"},
		"{\"a\": \"\\/\\ud83d\\ude00\",\n\"a\": 2}":               {"line"},
		"{\"a\": 1,\n\t\"a\": 2}":                                 {"line 2"},
		"  indented: 1\nrest: " + secret:                          {"line 2"},
	} {
		_, err := addons.MergeValues(valuesFile(text), v1.AddonSpec{})
		expectNoSecret(t, expectError(t, err, "ValuesInvalid", words...))
		_, err = addons.MergeValues(nil, v1.AddonSpec{ValuesYAML: text})
		expectError(t, err, "ValuesInvalid", append(words, "spec.valuesYAML")...)
	}
}

func TestNoPartOfAPatchIsDroppedInSilence(t *testing.T) {
	in := template(configMap("a", "{}") + "---\n" + configMap("b", "{}")).input(t)
	for patch, line := range map[string]string{
		configMap("a", "{x: one}") + configMap("b", "{x: two}"):     "line 5",
		"- op: add\n  path: /data/x\n  value: one\n  path: /data/z": "line 4",
		"{\"data\": {\"x\": \"one\"},\n\"data\": {\"z\": \"two\"}}": "line 2",
	} {
		in.Patches = []v1.Patch{{Target: &v1.Target{}, Patch: patch}}
		expectRenderError(t, in, "RenderFailed", "spec.patches[0]", line)
	}
}

func TestStoredValuesWithARepeatedKeyStillOpen(t *testing.T) {
	merged, err := addons.MergeStoredValues(valuesFile("a: first\na: last"), v1.AddonSpec{ValuesYAML: "  b: kept\nc: dropped"})
	check(t, err)
	expect(t, string(merged), `{"a":"last","b":"kept"}`)
}
