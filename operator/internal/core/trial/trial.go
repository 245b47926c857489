// Package trial plans the one pod that shows whether a workload's new template works before anything live is written,
// and says how that pod is doing.
package trial

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
)

// purpose is in the name of each of a trial's objects.
const purpose = "trial"

// Plan is a workload's trial. Revisions store it.
type Plan struct {
	Workload object.ID `json:"workload"`
	// Labels are the template's, by which Services would select the pod.
	Labels labels.Set `json:"labels,omitempty"`
	// Objects are temporary, and in the order in which they are created. The pod is the last.
	Objects []object.Manifest `json:"objects"`
	// Skip says why the pod is not to be made, if it is not. The trial is then Unverified.
	Skip string `json:"skip,omitempty"`
}

// Pod returns the trial pod.
func (p Plan) Pod() object.Manifest { return p.Objects[len(p.Objects)-1] }

// LostLabels reports whether the pod lacks any of the template's labels.
func (p Plan) LostLabels() bool {
	return len(field.Labels(p.Pod().Tree(), "metadata", "labels")) < len(p.Labels)
}

// Output is the Secret that keeps the output of a pod that has failed.
func (p Plan) Output() object.ID {
	return object.Core("Secret", p.Workload.Namespace, p.Pod().Name+"-output")
}

// Object is an object as it is, and as it would be after a revision. Either may be nil.
type Object struct {
	object.ID

	Live, Next field.Tree
}

// Changes reports whether the object would differ in more than its own labels and annotations.
func (o Object) Changes() bool { return !reflect.DeepEqual(content(o.Live), content(o.Next)) }

func content(tree field.Tree) field.Tree {
	tree = maps.Clone(tree)
	delete(tree, "metadata")
	delete(tree, "status")
	return tree
}

// Change is what a revision does to a workload and its surroundings.
type Change struct {
	Workload Object
	// Objects has the revision's configuration, rights, PriorityClasses and Services, with those that it drops.
	// For Plan, it also has all other objects of the TrafficKinds and, if ChangesRights, of the RightsKinds.
	Objects []Object
	// Autoscaled is set if something scales the workload by its pods' metrics.
	Autoscaled bool
	// Run tells this revision's temporary objects from those of any other.
	Run string
}

// Concerns reports whether an object belongs in a Change.
func Concerns(id object.ID) bool {
	return id.Group == rbac || id.Kind == "PriorityClass" || slices.ContainsFunc([]string{"ConfigMap", "Secret", "ServiceAccount", "Service"}, id.Is)
}

func template(workload field.Tree) field.Tree {
	return field.At[field.Tree](workload, "spec", "template")
}

func (c Change) find(id object.ID) (Object, bool) {
	i := slices.IndexFunc(c.Objects, func(o Object) bool { return o.ObjectRef == id.ObjectRef })
	if i < 0 {
		return Object{}, false
	}
	return c.Objects[i], true
}

// Matters reports whether the workload's pods would differ: in their template, their configuration or their rights.
func (c Change) Matters() bool { return c.ChangesPods() || c.ChangesRights() }

// ChangesPods reports whether the workload's pods would differ in their template or their configuration.
func (c Change) ChangesPods() bool {
	next := template(c.Workload.Next)
	return !reflect.DeepEqual(template(c.Workload.Live), next) || c.ChangedConfig(next) != nil
}

// ChangedConfig lists the ConfigMaps and Secrets that a pod names, and that the revision changes.
func (c Change) ChangedConfig(pod field.Tree) (changed []Object) {
	for _, reference := range object.ConfigReferences(pod) {
		if config, _ := c.find(reference.In(c.Workload.Namespace)); config.Next != nil && config.Changes() {
			changed = append(changed, config)
		}
	}
	return changed
}

// CopyConfig makes temporary copies of some of those, as they would be, and has the pod name the copies instead.
func (c Change) CopyConfig(pod field.Tree, purpose string, choose func(v1.ObjectRef) bool) (copies []object.Manifest) {
	for _, reference := range object.ConfigReferences(pod) {
		config, _ := c.find(reference.In(c.Workload.Namespace))
		if config.Next != nil && config.Changes() && choose(config.ObjectRef) {
			reference.Holder[reference.Key] = c.addCopy(&copies, purpose, config.ID, content(config.Next))
		}
	}
	return copies
}

// Plan makes the pod, and copies of all that it needs and that is not live yet.
func (c Change) Plan() Plan {
	pod, _ := field.Decode(field.JSON(template(c.Workload.Next))) // It has just been encoded.
	p := Plan{Workload: c.Workload.ID, Labels: field.Labels(pod, "metadata", "labels")}
	p.Objects = c.CopyConfig(pod, purpose, func(v1.ObjectRef) bool { return true })
	if c.ChangesRights() {
		spec := field.At[field.Tree](pod, "spec")
		delete(spec, "serviceAccount") // The server fills this older name in.
		spec["serviceAccountName"] = c.addRights(&p)
	}
	c.makeRoom(field.At[field.Tree](pod, "spec"))
	c.isolate(pod, maps.Clone(p.Labels))
	c.addCopy(&p.Objects, purpose, object.Core("Pod", c.Workload.Namespace, c.Workload.Name), pod)
	return p
}

// addCopy adds a temporary object in place of a lasting one, unless it has been added, and returns its name.
// A copy has none of the original's labels, by which other programs would load or aggregate it.
func (c Change) addCopy(copies *[]object.Manifest, purpose string, id object.ID, tree field.Tree) string {
	id.Name = names.Temporary(id.Name, purpose, c.Run+" "+c.Workload.String())
	if !slices.ContainsFunc(*copies, func(m object.Manifest) bool { return m.ID == id }) {
		field.Set(tree, field.Named("metadata", "name"), id.Name)
		if id.Namespace != "" {
			field.Set(tree, field.Named("metadata", "namespace"), id.Namespace)
		}
		*copies = append(*copies, object.Manifest{ID: id}.With(tree))
	}
	return id.Name
}
