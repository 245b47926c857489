package capture

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Action is what an adoption does to an object.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Delete  Action = "delete"
	RunHook Action = "run hook"
)

// Change is something that an adoption would do. It holds no values, since any may be secret.
type Change struct {
	Object v1.ObjectRef
	Action Action
	Paths  []string
	// Restarts is set when a pod, or the template of one, changes.
	Restarts bool
}

// KeepsPods reports whether the adoption is known to stop and restart no pod, hooks and replica counts aside.
func (r Result) KeepsPods() bool {
	return !r.Unrendered && !slices.ContainsFunc(r.Changes, Change.mayStopPods)
}

func (c Change) mayStopPods() bool {
	id := object.ID{ObjectRef: c.Object}
	custom := strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io")
	switch c.Action {
	case Delete:
		return custom || id.IsWorkload() || id.Group == "batch" || id.Is("Pod")
	case Update:
		if custom { // There is no telling what its controller does about the change.
			return slices.ContainsFunc(c.Paths, func(path string) bool { return !strings.HasPrefix(path, ".metadata.") })
		}
	}
	return c.Restarts
}

func (e Env) changes(pairs []pair) (all []Change) {
	for _, p := range pairs {
		if p.live == nil {
			all = append(all, Change{Object: p.ref, Action: Create})
			continue
		}
		pods := podTemplate
		if p.id().Is("Pod") {
			pods = field.Named("spec")
		}
		change := Change{Object: p.ref, Action: Update}
		for _, path := range slices.Concat(p.changedPaths(), e.templateChanges(p)) {
			if text := field.Format(path); !slices.Contains(change.Paths, text) {
				change.Paths = append(change.Paths, text)
			}
			change.Restarts = change.Restarts || field.Within(path, pods)
		}
		if len(change.Paths) > 0 {
			all = append(all, change)
		}
	}
	return all
}

// changedPaths lists what the render sets differently, and what Helm set that the render lacks, as after a post-renderer.
func (p pair) changedPaths() []field.Path {
	rendered, live := withoutDefaults("", p.rendered), withoutDefaults("", p.live)
	paths := differences(nil, rendered, live)
	if p.recorded == nil {
		return paths
	}
	recorded := withoutDefaults("", p.recorded)
	for _, path := range differences(nil, recorded, rendered) {
		was, _ := field.Get(recorded, path)
		if is, _ := field.Get(live, path); satisfies(is, was) {
			paths = append(paths, path)
		}
	}
	return paths
}

// differences lists where a manifest says other than the live object. A path stops at a list.
func differences(path field.Path, manifest, live any) (paths []field.Path) {
	if satisfies(live, manifest) {
		return nil
	}
	tree, isMap := manifest.(field.Tree)
	if !isMap || live == nil {
		return []field.Path{path}
	}
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		inner := append(path.Copy(), fieldpath.PathElement{FieldName: &key})
		paths = append(paths, differences(inner, tree[key], field.At[any](live, key))...)
	}
	return paths
}

// satisfies reports whether a live value has all that a manifest asks for. The server adds fields, and drops zeroes.
func satisfies(live, manifest any) bool {
	switch typed := manifest.(type) {
	case field.Tree:
		for key, value := range typed {
			if !satisfies(field.At[any](live, key), value) {
				return false
			}
		}
		return true
	case []any:
		items := list(live)
		// Others add sidecars, variables and mounts to what has a name.
		if len(typed) > 0 && field.At[string](typed[0], "name") != "" {
			items = slices.DeleteFunc(items, func(item any) bool {
				return !slices.ContainsFunc(typed, func(own any) bool { return field.At[string](own, "name") == field.At[string](item, "name") })
			})
		}
		return slices.EqualFunc(items, typed, satisfies)
	}
	if live == nil {
		return manifest == nil || reflect.ValueOf(manifest).IsZero()
	}
	return reflect.DeepEqual(live, manifest)
}
