package specchange

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/store"
)

type step struct {
	generation int64
	spec       string
	outcome    Outcome
	key        string
}

// play returns what history shows of some steps. It fails the test if a step is logged twice, or the log gets a secret.
func play(t *testing.T, steps ...step) (shown []string) {
	t.Helper()
	var state store.State
	for _, s := range steps {
		addon := &v1.Addon{}
		addon.Generation = s.generation
		if err := yaml.UnmarshalStrict([]byte(s.spec), &addon.Spec); err != nil {
			t.Fatal(err)
		}
		facts := Facts{Addon: addon, Logged: state.Spec, Outcome: s.outcome, Mask: mask.Masker{Key: []byte(s.key)}}
		for _, e := range Events(facts) {
			if text := string(field.JSON(e)); strings.Contains(text, "s3cr3t") {
				t.Errorf("the log has a secret: %s", text)
			}
			state = state.Fold(e)
			if !e.Type.Bookkeeping() {
				shown = append(shown, e.Message)
			}
		}
		facts.Logged = state.Spec
		if again := Events(facts); again != nil {
			t.Errorf("%+v is logged again: %+v", s, again)
		}
	}
	return shown
}

func TestEachChangeIsToldOnceUnlessARevisionTellsOfIt(t *testing.T) {
	const first = "{drift: Repair, values: {a: s3cr3t}}"
	const upgraded = "{drift: Report, values: {a: s3cr3t-2}}"
	for want, steps := range map[string][]step{
		"[]": {
			{2, "{drift: Repair, values: {a: b}}", Pending, ""}, {2, "{drift: Repair, values: {a: b}}", Revised, ""},
			{3, "{drift: Repair, values: {a: b}, suspend: true}", Pending, ""}, {3, "{drift: Repair, values: {a: b}, suspend: true}", Pending, "new"},
			{4, "{drift: Repair, values: {a: b}, suspend: true, adopt: false}", Pending, "new"},
		},
		"[The spec changed: drift.]":                           {{2, upgraded, Pending, ""}, {2, upgraded, Revised, ""}},
		"[The spec changed: drift. The spec changed: values.]": {{2, upgraded, Pending, ""}, {2, upgraded, Unrevised, ""}},
		"[The spec changed: drift, values.]":                   {{2, "{}", Unrevised, ""}},
		"[The spec changed, and was changed back.]":            {{3, first, Pending, ""}},
		"[The spec changed: chart.repository, chart.url, checks, patches, valuesYAML.]": {{2, `{drift: Repair, values: {a: s3cr3t},
			chart: {repository: "https://me:s3cr3t@charts.example", url: "https://charts.example/a.tgz?token=s3cr3t"},
			valuesYAML: "a: s3cr3t", patches: [{patch: s3cr3t}], checks: [{name: s3cr3t}]}`, Unrevised, ""}},
		"[The spec changed, in a masked field that cannot be compared with its earlier value.]": {
			{2, "{drift: Repair, values: {a: b}}", Pending, "new"},
		},
		"[The spec changed: chart.version.]": {
			{2, "{drift: Repair, values: {a: s3cr3t}, chart: {version: '2'}}", Pending, "new"},
			{2, "{drift: Repair, values: {a: s3cr3t}, chart: {version: '2'}}", Unrevised, "new"},
		},
	} {
		for i := range steps {
			steps[i].spec = strings.ReplaceAll(steps[i].spec, "\t", " ")
		}
		got := play(t, append([]step{{1, first, Pending, ""}}, steps...)...)
		if diff := cmp.Diff(want, fmt.Sprint(got)); diff != "" {
			t.Error(diff)
		}
	}
}
