package ctl

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// inFolder makes the test work in a new folder. It has the files, and a chart that prints the value "password".
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "none")
	files["chart/Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0}"
	files["chart/templates/a.yaml"] = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {seen: "{{ .Release.Namespace }}={{ .Values.password }}"}}`
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// terminal may be written from several goroutines, as a file may. It leaves out progress lines, which only a slow machine shows.
type terminal struct {
	mu   sync.Mutex
	text strings.Builder
}

var progressLine = regexp.MustCompile(`(?m)^.*\.\.\. \(\w+s\)\n`)

func (t *terminal) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *terminal) String() string { return progressLine.ReplaceAllString(t.text.String(), "") }

// wantRun checks a command's exit code and some words of its output, which it returns.
func wantRun(t *testing.T, args string, want exit.Code, words ...string) string {
	t.Helper()
	var out terminal
	if code := run(t.Context(), strings.Fields(args), &out, &out); code != want {
		t.Errorf("addonctl %s exits %d, want %d:\n%s", args, code, want, &out)
	}
	for _, word := range words {
		if !strings.Contains(out.String(), word) {
			t.Errorf("addonctl %s does not say %q:\n%s", args, word, &out)
		}
	}
	return out.String()
}

func webAddon(name, spec string) string {
	return "apiVersion: ballast.sh/v1\nkind: Addon\nmetadata: {name: " + name + "}\nspec:\n  chart: {name: web}\n  namespace: " + name + "\n  " + spec + "\n"
}

const fromCreds = "valuesFrom: [{kind: Secret, name: creds, key: password, targetPath: password}]"

func creds(metadata, password string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: creds" + metadata + "}\nstringData:\n  password: " + password + "\n"
}

func TestAnUnreadableOrAmbiguousSourceIsWrongUsage(t *testing.T) {
	const encrypted = "ENC[AES256_GCM,data:cGFzcw==,iv:aXY=,tag:dGFn,type:str]"
	a, b := webAddon("a", fromCreds)+"---\n", webAddon("b", fromCreds)+"---\n"
	for name, test := range map[string]struct{ text, want string }{
		"SOPS":                            {a + creds("", encrypted) + "sops: {version: 3.9.0}", "SOPS"},
		"SOPS, with data":                 {a + strings.Replace(creds("", encrypted), "stringData", "data", 1) + "sops: {}", "SOPS"},
		"SOPS, inside a value":            {a + creds("", "'password: "+encrypted+"'"), "SOPS"},
		"an unknown field":                {a + strings.Replace(creds("", "hunter2"), "stringData", "stringdata", 1), `unknown field "stringdata"`},
		"no apiVersion":                   {a + strings.TrimPrefix(creds("", "hunter2"), "apiVersion: v1\n"), "apiVersion"},
		"a repeated key":                  {a + creds("", "hunter2") + "  password: hunter3", "line 14"},
		"one for each Addon":              {a + creds("", "hunter2") + "---\n" + b + creds("", "hunter3"), "files.yaml:23"},
		"one for two namespaces":          {a + b + creds("", "hunter2"), "namespaces a and b"},
		"twice in a namespace":            {a + creds(", namespace: a", "hunter2") + "---\n" + creds(", namespace: a", "hunter3"), "files.yaml:15"},
		"with and with no namespace":      {a + creds(", namespace: a", "hunter2") + "---\n" + creds("", "hunter3"), "files.yaml:15"},
		"a hash that the reference lacks": {a + creds("-5fk7c9tbhg", "hunter2"), "creds-5fk7c9tbhg"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"files.yaml": test.text, "old.yaml": a})
			for _, command := range []string{"lint", "lint a", "template", "diff --against old.yaml"} {
				if out := wantRun(t, command+" -f files.yaml --chart chart", exit.Usage, test.want); strings.Contains(out, "hunter") {
					t.Errorf("%s prints a password:\n%s", command, out)
				}
			}
		})
	}
}

func TestEachAddonGetsTheSourceOfItsNamespace(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": webAddon("a", fromCreds) + "---\n" + creds(", namespace: a", "one"),
		"b.yaml": webAddon("b", fromCreds) + "---\n" + creds("", "two"),
		"c.yaml": webAddon("c", fromCreds) + "---\n" + creds(", namespace: c", "three") + "sops: {}",
	})
	wantRun(t, "template a b -f . --chart chart", exit.Yes, "a=one", "b=two")
}

func TestAnObjectThatIsJoinedToAnotherIsAFault(t *testing.T) {
	const other = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n"
	good := webAddon("b", "") + "---\n"
	inFolder(t, map[string]string{
		"addon.yaml":           good + webAddon("a", "") + other,
		"secret.yaml":          good + creds("", "one") + other,
		"flow.yaml":            good + "{kind: Addon}\n{kind: Namespace}",
		"repeated.json":        `{"apiVersion": "ballast.sh/v1", "kind": "Addon", "metadata": {"name": "a"},` + "\n" + `"spec": {}, "spec": {"chart": {"name": "web"}}}`,
		"plan.json":            `{"soak": "1h",` + "\n" + `"soak": "0s", "waves": [{"contexts": ["a"]}]}`,
		"k/kustomization.yaml": "resources: [a.yaml]\nresources: [b.yaml]",
		"k/a.yaml":             webAddon("a", ""),
		"k/b.yaml":             good,
		"j/kustomization.yaml": "resources: [a.yaml]",
		"j/a.yaml":             good + webAddon("a", "") + other,
		"list.yaml":            good + "kind: List\nitems: [{kind: Addon}]\nitems: []",
		"merged.yaml":          webAddon("a", "values: {x: &x {a: 1}, z: {<<: *x, a: 2}}"),
	})
	wantRun(t, "lint -f addon.yaml --chart chart", exit.No, "addon.yaml:16: error", "---")
	wantRun(t, "template -f addon.yaml --chart chart", exit.Usage, "line 16")
	wantRun(t, "template -f secret.yaml --chart chart", exit.Usage, "line 14")
	wantRun(t, "template -f flow.yaml --chart chart", exit.Usage, "line 10")
	wantRun(t, "template -f list.yaml --chart chart", exit.Usage, "line 11")
	wantRun(t, "template -f repeated.json --chart chart", exit.Usage, "line 2")
	wantRun(t, "rollout --plan plan.json", exit.Usage, "line 2")
	wantRun(t, "template -k k --chart chart", exit.Usage, "kustomization.yaml", "line 2")
	wantRun(t, "template -k j --chart chart", exit.Usage, "a.yaml", "line 16")
	wantRun(t, "template -f merged.yaml --chart chart", exit.Yes)
}

func TestASecondKustomizationIsNotPassedOver(t *testing.T) {
	inFolder(t, map[string]string{"good/kustomization.yaml": "resources: [a.yaml]", "good/a.yaml": webAddon("a", "")})
	wantRun(t, "lint -k bad -k good --chart chart", exit.Usage, "--kustomize")
	wantRun(t, "diff -k good --against bad --against good", exit.Usage, "--against")
}

func TestReferencesFollowTheNamesThatKustomizeGives(t *testing.T) {
	const secret = "secretGenerator: [{name: creds, literals: [password=one]}]\n"
	const configMap = "configMapGenerator: [{name: creds, literals: [password=public]}]\n"
	for name, test := range map[string]struct {
		kustomization string
		want          []string
	}{
		"a hash":              {"resources: [../base]", []string{"a=one"}},
		"two kinds of a name": {"resources: [../base]\n" + configMap, []string{"a=one"}},
		"an overlay's data":   {"resources: [../base]\nsecretGenerator: [{name: creds, behavior: merge, literals: [password=two]}]", []string{"a=two"}},
		"a prefix":            {"resources: [../base]\nnamePrefix: eu-", []string{"a=one"}},
		"a namespace":         {"resources: [../base]\nnamespace: other", []string{"a=one"}},
		"one base twice":      {"resources: [../eu, ../us]", []string{"a=eu", "a=us"}},
		"one in each namespace": {"resources: [../plain]\nsecretGenerator: [{name: creds, namespace: b, literals: [password=b]}, " +
			"{name: creds, namespace: a, literals: [password=a]}]", []string{"a=a"}},
		"a name reference of its own": {"resources: [../base]\nconfigurations: [names.yaml]", []string{"a=one"}},
	} {
		t.Run(name, func(t *testing.T) {
			overlay := func(name string) string {
				return "resources: [../base]\nnamePrefix: " + name + "-\nsecretGenerator: [{name: creds, behavior: replace, literals: [password=" + name + "]}]"
			}
			inFolder(t, map[string]string{
				"base/kustomization.yaml": "resources: [a.yaml]\n" + secret, "base/a.yaml": webAddon("a", fromCreds),
				"plain/kustomization.yaml": "resources: [a.yaml]", "plain/a.yaml": webAddon("a", fromCreds),
				"eu/kustomization.yaml": overlay("eu"), "us/kustomization.yaml": overlay("us"),
				"top/kustomization.yml": test.kustomization,
				"top/names.yaml":        "nameReference: [{kind: Secret, fieldSpecs: [{kind: Addon, path: spec/valuesFrom/name}]}]",
			})
			wantRun(t, "template -k top --chart chart", exit.Yes, test.want...)
		})
	}
}

func TestLintWarnsOfAPasswordInInlineValues(t *testing.T) {
	for spec, path := range map[string]string{
		"values: {auth: {adminPassword: hunter2}}":                 "spec.values.auth.adminPassword",
		"values: {pin: {password: 123456}}":                        "spec.values.pin.password",
		`valuesYAML: "oauth: {client_secret: hunter2}"`:            "spec.valuesYAML.oauth.client_secret",
		"values: {env: [{name: API_TOKEN, value: hunter2}]}":       "spec.values.env[0].value",
		"values: {database: 'postgres://app:hunter2@db/app'}":      "spec.values.database",
		`values: {tls: "-----BEGIN EC PRIVATE KEY-----\nhunter2"}`: "spec.values.tls",
	} {
		inFolder(t, map[string]string{"a.yaml": webAddon("a", spec)})
		if out := wantRun(t, "lint -f a.yaml --chart chart", exit.Yes, "a.yaml:7: warning", path, "valuesFrom"); strings.Contains(out, "hunter2") {
			t.Errorf("lint prints the password:\n%s", out)
		}
	}
	inFolder(t, map[string]string{"a.yaml": webAddon("a", `values: {password: "", existingSecret: db, existingSecretPasswordKey: pw, passwordKey: pw, `+
		`tlsSecret: tls, automountServiceAccountToken: true, token: "$(TOKEN)", apiKey: "{{ .Values.x }}", url: "https://me@host:8443/a@b", `+
		`existingSecret2: {secretKey: name}, env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: a, key: password}}}]}`)})
	if out := wantRun(t, "lint -f a.yaml --chart chart", exit.Yes); strings.Contains(out, "looks like a password") {
		t.Errorf("lint warns of what is no password:\n%s", out)
	}
}
