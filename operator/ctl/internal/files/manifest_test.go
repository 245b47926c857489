package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/object"
)

const (
	first = `apiVersion: ballast.sh/v1
kind: Addon
metadata: {name: a}
spec:
  chart: {name: dns, version: "1.10"}
  valuesYAML: |
    café: 1
    ---
`
	second     = "apiVersion: ballast.sh/v1\nkind: Addon\nmetadata:\n  name: b\nspec:\n  chart:\n    name: cni\n"
	firstJSON  = `{"apiVersion":"ballast.sh/v1","kind":"Addon","metadata":{"name":"a"},"spec":{"chart":{"name":"dns","version":"1.10"},"valuesYAML":"caf\u00e9: 1\n---\n"}}`
	secondJSON = "{\n\t\"apiVersion\": \"ballast.sh\\/v1\", \"kind\": \"Addon\", \"metadata\": {\"name\": \"b\"}, \"spec\": {\"chart\": {\"name\": \"cni\"}}}"
	clean      = first + "---\n" + second
)

func read(text string) (*Set, error) {
	return (&Flags{paths: []string{"-"}}).ReadFor(strings.NewReader(text), "")
}

func specs(t *testing.T, set *Set, err error) map[string]v1.AddonSpec {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]v1.AddonSpec{}
	for _, addon := range set.Addons {
		all[addon.Name] = addon.Spec
	}
	return all
}

func TestEveryFormOfAFileReadsTheSame(t *testing.T) {
	want := map[string]v1.AddonSpec{
		"a": {Chart: v1.Chart{Name: "dns", Version: "1.10"}, ValuesYAML: "café: 1\n---\n"},
		"b": {Chart: v1.Chart{Name: "cni"}},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"two joined BOMs":   "\ufeff" + first + "---\n\ufeff" + second,
		"UTF-16":            utf16,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"no last newline":   strings.TrimSpace(clean),
		"comments":          "# top\n---\n# empty\n--- # next\n" + first + "...\n---\n\n" + second + "# end\n---\n",
		"a directive":       "%YAML 1.1\n---\n" + clean,
		"JSON, in a row":    "\ufeff" + firstJSON + "\n" + secondJSON,
		"JSON, as an array": "[" + secondJSON + "," + firstJSON + "]",
		"JSON among YAML":   firstJSON + "\n---\n" + second,
		"JSON, then YAML":   firstJSON + "\n" + second,
		"a List":            `{"apiVersion":"v1","kind":"List","items":[` + firstJSON + "," + secondJSON + "]}",
		"an AddonList":      "apiVersion: ballast.sh/v1\nkind: AddonList\nitems:\n- " + firstJSON + "\n---\n" + second,
		"with a status":     clean + "status: {later: field}\n",
		"other kinds": clean + "---\napiVersion: v1\nkind: Secret\ndata: {a: '!', a: 2}\n---\nreplicas: 2\n---\n- 1\n---\n" +
			"apiVersion: agent.pf9.io/v1\nkind: Addon\nmetadata: {name: old}\n",
	} {
		t.Run(name, func(t *testing.T) {
			set, err := read(text)
			if diff := cmp.Diff(want, specs(t, set, err)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFaultIsNamedWithItsPlace(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"    name: cni", "    nane: cni", `standard input:10: Addon b: unknown field "spec.chart.nane"`},
		{"valuesYAML", "valuesYaml", `standard input:1: Addon a: unknown field "spec.valuesYaml"`},
		{`"1.10"`, "1.10", "spec.chart.version is a number, and must be a string: put it in quotes"},
		{"    name: cni", "    name: cni\n    name: other", `line 17: key "name" already set`},
		{"    name: cni", "\tname: cni", "standard input: line 16 is indented with a tab"},
		{"kind: Addon", "kidn: Addon", `unknown field "kidn"`},
		{"kind: Addon", "kind: addon", `kind "addon"`},
		{"ballast.sh/v1", "ballast.sh/v2", `apiVersion "ballast.sh/v2"`},
		{"apiVersion: ballast.sh/v1\n", "", `apiVersion ""`},
		{"  name: b", "  name: a", "Addon a is also in standard input:1"},
		{"{name: a}", "{}", "metadata.name is missing"},
		{"kind: Addon", "kind: Addon\nx: &x " + strings.Repeat("x", 5000) + "\nz: [" + strings.Repeat("*x,", 1000) + "]", "its YAML aliases add more"},
		{"é", "\xe9", "not UTF-8"},
	} {
		_, err := read(strings.Replace(clean, test.from, test.to, 1))
		if exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want a usage error with %q", test.to, err, test.want)
		}
	}
}

func TestAFolderIsReadAsKubectlReadsIt(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a (copy).yml": first, "README.md": "{", "inner/b.json": secondJSON} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for recursive, want := range map[bool]int{false: 1, true: 2} {
		set, err := (&Flags{paths: []string{dir, filepath.Join(dir, "a (copy).yml")}, recursive: recursive}).ReadFor(nil, "")
		if got := len(specs(t, set, err)); got != want {
			t.Errorf("recursive %v: got %d Addons, want %d", recursive, got, want)
		}
	}
}

func TestSourcesHaveTheDataThatTheyWouldBeStoredWith(t *testing.T) {
	set, err := read("apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: eA==, b: eA==}\nstringData: {b: z}\n")
	if err != nil {
		t.Fatal(err)
	}
	sources, err := set.SourcesOf(&v1.Addon{Spec: v1.AddonSpec{ValuesFrom: []v1.ValuesSource{{Kind: "Secret", Namespace: "any", Name: "s"}}}})
	if err != nil {
		t.Fatal(err)
	}
	data, err := sources[object.Core("Secret", "any", "s")].Data()
	if diff := cmp.Diff(map[string][]byte{"a": []byte("x"), "b": []byte("z")}, data); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
