package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"ballast.sh/ballast/addons"
)

// kubectlsObjects decodes a file as kubectl does. It gives false if that fails, or if a document is not a map.
func kubectlsObjects(data []byte) (objects []map[string]any, ok bool) {
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096); ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return objects, errors.Is(err, io.EOF)
		}
		var object map[string]any
		if len(raw) > 0 && json.Unmarshal(raw, &object) != nil {
			return nil, false
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
}

// A file that kubectl reads gives the same objects here, each on a line that the file has.
func FuzzSplitFile(f *testing.F) {
	for _, seed := range []string{clean, firstJSON + "\n" + secondJSON, "# top\n---\na: 1\n--- # next\na: 1\n...\n---\n", firstJSON + "\n---\n" + second} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// Encodings and line ends that kubectl cannot read have their own test.
		if !utf8.Valid(data) || bytes.ContainsAny(data, "\r\ufeff\u00a0") {
			return
		}
		want, ok := kubectlsObjects(data)
		documents, err := addons.ReadDocuments(data)
		if !ok {
			return
		}
		if err != nil {
			t.Fatalf("kubectl reads %q, and addonctl says: %v", data, err)
		}
		var got []map[string]any
		for _, d := range documents {
			var object map[string]any
			if _ = json.Unmarshal(d.JSON, &object); object == nil {
				continue
			}
			got = append(got, object)
			if lines := bytes.Count(data, []byte("\n")) + 1; d.Line < 1 || d.Line > lines {
				t.Errorf("%s is on line %d of %d", d.JSON, d.Line, lines)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-kubectl +addonctl):\n%s", data, diff)
		}
	})
}
