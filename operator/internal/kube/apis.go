package kube

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/object"
)

type kind struct{ apiVersion, name string }

func kindOf(id object.ID) kind { return kind{id.APIVersion, id.Kind} }

type resource struct {
	plural     string
	namespaced bool
	custom     bool
}

// APIs is what the server served at one time. It does not change.
type APIs struct {
	// Cluster is what charts are rendered for.
	Cluster addons.Cluster
	// Digest identifies Cluster.
	Digest string
	// Failing lists the groups whose discovery failed. They keep their last known APIs.
	Failing []string
	// Lagging is set when a CRD is not in discovery yet.
	Lagging bool

	resources  map[kind]resource
	scalePaths sync.Map // of kind to field.Path
}

// APIs returns what was last discovered.
func (c *Client) APIs() *APIs { return c.apis.Load() }

// Serves reports whether the object's kind is served at its version.
func (a *APIs) Serves(id object.ID) bool {
	_, served := a.resources[kindOf(id)]
	return served
}

// Unsure reports whether the object's kind may be served, though discovery has not listed it.
func (a *APIs) Unsure(id object.ID) bool {
	return !a.Serves(id) && slices.Contains(a.Failing, id.Group)
}

// Custom reports whether the object's kind comes from a CRD.
func (a *APIs) Custom(id object.ID) bool { return a.resources[kindOf(id)].custom }

// Preferred returns the ID of a kind at a version that is served.
func (a *APIs) Preferred(id object.ID) (object.ID, bool) {
	if a.Serves(id) {
		return id, true
	}
	for _, api := range slices.Backward(a.Cluster.APIs) {
		id.APIVersion = api.GroupVersion
		if api.Kind == id.Kind && groupOf(api.GroupVersion) == id.Group && a.Serves(id) {
			return id, true
		}
	}
	return id, false
}

// Since returns Cluster, with what an earlier one had in the groups that now fail.
func (a *APIs) Since(earlier addons.Cluster) addons.Cluster {
	cluster := addons.Cluster{Version: a.Cluster.Version, APIs: slices.Clone(a.Cluster.APIs)}
	for _, api := range earlier.APIs {
		if slices.Contains(a.Failing, groupOf(api.GroupVersion)) {
			cluster.APIs = append(cluster.APIs, api)
		}
	}
	slices.SortFunc(cluster.APIs, func(a, b addons.API) int {
		return cmp.Or(cmp.Compare(a.GroupVersion, b.GroupVersion), cmp.Compare(a.Kind, b.Kind))
	})
	cluster.APIs = slices.Compact(cluster.APIs)
	return cluster
}

func groupOf(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}
