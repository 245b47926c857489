package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// This file has all that a pair may do differently under Ballast. Each case names its row in docs/reference/helm.md.

const (
	marksRow    = "Labels and annotations"
	platformRow = "What the platform fills in or grows"
	refusalsRow = "An object that is there already"
)

// helmRefusal matches how Helm refuses an object that an earlier hook, crds/ or the keep policy has left, and a claim that has grown.
var helmRefusal = regexp.MustCompile(`already exists|exists and cannot be imported into the current release|no \w+ with the name "\S+" found|` +
	`PersistentVolumeClaim "data" is invalid: spec: Forbidden`)

func dropInstallersMarks(tree objectTree) {
	for section, keys := range map[string][]string{
		"labels":      {"app.kubernetes.io/managed-by", "ballast.sh/addon"},
		"annotations": {"meta.helm.sh/release-name", "meta.helm.sh/release-namespace", "ballast.sh/hook-run"},
	} {
		for _, key := range keys {
			unstructured.RemoveNestedField(tree, "metadata", section, key)
		}
		if len(mapAt(tree, "metadata", section)) == 0 {
			unstructured.RemoveNestedField(tree, "metadata", section)
		}
	}
}

// objectStep is what one step has done to one object.
type objectStep struct {
	id        pairID
	operation string
	from, to  pairObject
	// before and got are Ballast's object before and after the step. want starts as Helm's.
	before, got, want objectTree
	// marks says where Ballast's object has additions of the neighbours, which the three leave out.
	marks []string
	// restored is set if a backup tool has come to own every field, the defaults too.
	restored bool
}

// knownDifferences turn Helm's object into the one that Ballast must have. They apply in this order.
var knownDifferences = []struct {
	row     string
	applies func(objectStep) bool
	want    func(objectStep) objectTree
}{
	{
		row:     "`crds/`",
		applies: func(s objectStep) bool { return s.to.place == inCRDs && s.operation != "install" },
		want:    func(s objectStep) objectTree { return declared(s.to) },
	},
	{
		row:     "`crds/`",
		applies: func(s objectStep) bool { return s.from.place == inCRDs && s.to.place == nowhere },
		want:    func(objectStep) objectTree { return nil },
	},
	{
		row: "CRDs, Namespaces and PersistentVolumeClaims",
		applies: func(s objectStep) bool {
			return s.want == nil && (s.id.isCRD() || s.id.pairKind == namespaceKind || s.id.pairKind == claimKind)
		},
		want: func(s objectStep) objectTree { return s.before },
	},
	{
		row:     "A CRD in a rollback",
		applies: func(s objectStep) bool { return s.operation == "rollback" && s.id.isCRD() },
		want:    func(s objectStep) objectTree { return s.before },
	},
	{
		row: "An object that becomes a pre-hook",
		applies: func(s objectStep) bool {
			return s.from.place == inTemplates && s.to.runsAt("pre-"+s.operation) && !strings.Contains(s.to.deletePolicy, "hook-succeeded") &&
				s.want == nil && mapAt(s.got, "metadata", "annotations")["helm.sh/hook"] != nil
		},
		want: func(s objectStep) objectTree { return s.got },
	},
	{
		row: "A pod's `serviceAccountName` that the chart drops",
		applies: func(s objectStep) bool {
			return s.id.pairKind == deploymentKind && s.to.managed() && !strings.Contains(s.to.body, "serviceAccountName")
		},
		want: func(s objectStep) objectTree {
			want := runtime.DeepCopyJSON(s.want)
			delete(mapAt(want, "spec", "template", "spec"), "serviceAccount")
			delete(mapAt(want, "spec", "template", "spec"), "serviceAccountName")
			return want
		},
	},
	{
		row: "`keep` on an item of a `List`",
		applies: func(s objectStep) bool {
			return s.operation == "delete" && s.from.inList && strings.Contains(s.from.annotations, "keep") && s.to.place == nowhere
		},
		want: func(s objectStep) objectTree { return s.before },
	},
	{
		row: marksRow,
		applies: func(s objectStep) bool {
			return s.id.pairKind == jobKind && s.to.place == inHooks && s.to.labels == "" && mapAt(s.want, "metadata", "labels")["job-name"] != nil
		},
		want: func(s objectStep) objectTree {
			unstructured.RemoveNestedField(s.want, "metadata", "labels")
			return s.want
		},
	},
	{
		row: "A key that leaves a Secret's `stringData`",
		applies: func(s objectStep) bool {
			return s.id.pairKind == secretKind && s.from.managed() && s.to.managed()
		},
		want: withoutDroppedKeys,
	},
	{
		row: platformRow,
		applies: func(s objectStep) bool {
			return s.want != nil && s.got["zones"] == nil && slices.Contains(s.marks, ".zones["+neighbourMark+"]")
		},
		want: func(s objectStep) objectTree {
			want := runtime.DeepCopyJSON(s.want)
			if zones, _ := want["zones"].([]any); len(zones) == 0 {
				delete(want, "zones")
			}
			return want
		},
	},
	{
		row: "An empty list that leaves a custom resource",
		applies: func(s objectStep) bool {
			return s.id.pairKind == widgetKind && s.from.place != nowhere && s.to.managed()
		},
		want: withEmptyLists,
	},
	{
		row:     "An empty map that the chart drops",
		applies: func(s objectStep) bool { return s.restored && s.want != nil && dropsEmptySpec(s) },
		want: func(s objectStep) objectTree {
			want := runtime.DeepCopyJSON(s.want)
			if want["spec"] == nil {
				want["spec"] = objectTree{"size": int64(3)} // the schema's default
			}
			return want
		},
	},
}

