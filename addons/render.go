package addons

import (
	"context"
	"runtime"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/render"
	"ballast.sh/ballast/addons/internal/sandbox"
	"ballast.sh/ballast/addons/internal/sandbox/spawn"
	"ballast.sh/ballast/addons/internal/unread"
)

// The child process is this same binary. Serving from init means that no main has to call anything.
func init() { sandbox.ServeIfChild() }

// API is one Kind that a cluster serves in one GroupVersion, and whether it is Namespaced.
type API = manifest.API

// Cluster is the server's Version (its gitVersion) and its APIs.
type Cluster = render.Cluster

// OfflineCluster is what helm template assumes for a version of Kubernetes, and for the values of its --api-versions.
func OfflineCluster(version string, apiVersions []string) Cluster {
	return render.Offline(version, apiVersions)
}

// Object is a rendered object: its Ref, its APIVersion and its normalised JSON. Early marks one from crds/.
type Object = manifest.Object

// Hook is an Object with Helm's hook Events, Weight and DeletePolicies.
type Hook = manifest.Hook

// Lookup answers a template's lookup with the JSON of an object, or of a list if name is empty, or with
// nil if there is none. It must ignore the namespace of a cluster-scoped kind. An error fails the render.
type Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error)

// Input is all that a render depends on.
type Input struct {
	Archive Archive
	// Values are from MergeValues.
	Values  []byte
	Patches []v1.Patch
	// Namespace, ReleaseName, Revision and Upgrade make up the chart's .Release.
	Namespace, ReleaseName string
	Revision               int64
	Upgrade                bool
	Cluster                Cluster
	// Secret says that some values came from a Secret. Errors then quote nothing that was computed.
	Secret bool
	// Tests asks for the chart's test hooks too. A chart that has a helmTests check of its own gets them unasked.
	Tests bool
	// Lookup may be nil. Every lookup then finds nothing, as under helm template.
	Lookup Lookup
}

// Output is a rendered chart.
type Output struct {
	// Objects are in Helm's order of kinds, and then by name.
	Objects []Object
	// Hooks are in the order in which they run. Tests, if any, have the event "test".
	Hooks []Hook
	// UsesCapabilities is set when another Cluster could give another result.
	UsesCapabilities bool
	// Generates is set when the chart may make up values, such as passwords, that differ in each render.
	Generates bool
	// Secret is set when Input.Secret was, or a lookup returned a Secret.
	Secret bool
}

// Renderer renders charts in child processes, so that no chart can hang or exhaust this one.
// It is safe for concurrent use. All the Renderers of a process share those children, and one cap on their memory.
type Renderer struct{ session *sandbox.Session }

// NewRenderer makes a Renderer, which has a child only while there is work.
func NewRenderer() *Renderer { return &Renderer{session: sandbox.Main.NewSession()} }

// RenderInParallel raises the process's cap, to a child for each of up to four cores. It is for a command that someone waits for.
var RenderInParallel = sync.OnceFunc(func() {
	spawn.Hurry()
	sandbox.Main.Widen(min(runtime.GOMAXPROCS(0), 4))
})

// Render gives what Helm would install, patched and normalised.
func (r *Renderer) Render(ctx context.Context, in Input) (Output, error) {
	result, err := r.session.Render(ctx, in.task())
	return Output(result), err
}

// UnusedValue is the Path of a value that changes nothing, with the chart's own key that may have been meant as its Suggestion.
type UnusedValue = unread.Value

// UnusedValues returns the values that no template names, and without which the chart renders the same. Lookups find nothing.
func UnusedValues(ctx context.Context, in Input) ([]UnusedValue, error) {
	if in.Archive.Manifests || string(in.Values) == "{}" {
		return nil, nil
	}
	return sandbox.Main.UnusedValues(ctx, in.task())
}

func (in Input) task() sandbox.Task {
	if in.Archive.Digest == "" {
		in.Archive.Digest = archive.Digest(in.Archive.Data)
	}
	return sandbox.Task{Archive: in.Archive, Lookup: in.Lookup, Request: render.Request{
		Values:  in.Values,
		Patches: in.Patches,
		Cluster: in.Cluster,
		Version: in.Archive.Version,
		Secret:  in.Secret,
		Tests:   in.Tests,
		Release: chartutil.ReleaseOptions{
			Name: in.ReleaseName, Namespace: in.Namespace, Revision: int(in.Revision),
			IsInstall: !in.Upgrade, IsUpgrade: in.Upgrade,
		},
	}}
}

// Close interrupts the renders under way, and ends the children that have no other work.
func (r *Renderer) Close() { r.session.Close() }
