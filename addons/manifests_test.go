package addons_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/archive"
)

func manifests(t *testing.T, data string) addons.Input {
	t.Helper()
	opened, err := addons.Open(v1.Chart{Name: "demo", Format: v1.FormatManifests}, []byte(data))
	check(t, err)
	return addons.Input{Archive: opened, Namespace: "ns", ReleaseName: "rel", Revision: 1, Cluster: cluster}
}

// tarOf and zipOf take each file's name and then its text.
func tarOf(parts ...string) string {
	var all []archive.File
	for i := 0; i < len(parts); i += 2 {
		all = append(all, archive.File{Name: parts[i], Data: []byte(parts[i+1])})
	}
	return string(archive.Tar(all))
}

func zipOf(t *testing.T, parts ...string) string {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for i := 0; i < len(parts); i += 2 {
		file, err := out.Create(parts[i])
		check(t, err)
		_, err = file.Write([]byte(parts[i+1]))
		check(t, err)
	}
	check(t, out.Close())
	return packed.String()
}

func TestManifestsGiveTheSameObjectsHoweverTheyAreSaved(t *testing.T) {
	a, b := configMap("a", "\n  text: |\n    {{ .Values.x }}\n    ---\n    é/"), configMap("b", "{}")
	const jsonA = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"text": "{{ .Values.x }}\n---\n\u00e9\/\n"}}`
	const jsonB = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"b\"}, \"data\": {}\n}"
	plain := a + "---\n" + b
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	check(t, err)
	want := mustRender(t, manifests(t, plain)).Objects
	expect(t, names(want), []string{"ConfigMap ns/a", "ConfigMap ns/b"})
	expectField(t, want[0].JSON, "data.text", `"{{ .Values.x }}\n---\né/\n"`)
	for form, text := range map[string]string{
		"CRLF":               strings.ReplaceAll(plain, "\n", "\r\n"),
		"a byte order mark":  "\ufeff" + plain,
		"two files joined":   "\ufeff" + a + "\ufeff---\n" + b,
		"UTF-16":             wide,
		"empty documents":    "# licence\n---\n---\n" + a + "--- # next\n\n# nothing\n---\n" + b + "---",
		"no last line break": strings.TrimSpace(plain),
		"JSON":               "\ufeff" + jsonA + "\r\n" + jsonB,
		"a List":             `{"apiVersion": "v1", "kind": "List", "items": [` + jsonA + "," + jsonB + "]}",
		"a tar file":         tarOf("b.json", jsonB, "README.md", "# no", "a/a.yml", a, ".github/ci.yaml", "on: push"),
		"a zip file":         zipOf(t, "x/b.yaml", b, "x/a.yaml", a, "__MACOSX/x/._a.yaml", "\x00\x05"),
	} {
		t.Run(form, func(t *testing.T) { expect(t, mustRender(t, manifests(t, text)).Objects, want) })
	}
}

func TestBadManifestsGiveTheirLine(t *testing.T) {
	good := configMap("a", "{}") + "---\n"
	for text, words := range map[string][]string{
		good + "kind: ConfigMap\nmetadata:\n\tname: b\n":             {"line 8"},
		good + "# b\napiVersion: v1\nmetadata: {name: b}":            {"line 6", "kind"},
		good + configMap("b", "{}") + "...\n" + configMap("c", "{}"): {"line 6", "no ---"},
		"{\"kind\": \"List\"}\n\n{\"kind\": \"List\" 1}":             {"line 3"},
		good + "just words": {"line 6"},
		"{\"apiVersion\": \"v1\",\n\"kind\": \"List\"}\n{\"a\": 1}": {"line 3"},
		tarOf("a.yaml", good, "b.yaml", good+"a: b: c"):             {"b.yaml", "line 6"},
		tarOf("README.md", "# no"):                                  {"no .yaml"},
		tarOf("a.yaml", good)[:600]:                                 {"archive of manifests"},
		"# nothing\n":                                               {"no object"},
		"<html>\n<body>Not found</body>\n</html>":                   {"line 1"},
	} {
		expectRenderError(t, manifests(t, text), "RenderFailed", words...)
	}
}

func TestManifestsTakePatchesAndNoValues(t *testing.T) {
	in := manifests(t, configMap("a", "{colour: red}"))
	in.Patches = []v1.Patch{{Patch: configMap("a", "{colour: blue}")}}
	expectField(t, mustRender(t, in).Objects[0].JSON, "data.colour", "blue")
	in.Values = []byte(`{"colour": "green"}`)
	expectRenderError(t, in, "ValuesInvalid", "spec.patches")
}

func TestManifestsThatAreTakenForAChartNameTheFormat(t *testing.T) {
	for _, data := range []string{configMap("a", "{}"), tarOf("a.yaml", configMap("a", "{}"))} {
		_, err := addons.Open(v1.Chart{Name: "demo"}, []byte(data))
		expectError(t, err, "ChartUnavailable", "set chart.format to Manifests")
	}
}
