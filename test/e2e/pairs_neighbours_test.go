package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// neighbourMark is in the name of all that the neighbours add to an object.
const neighbourMark = "neighbour"

const (
	// outsideFinalizer is that of a controller which is always there, and operatorFinalizer that of the chart's own operator.
	outsideFinalizer  = "example.com/" + neighbourMark
	operatorFinalizer = outsideFinalizer + "-operator"
)

// neighbours are the other writers in a pair's cluster. They treat Helm's objects and Ballast's alike.
type neighbours struct {
	// admission adds fields to new objects, and changes some in every write.
	admission bool
	// finalizers are put on objects, and removed a moment after their deletion.
	finalizers bool
	// platform writes labels and annotations, and adds to lists.
	platform bool
	// backup comes to own every field, as after a restore.
	backup bool
}

func (d dice) neighbours() neighbours {
	return neighbours{admission: d.chance(50), finalizers: d.chance(50), platform: d.chance(60), backup: d.chance(35)}
}

// letNeighboursWrite has them visit each object after a step. The seed decides what they do, so they do the same on both sides.
func (s pairSide) letNeighboursWrite(seed uint64) {
	s.h.t.Helper()
	for i, id := range s.pair.ids {
		// A Namespace may be on its way out, and the pairs' CRDs are compared with their charts.
		if id.isCRD() || id.pairKind == namespaceKind {
			continue
		}
		s.h.check(client.IgnoreNotFound(retry.RetryOnConflict(conflictRetries, func() error {
			return s.visit(id, dice{rand.New(rand.NewPCG(seed, uint64(i)))})
		})))
	}
}

func (s pairSide) visit(id pairID, d dice) error {
	objects, n := s.client(id), s.pair.neighbours
	live, err := objects.Get(s.h.ctx, s.nameOf(id), metav1.GetOptions{})
	if err != nil {
		return err
	}
	if n.platform {
		writeAsPlatform(id, live.Object, d)
	}
	if id.name == operatedName {
		appendOnce(live.Object, operatorFinalizer, "metadata", "finalizers")
	} else if n.finalizers && !id.clusterScoped && d.chance(50) {
		appendOnce(live.Object, outsideFinalizer, "metadata", "finalizers")
	}
	if live, err = objects.Update(s.h.ctx, live, metav1.UpdateOptions{FieldManager: "platform"}); err != nil || !n.backup {
		return err
	}
	// Applying what is there gives the ownership that a restore does, without a moment in which Ballast would make the object again.
	live.SetManagedFields(nil)
	delete(live.Object, "status")
	_, err = objects.Apply(s.h.ctx, live.GetName(), live, metav1.ApplyOptions{FieldManager: "backup"})
	return err
}

func writeAsPlatform(id pairID, object objectTree, d dice) {
	named := objectTree{"name": neighbourMark}
	pod := []string{"spec", "template", "spec"}
	set := func(path ...string) {
		if d.chance(60) {
			_ = unstructured.SetNestedField(object, "yes", path...) // Each path leads through maps.
		}
	}
	add := func(item any, path ...string) {
		if d.chance(60) {
			appendOnce(object, item, path...)
		}
	}
	set("metadata", "labels", neighbourMark)
	set("metadata", "annotations", neighbourMark)
	switch id.pairKind {
	case configMapKind:
		set("data", neighbourMark)
	case accountKind:
		add(named, "imagePullSecrets")
		add(named, "secrets")
	case deploymentKind, daemonSetKind:
		set("spec", "template", "metadata", "annotations", neighbourMark)
		add(objectTree{"key": neighbourMark, "operator": "Exists"}, append(pod, "tolerations")...)
		add(objectTree{"name": neighbourMark, "emptyDir": objectTree{}}, append(pod, "volumes")...)
	case widgetKind:
		add(neighbourMark, "zones")
	}
}

func appendOnce(object objectTree, item any, path ...string) {
	list, _, _ := unstructured.NestedSlice(object, path...)
	if !slices.ContainsFunc(list, func(other any) bool { return nameOfItem(other) == nameOfItem(item) }) {
		_ = unstructured.SetNestedSlice(object, append(list, item), path...) // Each path leads through maps.
	}
}

func nameOfItem(item any) string {
	if fields, isMap := item.(objectTree); isMap {
		return fmt.Sprint(fields["name"], fields["key"])
	}
	return fmt.Sprint(item)
}

// takeMarks removes what the neighbours have added, with any list or map that had nothing else, and lists where it was.
func takeMarks(tree objectTree, path string) (marks []string) {
	for key, value := range tree {
		var inner []string
		switch value := value.(type) {
		case objectTree:
			if inner = takeMarks(value, path+"."+key); inner != nil && len(value) == 0 {
				delete(tree, key)
			}
		case []any:
			kept := slices.DeleteFunc(value, func(item any) bool {
				marked := strings.Contains(nameOfItem(item), neighbourMark)
				if marked {
					inner = append(inner, path+"."+key+"["+nameOfItem(item)+"]")
				}
				return marked
			})
			if tree[key] = kept; inner != nil && len(kept) == 0 {
				delete(tree, key)
			}
		default:
			if strings.Contains(key, neighbourMark) {
				inner = []string{path + "." + key}
				delete(tree, key)
			}
		}
		marks = append(marks, inner...)
	}
	return marks
}
