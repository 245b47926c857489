package addons_test

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
)

const secret = "hunter2pw"

func expectNoSecret(t *testing.T, got refusal) {
	t.Helper()
	for _, form := range []string{secret, strings.ToUpper(secret), base64.StdEncoding.EncodeToString([]byte(secret))} {
		if strings.Contains(got.Message, form) {
			t.Errorf("%q quotes the secret", got.Message)
		}
	}
}

func TestTemplateErrorsSayWhereButQuoteNoSecret(t *testing.T) {
	const helpers = "{{ define \"inner\" }}\n{{ .Values.none.deeper }}{{ end }}{{ define \"check\" }}{{ fail \"pick a mode\" }}{{ end }}"
	for actions, words := range map[string][]string{
		`{{ fail .Values.pw }}`:                                {"demo/templates/a.yaml:5", "fail .Values.pw", "withheld"},
		`{{ fail (printf "bad: %s" (b64enc .Values.pw)) }}`:    {"a.yaml:5", "bad: %s"},
		`{{ required (upper .Values.pw) nil }}`:                {"a.yaml:5"},
		`{{ include "check" . }}`:                              {"a.yaml:5", "pick a mode"},
		`{{ include "inner" . }}`:                              {"_helpers.tpl:2", "nil pointer evaluating interface {}.deeper"},
		`{{ include .Values.pw . }}`:                           {"a.yaml:5", "error calling include"},
		`{{ mustToDate "2006" .Values.pw }}`:                   {"a.yaml:5", "error calling mustToDate"},
		`{{ range .Values.pw }}{{ end }}`:                      {"a.yaml:5"},
		`{{ tpl (printf "{{ %s }}" .Values.pw) . }}`:           {"a.yaml:5", "error calling tpl"},
		`{{ tpl (printf "{{ .Values.a.%s }}" .Values.pw) . }}`: {"a.yaml:5", "error calling tpl"},
		"'\n  b: *{{ .Values.pw }}\n  c: '":                    {"demo/templates/a.yaml", "line 6"},
		"'\n  b: !!int {{ .Values.pw }}\n  c: '":               {"demo/templates/a.yaml"},
		"'\n---\n{{ .Values.pw }} '":                           {"demo/templates/a.yaml", "line 7"},
		`{{ nope }}`:                                           {"a.yaml:5", `"nope" not defined`},
	} {
		chart := printing(actions)
		chart["templates/_helpers.tpl"] = helpers
		in := chart.input(t)
		in.Values, in.Secret = []byte(`{"pw":"`+secret+`"}`), true
		expectNoSecret(t, expectRenderError(t, in, "RenderFailed", words...))
	}
}

func TestASecretFromLookupIsNotQuotedEither(t *testing.T) {
	in := printing(`{{ fail (lookup "v1" "Secret" "ns" "s").data.pw }}`).input(t)
	in.Lookup = func(context.Context, string, string, string, string) ([]byte, error) {
		return []byte(`{"data":{"pw":"` + secret + `"}}`), nil
	}
	expectNoSecret(t, expectRenderError(t, in, "RenderFailed", "a.yaml:5"))
}

func TestPatchErrorsQuoteNoSecret(t *testing.T) {
	in := template(deployment("containers: ['{{ .Values.pw }}'], hostname: '{{ .Values.pw }}'")).input(t)
	in.Values, in.Secret = []byte(`{"pw":"`+secret+`"}`), true
	for patch, words := range map[string]string{
		"[{op: test, path: /spec/template/spec/hostname, value: x}]": "cannot test /spec/template/spec/hostname",
		"spec: {template: {spec: {hostname: {a: b}}}}":               "does not fit",
	} {
		in.Patches = []v1.Patch{{Target: &v1.Target{Kind: "Deployment"}, Patch: patch}}
		expectNoSecret(t, expectRenderError(t, in, "RenderFailed", "spec.patches[0]", "Deployment ns/web", words))
	}
}
