package apiversions

import (
	"slices"
	"testing"

	"ballast.sh/ballast/addons"
)

func TestLivesComeFromTheLibrariesOrTheTable(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind string
		want             Lifecycle
	}{
		{"policy/v1beta1", "PodDisruptionBudget", Lifecycle{5, 21, 25, "policy/v1"}},
		{"policy/v1beta1", "PodSecurityPolicy", Lifecycle{10, 21, 25, ""}},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", Lifecycle{12, 23, 26, "autoscaling/v2"}},
		{"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", Lifecycle{20, 23, 26, "flowcontrol.apiserver.k8s.io/v1"}},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", Lifecycle{7, 16, 22, "apiextensions.k8s.io/v1"}},
		{"apps/v1", "Deployment", Lifecycle{Introduced: 9}},
	} {
		if got, known := Of(test.apiVersion, test.kind); got != test.want || !known {
			t.Errorf("%s %s: got %+v, want %+v", test.apiVersion, test.kind, got, test.want)
		}
	}
}

func TestProjectDropsWhatGoesAndAddsOnlyWhatIsStable(t *testing.T) {
	old := addons.API{GroupVersion: "flowcontrol.apiserver.k8s.io/v1beta2", Kind: "FlowSchema"}
	custom := addons.API{GroupVersion: "example.com/v1beta1", Kind: "Widget", Namespaced: true}
	apis := Project([]addons.API{old, custom}, 28, 29)
	want := []addons.API{
		custom,
		{GroupVersion: "flowcontrol.apiserver.k8s.io/v1", Kind: "FlowSchema"},
		{GroupVersion: "flowcontrol.apiserver.k8s.io/v1", Kind: "PriorityLevelConfiguration"},
	}
	if !slices.Equal(apis, want) {
		t.Errorf("got %v, want %v", apis, want)
	}
}
