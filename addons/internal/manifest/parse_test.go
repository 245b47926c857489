package manifest

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"
)

// helmsDocuments gives the JSON of each document of a template's output that is not empty, or false if Helm refuses one.
func helmsDocuments(output string) (all []string, ok bool) {
	documents := releaseutil.SplitManifests(output)
	names := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(names))
	for _, name := range names {
		// Helm misses a separator right after another. It then takes the dashes for part of a key, and the object for invalid.
		if rest, missed := strings.CutPrefix(documents[name], "---"); missed && strings.TrimLeft(rest, " \t\r\n") == rest && rest != "" {
			return nil, false
		}
		// Helm ends each document with a line break when it joins them into the release's manifest.
		data, err := yaml.YAMLToJSON([]byte(documents[name] + "\n"))
		if err != nil || data[0] != '{' && string(data) != "null" {
			return nil, false
		}
		if data[0] == '{' {
			all = append(all, string(data))
		}
	}
	return all, true
}

// A template's output splits into the documents that Helm finds in it, and each knows the line on which it starts.
func FuzzSplitOutput(f *testing.F) {
	for _, seed := range []string{
		"a: 1\n---\nb: |\n  text\n  ---\n--- # comment\n\n---\nc: [1,\n 2]",
		"\n  ---\r\na: 1\r\n---b: 2\n...\n---\n---\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		want, ok := helmsDocuments(output)
		lines := strings.Split(output, "\n")
		var got []string
		for _, document := range documents(output) {
			if first, _, _ := strings.Cut(document.Text, "\n"); !strings.Contains(lines[document.Line-1], first) {
				t.Errorf("%q is not on line %d of %q", first, document.Line, output)
			}
			data, _, err := document.Convert()
			if ok && err != nil {
				t.Fatalf("Helm reads %q, and Ballast says: %v", output, err)
			}
			if string(data) != "null" {
				got = append(got, string(data))
			}
		}
		if diff := cmp.Diff(want, got); ok && diff != "" {
			t.Errorf("%q (-Helm +Ballast):\n%s", output, diff)
		}
	})
}
