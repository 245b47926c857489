// Package apiversions knows in which Kubernetes versions each built-in API is served.
package apiversions

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsbeta "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"ballast.sh/ballast/addons"
)

// Lifecycle holds the minor versions of Kubernetes in which an API changed state. Zero means never, or not known.
type Lifecycle struct {
	Introduced, Deprecated, Removed int
	// Successor is the apiVersion to use instead, if there is one, with the kind where that differs.
	Successor string
}

// Served reports whether a version has the API.
func (l Lifecycle) Served(minor int) bool {
	isRemoved := l.Removed != 0 && l.Removed <= minor
	return l.Introduced <= minor && !isRemoved
}

// unlisted are the APIs whose types the libraries have deleted, or keep without a lifecycle.
var unlisted = map[schema.GroupVersionKind]Lifecycle{
	kind("policy/v1beta1", "PodSecurityPolicy"):            {10, 21, 25, ""},
	kind("extensions/v1beta1", "PodSecurityPolicy"):        {2, 11, 16, ""},
	kind("autoscaling/v2beta1", "HorizontalPodAutoscaler"): {8, 22, 25, "autoscaling/v2"},
	kind("autoscaling/v2beta2", "HorizontalPodAutoscaler"): {12, 23, 26, "autoscaling/v2"},
	kind("apiregistration.k8s.io/v1beta1", "APIService"):   {7, 19, 22, "apiregistration.k8s.io/v1"},
	kind("batch/v2alpha1", "CronJob"):                      {5, 8, 21, "batch/v1"},
	kind("v1", "Endpoints"):                                {0, 33, 0, "discovery.k8s.io/v1 EndpointSlice"},
}

func kind(apiVersion, name string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(apiVersion, name)
}

var lifecycles = sync.OnceValue(func() map[schema.GroupVersionKind]Lifecycle {
	types := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensions.AddToScheme, apiextensionsbeta.AddToScheme)
	utilruntime.Must(builder.AddToScheme(types))
	all := map[schema.GroupVersionKind]Lifecycle{}
	for gvk, goType := range types.AllKnownTypes() {
		if !strings.HasSuffix(gvk.Kind, "List") {
			all[gvk] = lifecycleOf(gvk, reflect.New(goType).Interface())
		}
	}
	maps.Copy(all, unlisted)
	return all
})

// lifecycleOf reads the methods that Kubernetes generates, and that its API server uses.
func lifecycleOf(gvk schema.GroupVersionKind, object any) (lifecycle Lifecycle) {
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, lifecycle.Introduced = o.APILifecycleIntroduced()
	}
	if o, ok := object.(interface{ APILifecycleDeprecated() (int, int) }); ok {
		_, lifecycle.Deprecated = o.APILifecycleDeprecated()
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, lifecycle.Removed = o.APILifecycleRemoved()
	}
	if o, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		successor := o.APILifecycleReplacement()
		lifecycle.Successor = successor.GroupVersion().String()
		if successor.Kind != gvk.Kind {
			lifecycle.Successor += " " + successor.Kind
		}
	}
	return lifecycle
}

// Of returns an API's lifecycle, if it is a built-in one that this build knows.
func Of(apiVersion, name string) (Lifecycle, bool) {
	lifecycle, known := lifecycles()[kind(apiVersion, name)]
	// The libraries can name a successor that has gone too, or none where there is one.
	stable := kind(kind(apiVersion, name).Group+"/v1", name)
	lacksSuccessor := lifecycle.Successor == "" || strings.Contains(lifecycle.Successor, "beta")
	if lifecycle.Removed > 0 && lifecycles()[stable].Introduced > 0 && lacksSuccessor {
		lifecycle.Successor = stable.GroupVersion().String()
	}
	return lifecycle, known
}

// Builtin reports whether an apiVersion is in one of Kubernetes's own groups.
func Builtin(apiVersion string) bool {
	return scheme.Scheme.IsGroupRegistered(kind(apiVersion, "").Group)
}

// Newest is the newest minor version that this build has data for.
func Newest() (minor int) {
	for _, lifecycle := range lifecycles() {
		minor = max(minor, lifecycle.Introduced)
	}
	return minor
}

// Project returns the APIs that a cluster at minor version from would serve at another. Of those
// that are new, it adds only the stable ones: the others are off unless someone turns them on.
func Project(apis []addons.API, from, minor int) []addons.API {
	var projected []addons.API
	served, namespaced := map[schema.GroupVersionKind]bool{}, map[schema.GroupKind]bool{}
	for _, api := range apis {
		gvk := kind(api.GroupVersion, api.Kind)
		served[gvk] = true
		namespaced[gvk.GroupKind()] = api.Namespaced
		if lifecycles()[gvk].Served(minor) {
			projected = append(projected, api)
		}
	}
	for gvk, lifecycle := range lifecycles() {
		stable := !strings.Contains(gvk.Version, "alpha") && !strings.Contains(gvk.Version, "beta")
		if stable && !served[gvk] && lifecycle.Introduced > from && lifecycle.Served(minor) {
			projected = append(projected, addons.API{
				GroupVersion: gvk.GroupVersion().String(), Kind: gvk.Kind, Namespaced: namespaced[gvk.GroupKind()],
			})
		}
	}
	slices.SortFunc(projected, func(a, b addons.API) int {
		return cmp.Or(cmp.Compare(a.GroupVersion, b.GroupVersion), cmp.Compare(a.Kind, b.Kind))
	})
	return projected
}
