package addons_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

// deployment is a document whose pod spec has the given members.
func deployment(pod string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {" + pod + "}}}\n"
}

func renderOne(t *testing.T, document string) []byte {
	t.Helper()
	return mustRender(t, template(document).input(t)).Objects[0].JSON
}

func TestOrderAndCommentsMakeNoDifference(t *testing.T) {
	a, b, web := configMap("a", "{x: '1', z: '2'}"), configMap("b", "{}"), deployment("")
	want := mustRender(t, template(a+"---\n"+b+"---\n"+web).input(t))
	expect(t, names(want.Objects), []string{"ConfigMap ns/a", "ConfigMap ns/b", "Deployment ns/web"})
	expect(t, mustRender(t, files{
		"templates/1.yaml":    "# the web\n" + web + "--- # next\n" + strings.ReplaceAll(b, "\n", "\r\n"),
		"templates/2.yaml":    configMap("a", `{z: "2", x: "1"} # swapped`),
		"templates/NOTES.txt": "Not: YAML: at all",
	}.input(t)), want)
}

func TestEmptyDocumentsAreSkippedAndListsFlattened(t *testing.T) {
	out := mustRender(t, template(`
  ---
# only a comment
---
---
null
---
{}
---apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: listed}}
- null
- {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: nested}}]}
---
{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: bare}}]}
---
{apiVersion: v1, kind: List, items: []}
---
{apiVersion: v1, kind: ConfigMapList, items: null}
---
{apiVersion: v1, kind: List}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: no-list}}
`).input(t))
	expect(t, names(out.Objects), []string{"Secret ns/listed", "Secret ns/nested", "ConfigMap ns/bare", "AllowList ns/no-list"})
}

func TestNormalisingIsNarrow(t *testing.T) {
	const pod = "spec.template.spec"
	for reason, c := range map[string]struct{ document, path, want string }{
		"stringData wins over data": {
			object("v1", "Secret", "name: s") + "data: {a: b2xk, b: Yg==}\nstringData: {a: new, c: null}",
			"", "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ns}, data: {a: bmV3, b: Yg==, c: ''}}",
		},
		"empty metadata, the server's metadata and status go": {
			object("v1", "ConfigMap", "name: a, labels: {}, annotations: null, creationTimestamp: null, resourceVersion: '4'") + "status: {a: b}\ndata: {}",
			"", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ns}, data: {}}",
		},
		"so does a pod template's empty metadata": {
			object("batch/v1", "CronJob", "name: a") + "spec: {jobTemplate: {metadata: {labels: null}, spec: {template: {metadata: {annotations: {}, labels: {a: b}}}}}}",
			"spec.jobTemplate", "{metadata: {}, spec: {template: {metadata: {labels: {a: b}}}}}",
		},
		"other empties stay": {
			deployment("tolerations: [], affinity: null, volumes: [{name: v, emptyDir: {}}]"),
			pod, "{tolerations: [], affinity: null, volumes: [{name: v, emptyDir: {}}]}",
		},
		"an aggregated role has no rules": {object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: a") + "aggregationRule: {}\nrules: []", "rules", "null"},
		"a plain role keeps its none":     {object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: a") + "rules: []", "rules", "[]"},
		"a port on TCP and UDP is two, and a repeated one is one": {
			deployment("containers: [{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}, {containerPort: 53}]}]"),
			pod + ".containers", "[{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]",
		},
		"pull secrets and host aliases are joined": {
			deployment("imagePullSecrets: [{name: a}, {name: a}], hostAliases: [{ip: '::1', hostnames: [a]}, {ip: '::1', hostnames: [b]}]"),
			pod, "{imagePullSecrets: [{name: a}], hostAliases: [{ip: '::1', hostnames: [a, b]}]}",
		},
		"a last block scalar ends in a newline": {configMap("a", "\n  k: |\n    text"), "data", `k: "text\n"`},
	} {
		t.Run(reason, func(t *testing.T) { expectField(t, renderOne(t, c.document), c.path, c.want) })
	}
}

func TestLargeIntegersKeepEveryDigit(t *testing.T) {
	got := string(renderOne(t, object("example.com/v1", "Zone", "name: a")+"spec: {a: 9007199254740993, b: 1e+06}"))
	expect(t, got, `{"apiVersion":"example.com/v1","kind":"Zone","metadata":{"name":"a"},"spec":{"a":9007199254740993,"b":1000000}}`)
}

func TestOnlyAPlaceholderCABundleIsDropped(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	holders := []string{
		object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: a") + "webhooks: [{clientConfig: {caBundle: %s}}]",
		object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "name: a") + "webhooks: [{clientConfig: {caBundle: %s}}]",
		object("apiregistration.k8s.io/v1", "APIService", "name: a") + "spec: {caBundle: %s}",
		object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: a") + "spec: {conversion: {webhook: {clientConfig: {caBundle: %s}}}}",
	}
	for bundle, kept := range map[string]bool{
		`""`: false, "null": false, "Cg==": false, encode(`\n`): false, encode("placeholder"): false, `"${CA_BUNDLE}"`: false,
		encode("-----BEGIN CERTIFICATE-----\nreplace\n-----END CERTIFICATE-----\n"): true,
	} {
		for _, holder := range holders {
			if got := string(renderOne(t, fmt.Sprintf(holder, bundle))); strings.Contains(got, "caBundle") != kept {
				t.Errorf("caBundle %s gave %s", bundle, got)
			}
		}
	}
}

func TestTheLastEnvWinsAndReferencesKeepTheirMeaning(t *testing.T) {
	env := func(pairs string) string {
		var list []string
		for pair := range strings.FieldsSeq(pairs) {
			name, value, _ := strings.Cut(pair, "=")
			list = append(list, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
		return "initContainers: [{name: c, env: [" + strings.Join(list, ", ") + "]}]"
	}
	for given, want := range map[string]string{
		"A=1 B=2 A=3 C=$(A)":          "B=2 A=3 C=$(A)",
		"A=1 B=$(A)/$$(A)/$(AB) A=3":  "B=1/$$(A)/$(AB) A=3",
		"A=1 A=$(A):2 A=$(A):3":       "A=1:2:3",
		"B=$(A) A=$(X) C=$$(A) A=two": "B=$(A) C=$$(A) A=two",
	} {
		expectField(t, renderOne(t, deployment(env(given))), "spec.template.spec", env(want))
	}
	unknown := deployment("containers: [{name: c, env: [{name: A, valueFrom: {}}, {name: B, value: $(A)}, {name: A, value: x}]}]")
	expectRenderError(t, template(unknown).input(t), "RenderFailed", "Deployment ns/web", "container c", "env A is set twice", "B reads the first")
}
