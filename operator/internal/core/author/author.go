// Package author says who made a change to an Addon, and why. All of it comes from annotations and field managers' names,
// which anyone who may edit the Addon can set.
package author

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

const (
	// ActorAnnotation and ReasonAnnotation come with a request. RequestAnnotation says with which: see Request.
	ActorAnnotation   = "ballast.sh/actor"
	ReasonAnnotation  = "ballast.sh/reason"
	RequestAnnotation = "ballast.sh/request"
	// CauseAnnotation and CommitAnnotation explain a change of an Addon's spec, or of a source of its values.
	CauseAnnotation  = "kubernetes.io/change-cause"
	CommitAnnotation = "ballast.sh/commit"

	// LongestReason bounds what an annotation adds to an event, in characters.
	LongestReason = 1000
	longestName   = 200
)

// Request identifies a request by its annotation and value, which is empty for a removal.
func Request(annotation, value string) string { return annotation + "=" + value }

func bounded(a store.Author) store.Author {
	cut := func(text string, limit int) string { return problem.Legible(fmt.Sprintf("%.*s", limit, text)) }
	return store.Author{Actor: cut(a.Actor, longestName), Reason: cut(a.Reason, LongestReason), Commit: cut(a.Commit, longestName)}
}

// treeOf leaves out the status, which no user writes.
func treeOf(addon *v1.Addon) field.Tree {
	return field.TreeOf(v1.Addon{ObjectMeta: addon.ObjectMeta, Spec: addon.Spec})
}

func annotation(name string) field.Path { return field.Named("metadata", "annotations", name) }

// owner returns the entry that last wrote a field, or zero.
func owner(tree field.Tree, path field.Path) (last field.Owner) {
	for _, o := range field.OwnersOf(tree) {
		if o.Time >= last.Time && !field.Under(o.Fields(), tree, path).Empty() {
			last = o
		}
	}
	return last
}

// OfRequest returns who set an annotation of an Addon. It uses ActorAnnotation if RequestAnnotation matches the annotation's current
// value, and otherwise the field manager.
func OfRequest(addon *v1.Addon, name string) store.Author {
	if notes := addon.Annotations; notes[RequestAnnotation] == Request(name, notes[name]) {
		if claim := bounded(store.Author{Actor: notes[ActorAnnotation], Reason: notes[ReasonAnnotation]}); claim.Actor != "" {
			return claim
		}
	}
	return bounded(store.Author{Actor: owner(treeOf(addon), annotation(name)).Manager})
}

// OfCommand returns the actor and the reason that an addonctl command has left in an object's annotations.
func OfCommand(annotations map[string]string) store.Author {
	if _, signed := annotations[ActorAnnotation]; !signed {
		return store.Author{}
	}
	return bounded(store.Author{Actor: annotations[ActorAnnotation], Reason: annotations[CauseAnnotation]})
}

// OfSuspension returns who has suspended an Addon, or resumed it. A removal leaves no field manager.
func OfSuspension(addon *v1.Addon) store.Author {
	tree := treeOf(addon)
	if addon.Spec.Suspend {
		return withClaims(tree, owner(tree, field.Named("spec", "suspend")).Manager, claimsOf(tree))
	}
	claimed, _ := time.Parse(time.RFC3339, owner(tree, annotation(RequestAnnotation)).Time)
	was := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionSuspended)
	if !addon.Suspended() && was != nil && claimed.Before(was.LastTransitionTime.Time) {
		return store.Author{} // The claim is that of an earlier resume.
	}
	return OfRequest(addon, v1.SuspendAnnotation)
}

// claimsOf returns the reason and the commit that an object's annotations give.
func claimsOf(tree field.Tree) store.Author {
	return Claims(field.Labels(tree, "metadata", "annotations"))
}

// Claims returns the reason and the commit among some annotations.
func Claims(annotations map[string]string) store.Author {
	return bounded(store.Author{Reason: annotations[CauseAnnotation], Commit: annotations[CommitAnnotation]})
}

