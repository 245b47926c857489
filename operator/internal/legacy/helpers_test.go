package legacy

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// reporter is what *testing.T and *rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func unmarshal[T any](t reporter, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("the test's YAML: %v\n%s", err, text)
	}
	return value
}

// addonOf parses a legacy Addon that has this spec, and is named for its type.
func addonOf(t reporter, spec string) Addon {
	t.Helper()
	a := Parse(&unstructured.Unstructured{Object: tree{"spec": unmarshal[tree](t, spec)}})
	a.Name, a.Generation = "uuid-"+a.Type, 1
	return a
}

// installedAddon is addonOf, as the old operator leaves it.
func installedAddon(t reporter, spec string) Addon {
	t.Helper()
	a := addonOf(t, spec)
	a.Status = Status{Phase: Installed, Healthy: true, ObservedGeneration: 1}
	return a
}

// params writes spec.override from names and values.
func params(pairs ...string) string {
	var list []tree
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, tree{"name": pairs[i], "value": pairs[i+1]})
	}
	text, _ := yaml.Marshal(tree{"override": tree{"params": list}})
	return "\n" + string(text)
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// cluster plays the bridge, and keeps what it writes.
type cluster struct {
	types Types
	in    Inputs
	addon *v1.Addon
	last  Desired
}

func (c *cluster) link(t reporter, all ...Addon) Link {
	t.Helper()
	addons := map[string]*v1.Addon{}
	if c.addon != nil {
		addons[c.addon.Name] = c.addon
	}
	links, strays := Pair(all, c.types, addons)
	if len(links) != 1 || len(strays) > 0 {
		t.Fatalf("want one link, got %d, and the strays %v", len(links), strays)
	}
	return links[0]
}

func (c *cluster) try(t reporter, all ...Addon) error {
	t.Helper()
	c.in.Namespace = "ballast-system"
	desired, err := c.link(t, all...).Desire(c.in)
	if err != nil {
		return err
	}
	c.addon, c.in.Held, c.in.Running, c.last = desired.Addon, desired.Secret, nil, desired
	// Whatever a test asks for, the pass after it must find nothing to do.
	link := c.link(t, all...)
	if again, err := link.Desire(c.in); err != nil || link.Differs(again) || string(again.Secret) != string(desired.Secret) {
		t.Fatalf("a second pass is not silent (error: %v):\n%s", err, cmp.Diff(desired.Addon, again.Addon))
	}
	return nil
}

func (c *cluster) pass(t reporter, all ...Addon) {
	t.Helper()
	if err := c.try(t, all...); err != nil {
		t.Fatalf("%v", err)
	}
}

// running is a cluster in which a capture has found this spec.
func running(t reporter, spec string) *cluster {
	t.Helper()
	return &cluster{in: Inputs{Running: new(unmarshal[v1.AddonSpec](t, spec))}}
}

// want compares some paths of the Ballast Addon's spec, given as YAML. Null is an absent one.
func (c *cluster) want(t *testing.T, paths string) {
	t.Helper()
	var spec tree
	if err := convert(c.addon.Spec, &spec); err != nil {
		t.Fatal(err)
	}
	for path, want := range unmarshal[tree](t, paths) {
		if got := get(spec, path); !same(got, want) {
			t.Errorf("%s is %#v, want %#v", path, got, want)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
