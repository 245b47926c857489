package capture

import (
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// mergedLists are those that a strategic merge patch adds to, unless it is told to replace them.
var mergedLists = []string{
	"env", "hostAliases", "imagePullSecrets", "initContainers", "ports", "resourceClaims",
	"secrets", "topologySpreadConstraints", "volumeDevices", "volumeMounts", "volumes",
}

// patchesFor returns the patches that make a rendered object the same as the live one.
// They name whole fields, and never one that the values already match, so the values go on working.
func (e Env) patchesFor(p pair, operations []field.Edit) (patches []v1.Patch, err error) {
	rendered := field.At[field.Tree](withoutDefaults("", p.rendered))
	live := field.At[field.Tree](withoutDefaults("", e.claimed(p.live)))
	var bodies []any
	operations = append(operations, missingRules(rendered, live)...)
	if len(operations) > 0 {
		bodies = append(bodies, operations)
	}
	if merge := mergePatch(p.ref.Kind, rendered, live); len(merge) > 0 {
		merge["apiVersion"] = p.apiVersion
		merge["kind"] = p.ref.Kind
		field.Set(merge, field.Named("metadata", "name"), p.ref.Name)
		bodies = append(bodies, merge)
	}
	for _, body := range bodies {
		text, err := yaml.Marshal(body)
		if err != nil {
			return nil, err
		}
		patches = append(patches, v1.Patch{Target: &v1.Target{Kind: p.ref.Kind, Name: p.ref.Name}, Patch: string(text)})
	}
	return patches, nil
}

// patch is a strategic merge patch under construction.
type patch struct{ body, rendered, live field.Tree }

func mergePatch(kind string, rendered, live field.Tree) field.Tree {
	p := patch{body: field.Tree{}, rendered: rendered, live: live}
	p.add("metadata", "labels")
	p.add("metadata", "annotations")
	p.add("data")
	p.add("binaryData")
	p.match(nil, "apiVersion", "kind", "metadata", "spec", "status", "data", "binaryData", "rules", "secrets")
	switch kind {
	case deploymentKind:
		p.deployment()
	case "Service":
		p.match([]string{"spec"}, "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")
	default:
		p.match([]string{"spec"})
	}
	return p.body
}

// add patches in the keys of a live map that the chart lacks. Keys that only the chart has are harmless, and stay.
func (p patch) add(names ...string) {
	rendered := field.At[field.Tree](p.rendered, names...)
	for key, value := range field.At[field.Tree](p.live, names...) {
		if _, set := rendered[key]; !set {
			p.set(names, key, value)
		}
	}
}

// match makes a map's fields the live ones, but for the exceptions.
func (p patch) match(names []string, except ...string) {
	for key, value := range replacements(field.At[field.Tree](p.rendered, names...), field.At[field.Tree](p.live, names...)) {
		if !slices.Contains(except, key) {
			p.set(names, key, value)
		}
	}
}

func (p patch) set(names []string, key string, value any) {
	field.Set(p.body, field.Named(append(slices.Clone(names), key)...), value)
}

// replacements returns, for each field that differs, what puts the live value in its place.
func replacements(rendered, live field.Tree) field.Tree {
	fields := field.Tree{}
	for key := range rendered {
		if live[key] == nil {
			fields[key] = nil
		}
	}
	for key, value := range live {
		if reflect.DeepEqual(rendered[key], value) {
			continue
		}
		fields[key] = value
		if tree, isMap := value.(field.Tree); isMap && rendered[key] != nil {
			whole := maps.Clone(tree)
			whole["$patch"] = "replace"
			fields[key] = whole
		}
		if items, isList := value.([]any); isList && rendered[key] != nil && slices.Contains(mergedLists, key) {
			fields[key] = append(slices.Clone(items), field.Tree{"$patch": "replace"})
		}
	}
	return fields
}

func (p patch) deployment() {
	except := []string{"template", "replicas"}
	if field.At[any](p.live, "spec", "selector") == nil {
		except = append(except, "selector")
	}
	// The chart's way of rolling out is the safer one, and taking it restarts no pod.
	surges := field.At[any](p.rendered, "spec", "strategy", "rollingUpdate", "maxSurge") != int64(0)
	if !surges || canSurge(podSpec(p.live)) {
		except = append(except, "strategy")
	}
	if field.At[any](p.live, "spec", "minReadySeconds") == nil {
		except = append(except, "minReadySeconds")
	}
	p.match([]string{"spec"}, except...)
	p.match([]string{"spec", "template", "metadata", "labels"})
	pod := []string{"spec", "template", "spec"}
	p.match(pod, "containers")
	if containers := containerPatches(containersOf(p.rendered), containersOf(p.live)); len(containers) > 0 {
		p.set(pod, "containers", containers)
	}
}

// canSurge reports whether a new pod can run beside an old one, on a node that has room.
func canSurge(pod field.Tree) bool {
	for _, container := range list(pod, "containers") {
		if slices.ContainsFunc(list(container, "ports"), func(port any) bool { return field.At[int64](port, "hostPort") > 0 }) {
			return false
		}
	}
	return !field.At[bool](pod, "hostNetwork") &&
		field.At[any](pod, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution") == nil
}

// containerPatches names every container up to the last that differs, since a merge puts those it names first.
func containerPatches(rendered, live []field.Tree) []field.Tree {
	var patches []field.Tree
	needed := 0
	for i, container := range live {
		at := slices.IndexFunc(rendered, func(c field.Tree) bool { return c["name"] == container["name"] })
		fields := maps.Clone(container)
		if at >= 0 {
			fields = replacements(rendered[at], container)
			delete(fields, "image") // only a reference without a tag can differ, and it means the same
		}
		if len(fields) > 0 || at != i {
			needed = i + 1
		}
		fields["name"] = container["name"]
		patches = append(patches, fields)
	}
	return patches[:needed]
}

// missingRules appends the live role's rules that the chart's lacks: an edited Corefile or an older image may need them.
func missingRules(rendered, live field.Tree) (operations []field.Edit) {
	for _, rule := range list(live, "rules") {
		if !slices.ContainsFunc(list(rendered, "rules"), func(own any) bool { return covers(own, rule) }) {
			operations = append(operations, field.Edit{Op: "add", Path: "/rules/-", Value: rule})
		}
	}
	return operations
}

func covers(wide, narrow any) bool {
	for _, key := range []string{"apiGroups", "resources", "verbs", "nonResourceURLs"} {
		if slices.ContainsFunc(list(narrow, key), func(item any) bool { return !slices.Contains(list(wide, key), item) }) {
			return false
		}
	}
	names := list(wide, "resourceNames")
	return len(names) == 0 || slices.Equal(names, list(narrow, "resourceNames"))
}
