package ownership

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// scene is an object in two revisions and on the server, each in YAML. owners has lines of a manager and its paths.
type scene struct{ kind, previous, chart, live, owners string }

func (s scene) evidence(t *testing.T) Evidence {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	decode := func(text string) field.Tree {
		data, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
		check(err)
		tree, err := field.Decode(data)
		check(err)
		return tree
	}
	var owners field.Owners
	var sets []*fieldpath.Set
	for line := range strings.Lines(s.owners) {
		words, set := strings.Fields(line), &fieldpath.Set{}
		for _, text := range words[1:] {
			path, err := field.Parse(text)
			check(err)
			set.Insert(path)
		}
		owners, sets = append(owners, field.Applier(words[0], "v1")), append(sets, set)
	}
	entries, err := owners.Owning(sets)
	check(err)
	apiVersion, kind, _ := strings.Cut(s.kind, " ")
	id, tree := object.Named(apiVersion, kind, "ns", "web"), decode(s.live)
	field.Set(tree, field.Named("metadata", "managedFields"), entries)
	live, err := object.Read(id, field.JSON(tree))
	check(err)
	previous := decode(s.previous)
	return Evidence{Manifest: object.Manifest{ID: id}.With(decode(s.chart)), Live: live, Previous: func() field.Tree { return previous }}
}

func TestOnlyWhatThePlatformHasFilledInOrGrownIsYielded(t *testing.T) {
	const hook, selector = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", `.webhooks[name="a"].namespaceSelector`
	selecting := func(keys ...string) string {
		return "webhooks: [{name: a, namespaceSelector: {matchExpressions: [{key: " + strings.Join(keys, "}, {key: ") + "}]}}]"
	}
	size := func(size string) string { return "spec: {resources: {requests: {storage: " + size + "}}}" }
	const claim, storage = "v1 PersistentVolumeClaim", ".spec.resources.requests.storage"
	for name, c := range map[string]struct {
		scene
		want string
	}{
		"a selector that has grown":      {scene{hook, "", selecting("a"), selecting("a", "b"), "cloud " + selector}, selector + " Grown cloud"},
		"a selector that is replaced":    {scene{hook, "", selecting("a"), selecting("b"), "cloud " + selector}, ""},
		"the chart's own former entry":   {scene{hook, selecting("a", "b"), selecting("a"), selecting("a", "b"), "backup " + selector}, ""},
		"a former installer's entry":     {scene{hook, "", selecting("a"), selecting("a", "b"), "helm " + selector}, ""},
		"an empty list":                  {scene{"v1 Endpoints", "", "subsets: []", "subsets: [a]", "elector .subsets"}, ".subsets Placeholder elector"},
		"an empty list, with kubectl":    {scene{"v1 Endpoints", "", "subsets: []", "subsets: [a]", "kubectl-edit .subsets"}, ""},
		"an empty list that denies":      {scene{"networking.k8s.io/v1 NetworkPolicy", "", "ingress: []", "ingress: [a]", "cloud .ingress"}, ""},
		"a map whose keys have an owner": {scene{"v1 ConfigMap", "", "data: {}", "data: {a: b}", "cloud .data .data.a"}, ""},
		"a claim that admission grew":    {scene{claim, size("1Gi"), size("1Gi"), size("2Gi"), "ballast " + storage}, storage + " Grown the volume"},
		"a claim that the chart shrinks": {scene{claim, size("2Gi"), size("1Gi"), size("2048Mi"), "ballast " + storage}, ""},
		"a claim that is too small":      {scene{claim, "", size("3Gi"), size("2Gi"), "resizer " + storage}, ""},
	} {
		var got []string
		for _, yield := range c.evidence(t).Yields() {
			got = append(got, fmt.Sprintf("%s %s %s", field.Format(yield.Path), yield.Reason, yield.To))
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "\n")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestADroppedFieldIsTakenFromOthersUnlessItIsTheirOwn(t *testing.T) {
	const kind = "example.com/v1 Widget"
	for name, c := range map[string]struct {
		scene
		spared, want string
	}{
		"a part goes whole":    {scene{kind, "probe: {port: 80}", "", "probe: {port: 80, period: 10}", "backup .probe.port .probe.period"}, "", ".probe"},
		"labels go one by one": {scene{kind, "labels: {a: b}", "", "labels: {a: b, c: d}", "backup .labels .labels.a .labels.c"}, "", ".labels.a"},
		"items go one by one": {
			scene{kind, "env: [{name: a}]", "", "env: [{name: a}, {name: b}]", "backup .env .env[name=a].name .env[name=b].name"}, "", `.env[name="a"]`,
		},
		"an edited value stays": {scene{kind, "probe: {port: 80}", "", "probe: {port: 81}", "tuner .probe.port"}, "", ""},
		"a filled value stays":  {scene{kind, "probe: {}", "", "probe: {port: 81}", "tuner .probe.port"}, "", ""},
		"a yielded value stays": {scene{kind, "size: {a: 1, b: 2}", "", "size: {a: 1, b: 2}", "backup .size.a .size.b"}, ".size.a", ".size.b"},
		"a hook's field goes": {
			scene{kind, "", "", "size: 1, metadata: {annotations: {ballast.sh/hook-run: a}}", "ballast .size\nbackup .size"}, "", ".size",
		},
		"the apply removes its own":  {scene{kind, "size: 1", "", "size: 1, note: a", "ballast .size\ntuner .note"}, "", ""},
		"what the chart still wants": {scene{kind, "size: 1", "size: 2", "size: 1", "backup .size"}, "", ""},
	} {
		var spared []field.Path
		if path, err := field.Parse(c.spared); err == nil {
			spared = append(spared, path)
		}
		var got []string
		for _, path := range c.evidence(t).Dropped(spared) {
			got = append(got, field.Format(path))
		}
		if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
