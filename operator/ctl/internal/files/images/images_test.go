package images

import (
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestImagesAreFoundInPodsHooksAndCustomResourcesButNotInSecrets(t *testing.T) {
	object := func(kind, json string) addons.Object {
		return addons.Object{Ref: v1.ObjectRef{Kind: kind}, JSON: []byte(json)}
	}
	found := set{}
	found.add("main", "another")
	found.addOutput(addons.Output{
		Objects: []addons.Object{
			object("Pod", `{"metadata":{"labels":{"image":"label"}},"spec":{"initContainers":[{"image":"init"}],"containers":[{"image":"main"},{"image":"main"}]}}`),
			object("Prometheus", `{"spec":{"image":"custom","notes":{"image":"not a reference"}}}`),
			object("Secret", `{"data":{"image":"c2VjcmV0"}}`),
		},
		Hooks: []addons.Hook{{Object: object("Job", `{"spec":{"template":{"spec":{"containers":[{"image":"hook"}]}}}}`)}},
	}, "a")
	want := []Image{{"custom", []string{"a"}}, {"hook", []string{"a"}}, {"init", []string{"a"}}, {"main", []string{"a", "another"}}}
	if diff := cmp.Diff(want, found.list()); diff != "" {
		t.Error(diff)
	}
}

func TestBuiltinImagesIncludeOptionalContainersAndFollowTheVersion(t *testing.T) {
	found := set{}
	if err := found.addBuiltin(t.Context(), "v1.29.0"); err != nil {
		t.Fatal(err)
	}
	tags := map[string]string{}
	for _, image := range found.list() {
		program, tag, _ := strings.Cut(path.Base(image.Image), ":")
		tags[program] = tag
	}
	for _, program := range []string{"coredns", "cluster-proportional-autoscaler", "metrics-server", "addon-resizer"} {
		if tags[program] == "" {
			t.Errorf("%s is not among %v", program, tags)
		}
	}
	if tag := tags["cluster-autoscaler"]; !strings.HasPrefix(tag, "v1.29.") {
		t.Errorf("the cluster autoscaler for 1.29 is %q", tag)
	}
}