func dropsEmptySpec(s objectStep) bool {
	if s.id.pairKind != widgetKind || s.from.place != inTemplates || !s.to.managed() {
		return false
	}
	was := mapAt(declared(s.from), "spec")
	return was != nil && len(was) == 0 && declared(s.to)["spec"] == nil
}

// withEmptyLists keeps those of a Widget's two keyed lists that were empty, and that the chart has dropped.
func withEmptyLists(s objectStep) objectTree {
	want, from, to := runtime.DeepCopyJSON(s.want), declared(s.from), declared(s.to)
	dropped := func(path ...string) bool {
		list, had, _ := unstructured.NestedSlice(from, path...)
		_, has, _ := unstructured.NestedSlice(to, path...)
		_, stays, _ := unstructured.NestedSlice(s.got, path...)
		return had && len(list) == 0 && !has && stays
	}
	if dropped("zones") {
		want["zones"] = []any{}
	}
	if dropped("spec", "parts") {
		if want["spec"] == nil {
			want["spec"] = objectTree{"size": int64(3)} // the schema's default
		}
		mapAt(want, "spec")["parts"] = []any{}
	}
	return want
}

func withoutDroppedKeys(s objectStep) objectTree {
	want, to := runtime.DeepCopyJSON(s.want), declared(s.to)
	for key := range mapAt(declared(s.from), "stringData") {
		if mapAt(to, "stringData")[key] == nil && mapAt(to, "data")[key] == nil {
			delete(mapAt(want, "data"), key)
		}
	}
	if len(mapAt(want, "data")) == 0 {
		delete(want, "data")
	}
	return want
}

// declared is an object as it is written in its chart.
func declared(o pairObject) objectTree {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(o.yaml()), &object); err != nil {
		panic(err)
	}
	dropInstallersMarks(object.Object)
	return object.Object
}

func mapAt(tree objectTree, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(tree, path...)
	found, _ := value.(map[string]any)
	return found
}

func TestEachKnownDifferenceFromHelmIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/helm.md")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(page), "## Differences from Helm\n")
	list, _, _ = strings.Cut(list, "\n## ")
	rows := []string{marksRow, refusalsRow}
	for _, difference := range knownDifferences {
		rows = append(rows, difference.row)
	}
	if missing := slices.DeleteFunc(rows, func(row string) bool { return strings.Contains(list, "\n| "+row+" |") }); len(missing) > 0 {
		t.Errorf("the differences from Helm in docs/reference/helm.md lack the rows %q", missing)
	}
}
