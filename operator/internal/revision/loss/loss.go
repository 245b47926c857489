// Package loss works out what a prune takes away from what goes on running: an address, a workload's rights, or an object that its
// pods refer to. Only read.go makes requests.
package loss

import (
	"cmp"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Prune is the removal of some objects, and its surroundings.
type Prune struct {
	// Deleted are the objects that go, and Rendered those that the addon has afterwards.
	Deleted, Rendered []object.Manifest
	// Live are objects as they are now, of this addon or of anyone.
	Live []object.Manifest
}

// Loss is a deleted object that something needs.
type Loss struct {
	Object v1.ObjectRef
	// User is the workload that needs it. It is zero if the loss is that of an address, whose users are not known.
	User v1.ObjectRef
	// Outage is set if something is sure to stop working. Otherwise the loss may be what the chart's author meant.
	Outage bool
}

// IsAddress reports whether what is lost is an address.
func (l Loss) IsAddress() bool { return l.User == v1.ObjectRef{} }

func (l Loss) String() string {
	switch {
	case l.IsAddress():
		return fmt.Sprintf("%s would be pruned, and its address lost", l.Object)
	case isRBAC(l.Object):
		return fmt.Sprintf("%s would be pruned, and %s would lose rights", l.Object, l.User)
	}
	return fmt.Sprintf("%s would be pruned, though %s uses it", l.Object, l.User)
}

// Losses lists the deleted objects that something needs, each once.
func (p Prune) Losses() (losses []Loss) {
	if len(p.Deleted) == 0 {
		return nil
	}
	remaining := p.remaining()
	workloads := Workloads(remaining)
	for _, deleted := range p.Deleted {
		if hasAddress(deleted.ID) {
			losses = append(losses, Loss{Object: deleted.ObjectRef, Outage: p.cutsOff(deleted, workloads)})
		}
	}
	before, after := grantsOf(slices.Concat(p.Deleted, p.Live, p.Rendered)), grantsOf(remaining)
	for _, w := range workloads {
		losses = slices.Concat(losses, p.lostReferences(w, remaining), p.lostRights(w, before, after))
	}
	return gravest(losses)
}

// gravest keeps one loss for each object: an outage, if there is one.
func gravest(losses []Loss) (kept []Loss) {
	for _, loss := range losses {
		i := slices.IndexFunc(kept, func(other Loss) bool { return other.Object == loss.Object })
		if i < 0 {
			kept = append(kept, loss)
		} else if loss.Outage && !kept[i].Outage {
			kept[i] = loss
		}
	}
	return kept
}

func (p Prune) deletes(ref v1.ObjectRef) bool { return object.Index(p.Deleted, ref) >= 0 }

// remaining lists the objects as they are after the prune.
func (p Prune) remaining() []object.Manifest {
	all := slices.Clone(p.Rendered)
	for _, live := range p.Live {
		if !p.deletes(live.ObjectRef) && object.Index(p.Rendered, live.ObjectRef) < 0 {
			all = append(all, live)
		}
	}
	return all
}

// Workload is an object that runs pods.
type Workload struct {
	v1.ObjectRef

	Template field.Tree
}

// Workloads picks the objects that run pods.
func Workloads(objects []object.Manifest) (workloads []Workload) {
	for _, m := range objects {
		if template := m.PodTemplate(); template != nil {
			workloads = append(workloads, Workload{m.ObjectRef, template})
		}
	}
	return workloads
}

func (w Workload) account() v1.ObjectRef {
	spec := field.At[field.Tree](w.Template, "spec")
	name := cmp.Or(field.At[string](spec, "serviceAccountName"), field.At[string](spec, "serviceAccount"), "default")
	return object.Core("ServiceAccount", w.Namespace, name).ObjectRef
}

// lostReferences lists the deleted objects that a workload's pods name, themselves or through their account.
func (p Prune) lostReferences(w Workload, remaining []object.Manifest) (losses []Loss) {
	add := func(ref v1.ObjectRef, required bool) {
		if p.deletes(ref) {
			losses = append(losses, Loss{Object: ref, User: w.ObjectRef, Outage: required})
		}
	}
	spec := field.At[field.Tree](w.Template, "spec")
	add(w.account(), true)
	add(v1.ObjectRef{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: field.At[string](spec, "priorityClassName")}, true)
	add(v1.ObjectRef{Group: "node.k8s.io", Kind: "RuntimeClass", Name: field.At[string](spec, "runtimeClassName")}, true)
	references := object.ConfigReferences(spec)
	if i := object.Index(remaining, w.account()); i >= 0 {
		references = append(references, object.ConfigReferences(remaining[i].Tree())...)
	}
	for _, reference := range references {
		add(reference.In(w.Namespace).ObjectRef, !field.At[bool](reference.Holder, "optional"))
	}
	return losses
}
