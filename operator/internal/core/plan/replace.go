package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/store"
)

// replace plans for an object that differs from the chart's in an immutable field.
func (p *planner) replace(dryRun DryRunResult) Step {
	live := p.seen.Object
	refusal := *dryRun.Refusal
	if live.HoldsData() || isSnapshot(live.ID) {
		refusal.Message += "; it holds data, so it is never replaced"
		return blocked(&refusal)
	}
	if live.Kept {
		return blocked(&refusal)
	}
	if held := p.heldByTool(); held != nil {
		return blocked(held)
	}
	why := "It is in spec.recreate"
	if slices.Contains(p.desired.Finished, p.manifest.ObjectRef) {
		why = "It has finished"
	} else if !p.mayRecreate() {
		refusal.Message += "; list it in spec.recreate to replace it"
		return blocked(&refusal)
	}
	p.noteCount()
	step := Step{Action: Replace, KeepsPods: adoptsPods(p.manifest, live), Outcome: store.Event{
		Type: store.Applied, Message: fmt.Sprintf("Deleted %s, to make it again.", p.manifest),
		Cause: fmt.Sprintf("%s, and %s cannot change.", why, strings.Join(dryRun.Causes, ", ")),
	}}
	if step.KeepsPods {
		step.Outcome.Cause += " Its pods stay."
	}
	return step
}

func (p *planner) mayRecreate() bool {
	return slices.ContainsFunc(p.desired.Spec.Recreate, func(t v1.Target) bool { return t.Matches(p.manifest.ObjectRef) })
}

func isSnapshot(id object.ID) bool {
	return id.Group == "snapshot.storage.k8s.io" && id.Kind != "VolumeSnapshotClass"
}

// noteCount remembers a count that the chart does not set, and that an update would have left. Otherwise the new workload would
// start at 1, and a StatefulSet with whenScaled: Delete would delete the other pods' claims.
func (p *planner) noteCount() {
	scale := p.seen.Object.Scale
	if scale == nil || scale.Count == 1 || scale.Manager == field.Manager || field.Has(p.manifest.Tree(), scale.Path) {
		return
	}
	yield, known := p.remembered(ownership.Yield{Path: scale.Path})
	if known {
		return
	}
	yield.To = scale.Manager
	yield.Reason = ownership.Lapsed
	yield.Last = p.change(field.Difference{Path: scale.Path, To: scale.Count})
	p.note(store.Event{
		Type: store.Yielded, Message: fmt.Sprintf("Left %s of %s to %s.", yield.Path, p.manifest, yield.To),
		Cause: "The chart does not set it, so the replacement keeps it.", Memo: store.Memo{Yields: []store.Yield{yield}},
	})
}

// adoptsPods reports whether a workload, once it is made again, would take over all the pods of the live one.
func adoptsPods(manifest object.Manifest, live *object.Live) bool {
	if !manifest.IsWorkload() {
		return false
	}
	old, next := field.At[field.Tree](live.Tree(), "spec"), field.At[field.Tree](manifest.Tree(), "spec")
	if manifest.IsStatefulSet() && !sameIdentity(old, next) {
		return false
	}
	if reflect.DeepEqual(old["selector"], next["selector"]) {
		return true
	}
	// In the middle of a rollout, some pods have the labels of an earlier template.
	return live.Health.Healthy() && selects(field.At[field.Tree](next, "selector"), field.Labels(old, "template", "metadata", "labels"))
}

// sameIdentity compares what a StatefulSet's controller cannot change in a pod that it adopts: its subdomain, and the claims that it mounts.
func sameIdentity(old, next field.Tree) bool {
	return field.At[string](old, "serviceName") == field.At[string](next, "serviceName") && slices.Equal(claimNames(old), claimNames(next))
}

func claimNames(spec field.Tree) (names []string) {
	for _, template := range field.At[[]any](spec, "volumeClaimTemplates") {
		names = append(names, field.At[string](template, "metadata", "name"))
	}
	slices.Sort(names)
	return names
}

func selects(selector field.Tree, podLabels labels.Set) bool {
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(podLabels)
}
