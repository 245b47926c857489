// Package rendered converts between what package addons renders and what a revision stores, so that core needs no Helm.
package rendered

import (
	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// ClusterOf is what the chart saw of the cluster when it was rendered.
func ClusterOf(r *rollout.Revision) addons.Cluster {
	cluster := addons.Cluster{Version: r.KubeVersion}
	for _, api := range r.APIs {
		cluster.APIs = append(cluster.APIs, addons.API(api))
	}
	return cluster
}

// Manifests takes in the objects that a chart rendered.
func Manifests(objects []addons.Object) []object.Manifest {
	all := make([]object.Manifest, len(objects))
	for i, o := range objects {
		all[i] = manifest(o)
	}
	return all
}

// Hooks takes in the hooks that a chart rendered.
func Hooks(hooks []addons.Hook) (all []rollout.Hook) {
	for _, hook := range hooks {
		var events []rollout.HookEvent
		for _, event := range hook.Events {
			events = append(events, rollout.HookEvent(event))
		}
		all = append(all, rollout.Hook{Manifest: manifest(hook.Object), Events: events, DeletePolicies: hook.DeletePolicies})
	}
	return all
}

func manifest(o addons.Object) object.Manifest {
	return object.Manifest{ID: object.ID{ObjectRef: o.Ref, APIVersion: o.APIVersion}, JSON: o.JSON, Early: o.Early}
}
