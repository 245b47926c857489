// Package canary gives one node a DaemonSet's new pod before the others, with the stock DaemonSet controller, which cannot be paused.
//
// The DaemonSet gets its new template under the strategy OnDelete, and the pod on one node is deleted. Once that has a successor, the old
// template goes back, still under OnDelete, so that a node which joins gets the old pod. The chart's own manifest ends the canary either way:
// the new one replaces every other pod, and the old one only the canary's.
package canary

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// annotation marks a DaemonSet that is under OnDelete for a canary. Its value is the Template that it has.
const annotation = "ballast.sh/canary"

var (
	annotationPath = field.Named("metadata", "annotations", annotation)
	templatePath   = field.Named("spec", "template")
	strategyPath   = field.Named("spec", "updateStrategy", "type")
)

// Template says which pod template a DaemonSet has during its canary.
type Template string

// The templates.
const (
	NewTemplate Template = "new-template"
	OldTemplate Template = "old-template"
)

// Plan is one DaemonSet's canary. Revisions store it.
type Plan struct {
	DaemonSet object.ID `json:"daemonSet"`
	// Old is the template that was live. New is the revision's, but names the Copies in place of the Held objects.
	Old json.RawMessage `json:"old"`
	New json.RawMessage `json:"new"`
	// Generation is the live template's. No pod from that or an earlier one is the canary's doing.
	Generation int64 `json:"generation"`
	// Held are the changed ConfigMaps and Secrets that are written only once the canaries have passed.
	Held   []v1.ObjectRef    `json:"held,omitempty"`
	Copies []object.Manifest `json:"copies,omitempty"`
}

// Wanted reports whether a change to a workload gets a canary. Its rights do not count, since they cannot be given to one node.
func Wanted(c trial.Change) bool {
	w := c.Workload
	switch {
	case !w.IsDaemonSet(), w.Live == nil, w.Next == nil, IsOnDelete(w.Next):
		return false
	case IsOnDelete(w.Live) && TemplateOf(w.Live) == "":
		return false
	case field.At[int64](w.Live, "status", "desiredNumberScheduled") < 2:
		return false
	}
	return c.ChangesPods()
}

// IsOnDelete reports whether a DaemonSet's pods get a new template only when they are deleted.
func IsOnDelete(daemonSet field.Tree) bool {
	strategy, _ := field.Get(daemonSet, strategyPath)
	return strategy == "OnDelete"
}

// PlanFor plans the canary of a rendered DaemonSet. usedByOthers says which objects cannot be held back, as another workload names them.
func PlanFor(c trial.Change, rendered object.Manifest, usedByOthers func(v1.ObjectRef) bool) Plan {
	old := field.At[field.Tree](c.Workload.Live, "spec", "template")
	p := Plan{DaemonSet: rendered.ID, Old: field.JSON(old), Generation: templateGeneration(c.Workload.Live)}
	template := rendered.PodTemplate()
	for _, config := range slices.Concat(c.ChangedConfig(old), c.ChangedConfig(template)) {
		if config.Live != nil && !usedByOthers(config.ObjectRef) && !slices.Contains(p.Held, config.ObjectRef) {
			p.Held = append(p.Held, config.ObjectRef)
		}
	}
	p.Copies = c.CopyConfig(template, "canary", func(ref v1.ObjectRef) bool { return slices.Contains(p.Held, ref) })
	p.New = field.JSON(template)
	return p
}

// Holds reports whether an object is written only once the canaries have passed.
func (p Plan) Holds(ref v1.ObjectRef) bool {
	return ref == p.DaemonSet.ObjectRef || slices.Contains(p.Held, ref)
}

// With returns the rendered DaemonSet with one of the templates, and under OnDelete.
func (p Plan) With(rendered object.Manifest, which Template) object.Manifest {
	template := p.Old
	if which == NewTemplate {
		template = p.New
	}
	decoded, _ := field.Decode(template) // It was encoded from a tree.
	tree := rendered.Tree()
	field.Set(tree, templatePath, decoded)
	field.Set(tree, strategyPath, "OnDelete")
	field.Set(tree, annotationPath, string(which))
	return rendered.With(tree)
}

