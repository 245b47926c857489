package output

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestObjectsAreWrittenInOrderAsKubectlWritesThem(t *testing.T) {
	var objects []any
	for i := range 100 {
		objects = append(objects, map[string]any{
			fmt.Sprint("key", i): i, "key10": nil, "<<": map[string]any{}, "on": []any{}, "1": true,
			"numbers": []any{9007199254740993, 1000000, 1e6, 1e21, 0.5, -1},
			"texts":   []string{"", "yes", "1e3", "0777", "1:30", "2026-01-01", "null", "<a&b>", "é日本", "two\nlines\n", strings.Repeat("word ", 40)},
		})
	}
	var got, want strings.Builder
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		want.WriteString("---\n" + string(document))
	}

	if err := Objects(&got, YAML, objects); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.String(), got.String()); diff != "" {
		t.Error(diff)
	}
}
