package e2e

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// addonEdit changes an Addon before it is sent.
type addonEdit = func(*v1.Addon)

// newAddon is an Addon for the namespace, named h.name unless withName says otherwise.
func (h *harness) newAddon(edits ...addonEdit) *v1.Addon {
	addon := &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: h.name}, Spec: v1.AddonSpec{Namespace: h.namespace}}
	for _, edit := range edits {
		edit(addon)
	}
	return addon
}

// addonYAML is an Addon as a user keeps it in a file.
func (h *harness) addonYAML(name string, chart v1.Chart, edits ...addonEdit) string {
	h.t.Helper()
	addon := h.newAddon(append([]addonEdit{withName(name), withChart(chart)}, edits...)...)
	addon.SetGroupVersionKind(v1.GroupVersion.WithKind("Addon"))
	data, err := yaml.Marshal(addon)
	h.check(err)
	return string(data)
}

func withName(name string) addonEdit { return func(a *v1.Addon) { a.Name = name } }

func withChart(chart v1.Chart) addonEdit { return func(a *v1.Addon) { a.Spec.Chart = chart } }

func withBuiltin(name string) addonEdit { return withChart(v1.Chart{Name: name}) }

// withValues replaces spec.values with this YAML.
func withValues(values string) addonEdit {
	return func(a *v1.Addon) {
		raw, err := yaml.YAMLToJSON([]byte(values))
		if err != nil {
			panic(fmt.Sprintf("the test's values: %v", err))
		}
		a.Spec.Values = &runtime.RawExtension{Raw: raw}
	}
}

func withValuesYAML(text string) addonEdit { return func(a *v1.Addon) { a.Spec.ValuesYAML = text } }

// withSpec sets the fields of the spec that this YAML has, as in withSpec("drift: Report").
func withSpec(spec string) addonEdit {
	return func(a *v1.Addon) {
		if err := yaml.UnmarshalStrict([]byte(spec), &a.Spec); err != nil {
			panic(fmt.Sprintf("the test's spec: %v", err))
		}
	}
}

func withAnnotation(key, value string) addonEdit {
	return func(a *v1.Addon) { metav1.SetMetaDataAnnotation(&a.ObjectMeta, key, value) }
}

func dependingOn(names ...string) addonEdit {
	return func(a *v1.Addon) {
		a.Spec.DependsOn = nil
		for _, name := range names {
			a.Spec.DependsOn = append(a.Spec.DependsOn, v1.Dependency{Name: name})
		}
	}
}

// unguarded turns off the cluster's checks, the turn and the canary, for a test that is about something else.
func unguarded(a *v1.Addon) {
	a.Spec.Checks = append(a.Spec.Checks, v1.Check{Name: v1.ClusterChecks, Skip: true})
	a.Spec.Canary = &v1.Canary{Skip: true}
}