// TemplateOf says which template a live DaemonSet has for a canary. It is empty if it has no canary.
func TemplateOf(daemonSet field.Tree) Template {
	return Template(field.At[string](daemonSet, "metadata", "annotations", annotation))
}

// annotationPointer is the annotation's path in a JSON patch.
const annotationPointer = "/metadata/annotations/ballast.sh~1canary"

// RestoreTemplate gives a DaemonSet that has the new template its old one, still under OnDelete.
func (p Plan) RestoreTemplate() []field.Edit {
	return []field.Edit{
		{Op: "test", Path: annotationPointer, Value: NewTemplate},
		{Op: "replace", Path: annotationPointer, Value: OldTemplate},
		{Op: "replace", Path: "/spec/template", Value: p.Old},
	}
}

// Release ends the hold on a DaemonSet that has its old template. An edit to that template stays.
func Release() []field.Edit {
	return []field.Edit{
		{Op: "test", Path: annotationPointer, Value: OldTemplate},
		{Op: "remove", Path: annotationPointer},
		{Op: "replace", Path: "/spec/updateStrategy/type", Value: "RollingUpdate"},
	}
}

// Observed is what a DaemonSet's controller has acted on.
type Observed struct {
	// Template is empty until the controller has seen the DaemonSet as it is now.
	Template Template
	// TemplateGeneration is on each pod that was made from that template.
	TemplateGeneration int64
}

// Observe reads a live DaemonSet. One that is not under OnDelete has no Template, since deleting its pods would be no canary.
func Observe(daemonSet *object.Live) (o Observed) {
	tree := daemonSet.Tree()
	if field.At[int64](tree, "status", "observedGeneration") >= daemonSet.Generation && IsOnDelete(tree) {
		o.Template = TemplateOf(tree)
		o.TemplateGeneration = templateGeneration(tree)
	}
	return o
}

// templateGeneration rises with each change of a DaemonSet's template. The API server keeps it.
func templateGeneration(daemonSet field.Tree) int64 {
	generation, _ := strconv.ParseInt(field.At[string](daemonSet, "metadata", "annotations", appsv1.DeprecatedTemplateGeneration), 10, 64)
	return generation
}

// IsStray reports whether a pod away from the canary node was made from the new template, whose hash is given. The hash alone does not
// show that: a revision may go back to a template that most nodes still have.
func (p Plan) IsStray(pod *health.Pod, hash string) bool {
	return pod.TemplateHash == hash && pod.TemplateGeneration > p.Generation && !pod.Deleting
}

// LaterPods is the label selector of a DaemonSet's pods that were made since its canary began.
func (p Plan) LaterPods(daemonSet *object.Live) string {
	return fmt.Sprintf("%s,%s>%d", daemonSet.PodSelector(), health.TemplateGenerationLabel, p.Generation)
}

// IsWithdrawn reports whether a pod, on any node, was made from the new template. held is the DaemonSet with its old template back.
// The new one's hash is known only once a pod has been seen with it.
func (p Plan) IsWithdrawn(pod *health.Pod, held *object.Live, canaries []v1.CanaryStatus) bool {
	i := slices.IndexFunc(canaries, func(c v1.CanaryStatus) bool { return c.Object == held.ObjectRef })
	if i >= 0 && canaries[i].TemplateHash != "" {
		return p.IsStray(pod, canaries[i].TemplateHash)
	}
	return pod.TemplateGeneration == templateGeneration(held.Tree())-1
}

// ReplacesPod reports whether a DaemonSet that was dry-run with the new template would make another pod than it does now. It would not
// if only a ConfigMap has changed that cannot be held back.
func ReplacesPod(daemonSet trial.Object) bool {
	return !reflect.DeepEqual(field.At[any](daemonSet.Live, "spec", "template"), field.At[any](daemonSet.Next, "spec", "template"))
}
