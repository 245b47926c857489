package files

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"ballast.sh/ballast/operator/internal/core/field"
)

// Another tool may apply the same kustomization, and wait then compares its result with ours.
func TestRecordingNamesChangesNoObject(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [a.yaml]\nnamePrefix: eu-\nconfigMapGenerator: [{name: values, files: [values.yaml]}]\n" +
			"secretGenerator: [{name: creds, literals: [pin=007, sure=yes]}]",
		"values.yaml": "# é\r\na: 1\t\n",
		"a.yaml": second + `  values: {a: null, b: 1000000, c: "yes", d: "1.10", e: 1.5, f: "2024-01-02", g: [], h: {}}` +
			"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, annotations: {a: b}}, data: {a: '1'}}",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	plain, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		t.Fatal(err)
	}
	objects, err := kustomize(folder)
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for _, resource := range plain.Resources() {
		data, _ := resource.MarshalJSON()
		want = append(want, string(data))
	}
	for _, object := range objects {
		got = append(got, string(field.JSON(object.tree)))
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) != 4 {
		t.Errorf("%d objects (-kustomize +addonctl):\n%s", len(got), diff)
	}
}