// withClaims returns a manager as the author, with the reason and the commit from the object's annotations. It leaves out an
// annotation that is unchanged since the earlier change, unless the same manager owns it.
func withClaims(tree field.Tree, manager string, earlier store.Author) store.Author {
	a := claimsOf(tree)
	if a.Reason != "" && a.Reason == earlier.Reason && owner(tree, annotation(CauseAnnotation)).Manager != manager {
		a.Reason = ""
	}
	if a.Commit != "" && a.Commit == earlier.Commit && owner(tree, annotation(CommitAnnotation)).Manager != manager {
		a.Commit = ""
	}
	a.Actor = bounded(store.Author{Actor: manager}).Actor
	return a
}

// Earlier is what the revision before knew of an Addon. It is zero for the first.
type Earlier struct {
	Spec    json.RawMessage
	Claims  store.Author
	Created time.Time
}

// OfSpec returns who changed an Addon's spec.
func OfSpec(addon *v1.Addon, earlier Earlier) store.Author {
	tree := treeOf(addon)
	spec, _ := field.Decode(earlier.Spec) // With none, every field is new.
	old, next := field.Tree{"spec": spec}, field.Tree{"spec": tree["spec"]}
	return ofWriter(tree, earlier, func(o field.Owner) bool { return len(field.Compare(old, next, o.Fields())) > 0 })
}

// OfFields is OfSpec for when only the paths that have changed are known, such as .spec.drift.
func OfFields(addon *v1.Addon, paths []string, earlier Earlier) store.Author {
	tree := treeOf(addon)
	return ofWriter(tree, earlier, func(o field.Owner) bool {
		return slices.ContainsFunc(paths, func(text string) bool {
			path, err := field.Parse(text)
			return err == nil && !field.Under(o.Fields(), tree, path).Empty()
		})
	})
}

// ofWriter takes the manager that owns a changed field. A removed field has no owner, so then it is the last manager that wrote the spec.
func ofWriter(tree field.Tree, earlier Earlier, ownsChange func(field.Owner) bool) store.Author {
	writer := latest(tree, ownsChange)
	if writer == "" {
		since := metav1.NewTime(earlier.Created).UTC().Format(time.RFC3339)
		writer = latest(tree, func(o field.Owner) bool { return o.Time > since && field.At[any](o.Entry, "fieldsV1", "f:spec") != nil })
	}
	return withClaims(tree, writer, earlier.Claims)
}

// OfSource returns who last wrote a Secret or a ConfigMap of an Addon. The reason and the commit are the source's own, unless the same
// manager has left them on the Addon for this change. earlier are the Addon's claims at the revision before.
func OfSource(tree field.Tree, addon *v1.Addon, earlier store.Author) store.Author {
	writer := latest(tree, func(o field.Owner) bool {
		return slices.ContainsFunc([]string{"f:data", "f:stringData", "f:binaryData"}, func(key string) bool {
			return field.At[any](o.Entry, "fieldsV1", key) != nil
		})
	})
	by := withClaims(tree, writer, claimsOf(tree))
	addonTree := treeOf(addon)
	claims := claimsOf(addonTree)
	// A rollout sets or clears the reason each time, so its reason counts even if it is the same as before.
	isNewReason := claims.Reason != earlier.Reason || writer == names.RolloutManager
	if isNewReason && owner(addonTree, annotation(CauseAnnotation)).Manager == writer {
		by.Reason = cmp.Or(claims.Reason, by.Reason)
	}
	if claims.Commit != earlier.Commit && owner(addonTree, annotation(CommitAnnotation)).Manager == writer {
		by.Commit = cmp.Or(claims.Commit, by.Commit)
	}
	return by
}

func latest(tree field.Tree, match func(field.Owner) bool) string {
	var last field.Owner
	for _, o := range field.OwnersOf(tree) {
		if o.Subresource == "" && o.Time >= last.Time && match(o) {
			last = o
		}
	}
	return last.Manager
}

// OfChanges names the manager of some changes, if there is just one.
func OfChanges(changes []store.Change) store.Author {
	var manager string
	for _, change := range changes {
		if change.Manager == field.Unknown || change.Manager == manager {
			continue
		}
		if manager != "" {
			return store.Author{}
		}
		manager = change.Manager
	}
	return store.Author{Actor: manager}
}
