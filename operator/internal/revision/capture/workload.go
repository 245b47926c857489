package capture

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/operator/internal/core/field"
)

const deploymentKind = "Deployment"

// workload is a live Deployment that stands for one of a chart's.
type workload struct {
	// name is the chart's name for it.
	name string
	live field.Tree
	// roles are its containers in the chart's order.
	roles []role
}

// role is a live container that stands for one of a chart's.
type role struct {
	container field.Tree
	// command is the path of its adoptedCommand among the values, if the chart has one.
	command []string
}

// find returns the live Deployment that has a chart's name, or nil.
func (r *reading) find(ctx context.Context, name string) (*workload, error) {
	live, err := r.get(ctx, "apps/v1", r.ref(deploymentKind, name))
	if live == nil {
		return nil, err
	}
	return &workload{name: name, live: live}, nil
}

func (r *reading) require(ctx context.Context, name string) (*workload, error) {
	w, err := r.find(ctx, name)
	if w == nil && err == nil {
		err = fmt.Errorf("%w: there is no %s", ErrNotRunning, r.ref(deploymentKind, name))
	}
	return w, err
}

func (w *workload) liveName() string { return field.At[string](w.live, "metadata", "name") }

func (w *workload) renamed() bool { return w.liveName() != w.name }

func podSpec(deployment field.Tree) field.Tree {
	return field.At[field.Tree](deployment, "spec", "template", "spec")
}

func containersOf(deployment field.Tree) (containers []field.Tree) {
	for _, container := range list(podSpec(deployment), "containers") {
		containers = append(containers, field.At[field.Tree](container))
	}
	return containers
}

// main picks the container with the chart's name for it, or else the first.
func (w *workload) main(name string, command ...string) field.Tree {
	containers := containersOf(w.live)
	i := slices.IndexFunc(containers, func(c field.Tree) bool { return c["name"] == name })
	w.roles = append(w.roles, role{containers[max(i, 0)], command})
	return containers[max(i, 0)]
}

// asAdopted returns the live Deployment as the chart should render it. If the Deployment is replaced under a new name, the version
// label is left out, or the old selector would match the new pods too.
func (w *workload) asAdopted() field.Tree {
	tree := runtime.DeepCopyJSON(w.live)
	if w.renamed() {
		field.Remove(tree, field.Named("spec", "selector"))
		field.Remove(tree, field.Named("spec", "template", "metadata", "labels", "version"))
		field.Remove(tree, field.Named("metadata", "labels", "version"))
	}
	return tree
}

// podValues reads the values that every built-in pod has. own is the label that the chart sets by itself.
func (r *reading) podValues(w *workload, container field.Tree, own string) field.Tree {
	template := field.At[field.Tree](r.claimed(w.asAdopted()), "spec", "template")
	pod := podSpec(w.live)
	labels := maps.Clone(field.At[field.Tree](template, "metadata", "labels"))
	delete(labels, own)
	return field.Tree{
		"image":             imageValues(container),
		"resources":         exact(field.At[field.Tree](container, "resources")),
		"podLabels":         exact(labels),
		"podAnnotations":    exact(field.At[field.Tree](template, "metadata", "annotations")),
		"priorityClassName": field.At[string](pod, "priorityClassName"),
		"nodeSelector":      exact(field.At[field.Tree](pod, "nodeSelector")),
		"tolerations":       list(pod, "tolerations"),
		"affinity":          exact(field.At[field.Tree](pod, "affinity")),
	}
}

// takeMain reads the values of a chart's main Deployment, and returns its container.
func (r *reading) takeMain(w *workload, label string, command ...string) field.Tree {
	r.workloads[w.name] = w
	container := w.main(w.name, command...)
	maps.Copy(r.values, r.podValues(w, container, label))
	r.values["replicas"] = field.At[int64](w.live, "spec", "replicas")
	r.values["topologySpreadConstraints"] = list(podSpec(w.live), "topologySpreadConstraints")
	r.values["imagePullSecrets"] = list(podSpec(w.live), "imagePullSecrets")
	return container
}

// imageValues splits a reference. A registry's port has a colon too, before the last slash.
func imageValues(container field.Tree) field.Tree {
	name, digest, pinned := strings.Cut(field.At[string](container, "image"), "@")
	repository, tag := name, "latest"
	if i := strings.LastIndex(name, ":"); i > strings.LastIndex(name, "/") {
		repository = name[:i]
		tag = name[i+1:]
		if pinned {
			tag += "@" + digest
		}
	} else if pinned {
		tag = digest
	}
	return field.Tree{"repository": repository, "tag": tag, "pullPolicy": container["imagePullPolicy"]}
}

// align gives the rendered containers their live names and command lines. It changes rendered to
// match, adds to values, and returns the renames: a merge patch could only replace the container.
func (w *workload) align(rendered, values field.Tree) (renames []field.Edit) {
	for i, container := range containersOf(rendered) {
		live, command := w.roles[i].container, w.roles[i].command
		if container["name"] != live["name"] {
			container["name"] = live["name"]
			path := fmt.Sprintf("/spec/template/spec/containers/%d/name", i)
			renames = append(renames, field.Edit{Op: "replace", Path: path, Value: live["name"]})
		}
		same := reflect.DeepEqual(container["command"], live["command"]) && reflect.DeepEqual(container["args"], live["args"])
		if command == nil || same {
			continue
		}
		// A successor's pods are new anyway, and its resizer must not go on naming the old Deployment.
		if !w.renamed() {
			field.Set(values, field.Named(command...), adoptedCommand(container, live))
		}
		container["command"] = live["command"]
		container["args"] = live["args"]
	}
	return renames
}
